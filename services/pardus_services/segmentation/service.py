"""Segmentation from the queue and by direct call."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import grpc
import torch

from pardus import synthetic
from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import Project
from pardus.photos.decoding import decode, encode_mask
from pardus.pipeline.local import cores
from pardus.pipeline.search import find_subjects
from pardus.pipeline.segmentation import segment_photo
from pardus.triage.observer import Observer
from pardus.triage.species import profile
from pardus.v1 import common_pb2, stages_pb2, stages_pb2_grpc
from pardus.v1.jobs_pb2 import Job
from pardus_services.runtime import guard, queries, wire
from pardus_services.runtime.backends import Backends
from pardus_services.runtime.worker import Worker

MAX_ANIMALS = 10  # in one reply, which must fit in a message


class Service(Worker, stages_pb2_grpc.SegmentationServiceServicer):
    stage = "segmentation"

    def __init__(self, backends: Backends) -> None:
        super().__init__(backends)
        self._threads = self.settings.threads or cores()
        self._pool = ThreadPoolExecutor(self._threads)
        self.batch_size = self.settings.batch_size or self._threads
        self._observers: dict[str, Observer] = {}
        self._loading = threading.Lock()
        for coat in (0, None):  # The networks load on first use, which must come before ready.
            self._scene(synthetic.photo(coat, 0, width=320), "default", "leopard")

    def register(self, server: grpc.Server) -> list[str]:
        stages_pb2_grpc.add_SegmentationServiceServicer_to_server(self, server)
        return ["pardus.v1.SegmentationService"]

    def work(self, jobs: Sequence[Job]) -> None:
        """Threads do more with a photo each than all on one photo."""
        threads = max(self._threads // len(jobs), 1)
        for done in wait([self._pool.submit(self._segment, j.photo, threads) for j in jobs]).done:
            done.result()

    def _segment(self, photo_id: int, threads: int) -> None:
        _use_threads(threads)
        segment_photo(self.workspace, photo_id, lambda project: self._observer(project.segmenter))

    def ask(self, job: Job) -> None:
        data, project = self.workspace.blobs.get(queries.photo_key(job)), self._project(job.project)
        scene = self._scene(data, project.segmenter, project.species)
        if not scene.animals:
            return queries.finish(self.backends, job, scene)
        self.workspace.blobs.put(queries.scene_key(job), scene.SerializeToString())
        self.queue.publish(Job(stage="scoring", project=job.project, live=True, query=job.query))

    def Segment(
        self, request_iterator: Iterator[stages_pb2.SegmentRequest], context: grpc.ServicerContext
    ) -> common_pb2.Scene:
        project = self._project(guard.project())
        request, data = wire.gather(request_iterator)
        species = profile(request.species or project.species).name
        return self._scene(data, request.segmenter or project.segmenter, species)

    def FindSpots(
        self, request_iterator: Iterator[stages_pb2.FindSpotsRequest], context: grpc.ServicerContext
    ) -> stages_pb2.Spots:
        from pardus.spots.photos import spots_in_photo

        project = self._project(guard.project())
        request, data = wire.gather(request_iterator)
        method = request.segmenter or project.segmenter
        found = spots_in_photo(
            decode(data).pixels,
            None if method == "none" else self._observer(method).segmenter,
            polarity=request.polarity or "auto",
            experiment=request.experiment or None,
            inference=request.inference or "cut",
        )
        return stages_pb2.Spots(
            mask=encode_mask(found.mask),
            spots=[stages_pb2.Spot(**spot._asdict()) for spot in found.spots],
            whole_picture=found.whole_picture,
        )

    def _project(self, project_id: str) -> Project:
        with self.workspace.reading() as db:
            return get_project(db, project_id)

    def _observer(self, method: str) -> Observer:
        """Load a method once. Its weights come from the operator's settings, never a caller."""
        with self._loading:
            if method not in self._observers:
                model = getattr(self.settings, f"{method}_model", None)
                self._observers[method] = Observer(method, model)
            return self._observers[method]

    def _scene(self, data: bytes, method: str, species: str) -> common_pb2.Scene:
        _use_threads(self._threads)
        content, subjects = find_subjects(self._observer(method), data, species)
        animals = [
            common_pb2.Animal(
                box=wire.box(subject.box),
                side=wire.side(subject.side),
                target=bool(subject.is_target),
                cutout=common_pb2.Cutout(chip=subject.cutout.chip, mask=subject.cutout.mask),
            )
            for subject in subjects[:MAX_ANIMALS]
        ]
        return common_pb2.Scene(content=f"CONTENT_{content.upper()}", animals=animals)


def _use_threads(count: int) -> None:
    """Set torch's threads for the calling thread."""
    torch.get_num_threads()  # A thread's first use of torch would reset what is set before it.
    torch.set_num_threads(count)
