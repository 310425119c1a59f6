import os

import pytest

from pardus import synthetic
from pardus.client import StageClient
from pardus.segmentation.methods import METHODS
from pardus_services.stack.supervisor import Program
from tests.stack import PARDUS, eventually, free_ports, health, started

pytestmark = pytest.mark.stack


def test_every_method_answers_by_name_and_as_a_projects_setting(stack, maskrcnn_model):
    grpc_port, metrics_port = free_ports(2)
    settings = {
        "PARDUS_GRPC_PORT": str(grpc_port),
        "PARDUS_METRICS_PORT": str(metrics_port),
        "PARDUS_MASKRCNN_MODEL": str(maskrcnn_model),
    }
    environment = os.environ | stack.services_env | settings
    address, photo = f"127.0.0.1:{grpc_port}", synthetic.photo(1, 0, width=480)
    project, scenes = stack.project(), set()
    with (
        started(Program("segmentation", [*PARDUS, "serve", "segmentation"], environment)),
        StageClient(address, stack.token(project, "read"), patience=300) as client,
    ):
        eventually(lambda: health(address) == "SERVING")
        for method in METHODS:
            named = client.segment(project, photo, segmenter=method)
            chosen = stack.client.project(project)
            chosen.segmenter = method
            stack.client.update_project(chosen)
            assert client.segment(project, photo) == named
            assert len(named.animals) == 1 or method == "maskrcnn"
            scenes.add(named.SerializeToString())
    assert len(scenes) == len(METHODS)
