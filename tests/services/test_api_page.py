"""docs/api.md, run as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pardus_services.runtime.guard import roles_of
from tests.services.samples import METHODS, sample
from tests.stack import tool

PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text()


@pytest.fixture
def follow(stack, tmp_path):
    for seed, name in enumerate(("first.jpg", "second.jpg")):
        (tmp_path / name).write_bytes(sample(1, seed)[0])

    def follow(language, *command):
        script = "\n".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))
        path = f"{tool('grpcurl').parent}{os.pathsep}{os.environ['PATH']}"
        options = {"env": stack.client_env | {"PATH": path}, "cwd": tmp_path, "timeout": 600}
        return subprocess.check_output([*command, "-c", script], text=True, **options)

    return follow


@pytest.mark.stack
def test_the_grpcurl_examples_work(stack, follow):
    output = follow("sh", "bash", "-e", "-o", "pipefail")
    for expected in ("pardus.v1.ReviewService", "flanks/F0001", '"probability"', '"labels"'):
        assert expected in output
    assert not list(stack.client.photos("delta"))


@pytest.mark.stack
def test_the_python_examples_work(stack, follow):
    output = follow("python", sys.executable)
    for expected in ("KIND_NEW_FLANK", "identified", "spots", "replace=", "groups: [0, 0]"):
        assert expected in output
    assert [animal.display_name for animal in stack.client.individuals("kloof")] == ["Notch"]


def test_the_table_of_roles_is_that_of_the_protos():
    rows = re.findall(r"^\| ((?:upload|read|review|admin)[a-z ]*) \|.*\|(.*)\|$", PAGE, re.M)
    stated = {
        name: set(roles.split(" or "))
        for roles, names in rows
        for name in re.findall(r"`(\w+)`", names)
    }
    assert stated == {
        m.name: roles_of(f"/{m.containing_service.full_name}/{m.name}") for m in METHODS
    }
