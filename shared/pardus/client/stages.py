"""Calling one stage directly. Each stage's service has an address of its own."""

from collections.abc import Iterable

from pardus.client.connection import Connection
from pardus.v1 import stages_pb2 as pb
from pardus.v1 import stages_pb2_grpc as stubs
from pardus.v1.common_pb2 import Cutout, Scene


class StageClient(Connection):
    """Only the method of the stage at `server` will answer. `project` is the token's."""

    def segment(
        self, project: str, data: bytes, *, segmenter: str = "", species: str = ""
    ) -> Scene:
        first = pb.SegmentRequest(
            parent=f"projects/{project}", segmenter=segmenter, species=species
        )
        return self.send(stubs.SegmentationServiceStub(self.channel).Segment, first, data)

    def spots(
        self,
        project: str,
        data: bytes,
        *,
        segmenter: str = "",
        polarity: str = "",
        experiment: int = 0,
        inference: str = "",
    ) -> pb.Spots:
        first = pb.FindSpotsRequest(
            parent=f"projects/{project}",
            segmenter=segmenter,
            polarity=polarity,
            experiment=experiment,
            inference=inference,
        )
        return self.send(stubs.SegmentationServiceStub(self.channel).FindSpots, first, data)

    def describe(self, project: str, cutout: Cutout) -> pb.Description:
        request = pb.DescribeRequest(parent=f"projects/{project}", cutout=cutout)
        return self.call(stubs.FeaturesServiceStub(self.channel).Describe, request)

    def compare(
        self, project: str, first: pb.Description, second: pb.Description
    ) -> pb.CompareResponse:
        request = pb.CompareRequest(parent=f"projects/{project}", first=first, second=second)
        return self.call(stubs.ScoringServiceStub(self.channel).Compare, request)

    def cluster(
        self,
        project: str,
        size: int,
        pairs: Iterable[tuple[int, int, float]],
        *,
        method: pb.ClusterRequest.Method = pb.ClusterRequest.METHOD_GRAPH,
        seed: int = 0,
    ) -> list[int]:
        """Label `size` sightings, given the value of each pair that was compared."""
        request = pb.ClusterRequest(
            parent=f"projects/{project}",
            size=size,
            pairs=[pb.ScoredPair(first=i, second=j, value=value) for i, j, value in pairs],
            method=method,
            seed=seed,
        )
        return list(self.call(stubs.ClusteringServiceStub(self.channel).Cluster, request).labels)
