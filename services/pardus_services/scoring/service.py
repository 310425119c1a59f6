"""Shortlisting and comparing from the queue, and comparing by direct call."""

from collections.abc import Sequence

import grpc

from pardus.errors import PardusError
from pardus.features.describe import Features
from pardus.pipeline.cutouts import Cutout
from pardus.pipeline.scoring import Matcher, score_photo
from pardus.pipeline.search import rank
from pardus.pipeline.segments import DESCRIBER
from pardus.scoring.pair import compare, matched_places
from pardus.v1 import common_pb2, stages_pb2, stages_pb2_grpc
from pardus.v1.jobs_pb2 import Job
from pardus_services.runtime import queries, wire
from pardus_services.runtime.backends import Backends
from pardus_services.runtime.worker import Worker


class Service(Worker, stages_pb2_grpc.ScoringServiceServicer):
    stage = "scoring"

    def __init__(self, backends: Backends) -> None:
        super().__init__(backends)
        self._matcher = Matcher(self.workspace)

    def register(self, server: grpc.Server) -> list[str]:
        stages_pb2_grpc.add_ScoringServiceServicer_to_server(self, server)
        return ["pardus.v1.ScoringService"]

    def work(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            score_photo(self._matcher, job.photo)

    def ask(self, job: Job) -> None:
        scene = common_pb2.Scene.FromString(self.workspace.blobs.get(queries.scene_key(job)))
        for animal in scene.animals:
            cutout = Cutout(animal.cutout.chip, animal.cutout.mask)
            for found in rank(self._matcher, job.project, cutout, job.query.limit):
                animal.candidates.add(
                    flank=wire.name(job.project, "flanks", found.flank),
                    individual=wire.name(job.project, "individuals", found.individual),
                    display_name=found.name,
                    sighting=wire.name(job.project, "sightings", found.sighting_id),
                    probability=found.probability,
                    spots=wire.spots(found.points),
                )
        queries.finish(self.backends, job, scene)

    def Compare(
        self, request: stages_pb2.CompareRequest, context: grpc.ServicerContext
    ) -> stages_pb2.CompareResponse:
        coats = _features(request.first), _features(request.second)
        match, spots = compare(*coats), wire.spots(matched_places(*coats))
        return stages_pb2.CompareResponse(
            probability=match.probability, score=match.score, spots=spots
        )


def _features(description: stages_pb2.Description) -> Features:
    if description.fingerprint != DESCRIBER:
        raise PardusError("a description was made by another method; call Describe again")
    return Features.from_bytes(description.data)
