"""Running the stages in one process, on a thread a core."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, TypeAlias

import cv2
import faiss
from threadpoolctl import threadpool_limits

from pardus.catalogue.database import chunks
from pardus.catalogue.tables import FEATURES, SCORING, SEGMENTATION, Project
from pardus.errors import NotFound, PardusError
from pardus.pipeline import jobs, segments
from pardus.pipeline.clustering import cluster_project
from pardus.pipeline.features import describe_photo
from pardus.pipeline.scoring import Matcher, score_photo
from pardus.pipeline.workspace import Workspace

if TYPE_CHECKING:
    from pardus.triage.observer import Observer

# Called with a step's name, how many items are done, and how many there are.
Progress: TypeAlias = Callable[[str, int, int], None]
GPU_BATCH = 8


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Runner:
    """Does whatever a project is owed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.matcher = Matcher(workspace)
        self._observers: dict[tuple[str, str | None], Observer] = {}
        self._loading = Lock()

    def observer(self, project: Project) -> "Observer":
        from pardus.triage.observer import Observer

        choice = project.segmenter, project.model
        with self._loading:
            if choice not in self._observers:
                model = Path(project.model) if project.model else None
                self._observers[choice] = Observer(project.segmenter, model)
            return self._observers[choice]

    def run(self, project_id: str, progress: Progress = lambda *_: None) -> None:
        """Each stage ends before the next begins, so that every search sees every sighting."""
        for stage in (SEGMENTATION, FEATURES, SCORING):
            with self.workspace.reading() as db:
                photo_ids = jobs.waiting(db, project_id, stage)
            if photo_ids:
                self._run_stage(stage, photo_ids, progress)
        progress("clustering", 0, 1)
        cluster_project(self.workspace, project_id)
        segments.purge(self.workspace, project_id)
        progress("clustering", 1, 1)

    def _run_stage(self, stage: str, photo_ids: list[int], progress: Progress) -> None:
        batch_size, prepare = 1, partial(faiss.omp_set_num_threads, 1)
        if stage == SEGMENTATION:
            import torch

            batch_size = GPU_BATCH if torch.cuda.is_available() else 1
            prepare = partial(torch.set_num_threads, 1)
        done = 0
        progress(stage, done, len(photo_ids))
        with _one_thread_each():
            pool = ThreadPoolExecutor(cores(), initializer=prepare)
            try:
                for count in pool.map(partial(self._attempt, stage), chunks(photo_ids, batch_size)):
                    done += count
                    progress(stage, done, len(photo_ids))
            finally:
                pool.shutdown(cancel_futures=True)

    def _attempt(self, stage: str, photo_ids: Sequence[int]) -> int:
        """Run a stage. A fault in one photo fails that photo; one in the machine stops the run."""
        try:
            if stage == SEGMENTATION:
                from pardus.pipeline.segmentation import segment_photos

                segment_photos(self.workspace, photo_ids, self.observer)
            elif stage == FEATURES:
                describe_photo(self.workspace, photo_ids[0])
            else:
                score_photo(self.matcher, photo_ids[0])
        except Exception as error:
            if isinstance(error, PardusError | OSError) and not isinstance(error, NotFound):
                raise
            if len(photo_ids) > 1:
                return sum(self._attempt(stage, [photo_id]) for photo_id in photo_ids)
            jobs.fail(self.workspace, photo_ids[0], stage, str(error) or type(error).__name__)
        return len(photo_ids)


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """Stop the libraries' own thread pools from competing with ours."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(threads)
