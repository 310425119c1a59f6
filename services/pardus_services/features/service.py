"""Describing coats from the queue and by direct call."""

from collections.abc import Sequence

import grpc
import numpy as np

from pardus.errors import PardusError
from pardus.features.describe import CHIP_SIZE, describe
from pardus.photos.decoding import decode, resize_mask, shrink
from pardus.pipeline.features import describe_photo
from pardus.pipeline.segments import DESCRIBER
from pardus.v1 import stages_pb2, stages_pb2_grpc
from pardus.v1.jobs_pb2 import Job
from pardus_services.runtime.worker import Worker


class Service(Worker, stages_pb2_grpc.FeaturesServiceServicer):
    stage = "features"

    def register(self, server: grpc.Server) -> list[str]:
        stages_pb2_grpc.add_FeaturesServiceServicer_to_server(self, server)
        return ["pardus.v1.FeaturesService"]

    def work(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            describe_photo(self.workspace, job.photo)

    def Describe(
        self, request: stages_pb2.DescribeRequest, context: grpc.ServicerContext
    ) -> stages_pb2.Description:
        whole = decode(request.cutout.chip).pixels
        chip = shrink(whole, CHIP_SIZE)
        mask = np.ones(chip.shape[:2], dtype=bool)
        if request.cutout.mask:
            given = decode(request.cutout.mask).pixels[..., 0] > 127
            if given.shape != whole.shape[:2]:
                raise PardusError("the mask is not of the chip's size")
            mask = resize_mask(given, chip.shape[1], chip.shape[0])
        features = describe(chip, mask)
        return stages_pb2.Description(
            fingerprint=DESCRIBER,
            data=features.to_bytes(),
            quality=float(features.quality),
            usable=bool(features.usable),
        )
