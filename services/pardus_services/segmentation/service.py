"""Segmentation from the queue and by direct call."""

import threading
from collections.abc import Iterator, Sequence

import grpc
import torch

from pardus import synthetic
from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import Project
from pardus.pipeline.local import GPU_BATCH, cores
from pardus.pipeline.search import find_subjects
from pardus.pipeline.segmentation import segment_photos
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
        torch.set_num_threads(self.settings.threads or cores())
        self.batch_size = self.settings.batch_size or (
            GPU_BATCH if torch.cuda.is_available() else 1
        )
        self._observers: dict[str, Observer] = {}
        self._loading = threading.Lock()
        for coat in (0, None):  # The networks load on first use, which must come before ready.
            self._scene(synthetic.photo(coat, 0, width=320), "default", "leopard")

    def register(self, server: grpc.Server) -> list[str]:
        stages_pb2_grpc.add_SegmentationServiceServicer_to_server(self, server)
        return ["pardus.v1.SegmentationService"]

    def work(self, jobs: Sequence[Job]) -> None:
        photo_ids = [job.photo for job in jobs]
        segment_photos(self.workspace, photo_ids, lambda project: self._observer(project.segmenter))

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
