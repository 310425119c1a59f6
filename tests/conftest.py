import os
from pathlib import Path

import pytest
from hypothesis import settings

# gRPC's fork handlers can abort a child that is on its way to becoming another program.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def material():
    """The folder of real photos and format samples, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared"
    folder = Path(os.environ.get("PARDUS_TEST_DATA", default)).resolve()
    if not (folder / "data").is_dir():
        pytest.skip(f"no test data in {folder}; set PARDUS_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """One running `pardus up` with two replicas of each worker. Make your own project in it."""
    from tests.stack import Stack

    with Stack.running(tmp_path_factory.mktemp("up") / "stack", replicas=2) as stack:
        yield stack
