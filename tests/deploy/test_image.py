"""The image that PARDUS_IMAGE names, run by buildah: `make check-image`."""

import csv
import json
import os

import pytest

from pardus_services.runtime.server import SERVICES
from tests.deploy.manifests import run

IMAGE = os.environ.get("PARDUS_IMAGE")
pytestmark = pytest.mark.skipif(not IMAGE, reason="needs a built image; see make check-image")


@pytest.fixture(scope="module")
def inside():
    """Returns a function that runs a command as the image's own user, with no model hub."""
    container = run("buildah", "from", "--pull-never", IMAGE).strip()

    def inside(*command, volumes=()):
        options = ["--env=HF_HUB_OFFLINE=1", *(f"--volume={volume}" for volume in volumes)]
        return run("buildah", "run", *options, container, "--", *command)

    yield inside
    run("buildah", "rm", container)


def test_its_user_is_not_root_and_cannot_change_it(inside):
    assert inside("id", "-u").strip() == "10001"
    assert inside("find", "/opt/pardus", "/models", "-writable") == ""


def test_it_holds_every_service_and_model(inside):
    imports = "; ".join(f"import pardus_services.{name}.service" for name in SERVICES)
    assert "bytecode is stale" not in inside("sh", "-c", f"python -v -c '{imports}' 2>&1")
    found = inside("pardus", "doctor")
    assert "in /models/" in found and "FAULT" not in found


def test_its_entry_point_finds_the_inner_loops_compiled(inside):
    image = json.loads(run("buildah", "inspect", "--type=image", IMAGE))
    entry = image["OCIv1"]["config"]["Entrypoint"]
    log = inside("env", "NUMBA_DEBUG_CACHE=1", *entry, "demo", "/tmp/demo")
    assert "data loaded" in log and "data saved" not in log


def test_it_identifies_the_leopards(inside, material, tmp_path):
    leopards, out = material / "data/leopards", tmp_path / "out"
    out.mkdir()
    out.chmod(0o777)
    volumes = f"{leopards}:/leopards:ro", f"{out}:/out"
    print(inside("pardus", "identify", "/leopards/images", "--out=/out/result", volumes=volumes))
    labels = "--labels=/leopards/labels.csv"
    print(inside("pardus", "evaluate", "/out/result", labels, volumes=volumes))
    with (out / "result/sightings.csv").open(encoding="utf-8-sig") as table:
        rows = [row for row in csv.DictReader(table) if row["status"] == "identified"]
    assert len({row["image"] for row in rows}) >= 30
    assert 5 <= len({row["flank_id"] for row in rows}) <= 10
