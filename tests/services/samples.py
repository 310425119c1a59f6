"""Small synthetic photos, with the boxes that spare them a search."""

from functools import cache

import grpc
import pytest

from pardus import synthetic
from pardus.client import ServerError
from pardus.photos.decoding import encode_jpeg
from pardus.segmentation.base import Region
from pardus.v1 import gateway_pb2, review_pb2, stages_pb2

METHODS = [
    method
    for module in (gateway_pb2, review_pb2, stages_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
]


@cache
def sample(coat, seed, width=640):
    """A JPEG of a coat, or of no animal, and its detections."""
    frame = synthetic.frame(coat, seed, width=width if coat is not None else 160)
    regions = [] if coat is None else [Region.from_frame_mask(frame.mask, 1)]
    return encode_jpeg(frame.pixels), [("animal", region.box, 0.9) for region in regions]


def send(client, project, coat, seed, **options):
    data, detections = sample(coat, seed)
    path = f"ridge/north/{coat}-{seed}.jpg"
    return client.upload(project, path, data, detections=detections, **options)


def refusal(call, *arguments, **options):
    """The name of the status that a call fails with, and its message."""
    with pytest.raises((ServerError, grpc.RpcError)) as raised:
        call(*arguments, **options)
    error = raised.value
    if isinstance(error, ServerError):
        return error.code.name, str(error)
    return error.code().name, error.details()
