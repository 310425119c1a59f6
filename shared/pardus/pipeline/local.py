"""Running the stages in one process, on a thread a core."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import cv2
import faiss
from threadpoolctl import threadpool_limits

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
type Progress = Callable[[str, int, int], None]


def cores() -> int:
    return os.process_cpu_count() or 1


class Runner:
    """Does whatever a project is owed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.matcher = Matcher(workspace)
        self._observers: dict[tuple[str, str | None], Observer] = {}
        self._loading = Lock()

    def observer(self, project: Project) -> Observer:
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
        prepare = partial(faiss.omp_set_num_threads, 1)
        if stage == SEGMENTATION:
            import torch

            prepare = partial(torch.set_num_threads, 1)
        progress(stage, 0, len(photo_ids))
        with _one_thread_each():
            pool = ThreadPoolExecutor(cores(), initializer=prepare)
            try:
                for done, _ in enumerate(pool.map(partial(self._attempt, stage), photo_ids), 1):
                    progress(stage, done, len(photo_ids))
            finally:
                pool.shutdown(cancel_futures=True)

    def _attempt(self, stage: str, photo_id: int) -> None:
        """Run a stage. A fault in one photo fails that photo; one in the machine stops the run."""
        try:
            if stage == SEGMENTATION:
                from pardus.pipeline.segmentation import segment_photo

                segment_photo(self.workspace, photo_id, self.observer)
            elif stage == FEATURES:
                describe_photo(self.workspace, photo_id)
            else:
                score_photo(self.matcher, photo_id)
        except Exception as error:
            if isinstance(error, PardusError | OSError) and not isinstance(error, NotFound):
                raise
            jobs.fail(self.workspace, photo_id, stage, str(error) or type(error).__name__)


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
