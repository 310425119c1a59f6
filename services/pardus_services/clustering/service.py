"""Reclustering projects from the queue, and grouping a caller's own graph."""

from collections.abc import Sequence

import grpc
import numpy as np
from scipy.sparse import csr_array

from pardus.catalogue.tables import now
from pardus.clustering.graph import cluster_graph, cluster_scores
from pardus.clustering.paper import cluster_paper
from pardus.errors import PardusError
from pardus.pipeline import segments
from pardus.pipeline.clustering import cluster_project
from pardus.v1 import stages_pb2, stages_pb2_grpc
from pardus.v1.jobs_pb2 import Job
from pardus.v1.stages_pb2 import ClusterRequest
from pardus_services.runtime import metrics
from pardus_services.runtime.logs import log
from pardus_services.runtime.worker import Worker

MOST_SIGHTINGS = {
    ClusterRequest.METHOD_GRAPH: 100_000,
    ClusterRequest.METHOD_SCORES: 5_000,
    ClusterRequest.METHOD_PAPER: 2_000,
}


class Service(Worker, stages_pb2_grpc.ClusteringServiceServicer):
    stage = "clustering"

    def register(self, server: grpc.Server) -> list[str]:
        stages_pb2_grpc.add_ClusteringServiceServicer_to_server(self, server)
        return ["pardus.v1.ClusteringService"]

    def work(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            for photo in cluster_project(self.workspace, job.project):
                seconds = (now() - photo.received).total_seconds()
                metrics.identity_seconds.labels("live" if photo.live else "bulk").observe(seconds)
                log.info("photo settled", project=job.project, photo=photo.sha256)
            segments.purge(self.workspace, job.project)

    def Cluster(
        self, request: ClusterRequest, context: grpc.ServicerContext
    ) -> stages_pb2.ClusterResponse:
        method, size = request.method or ClusterRequest.METHOD_GRAPH, request.size
        if method not in MOST_SIGHTINGS:
            raise PardusError("unknown method")
        if not 1 <= size <= MOST_SIGHTINGS[method]:
            raise PardusError(f"`size` must be from 1 to {MOST_SIGHTINGS[method]} for this method")
        pairs = np.array([(p.first, p.second) for p in request.pairs], np.int64).reshape(-1, 2)
        values = np.array([pair.value for pair in request.pairs])
        is_graph = method == ClusterRequest.METHOD_GRAPH
        if not ((pairs >= 0) & (pairs < size)).all():
            raise PardusError("a pair names a sighting outside 0 to `size` - 1")
        if not (
            np.isfinite(values) & (values >= 0) & (values <= (1 if is_graph else np.inf))
        ).all():
            raise PardusError("probabilities must be from 0 to 1, and scores finite and at least 0")
        if is_graph and (pairs[:, 0] == pairs[:, 1]).any():
            raise PardusError("a pair names one sighting at both ends")
        if len(np.unique(np.sort(pairs) if is_graph else pairs, axis=0)) < len(pairs):
            raise PardusError("a pair is given twice")
        if is_graph:
            labels = cluster_graph(size, pairs, values)
        else:
            scores = csr_array((values, tuple(pairs.T)), shape=(size, size))
            is_paper = method == ClusterRequest.METHOD_PAPER
            labels = (
                cluster_paper(scores, seed=request.seed) if is_paper else cluster_scores(scores)
            )
        return stages_pb2.ClusterResponse(labels=labels.tolist())
