import os
import uuid
from contextlib import closing
from unittest.mock import patch

import pytest

from pardus_services.runtime.backends import Backends
from pardus_services.runtime.settings import Settings
from pardus_services.stack import programs
from tests.services.samples import send
from tests.stack import free_ports, started


@pytest.fixture(scope="session")
def survey(stack):
    """A finished project that no test changes: two cats seen twice each, and an empty frame."""
    project = stack.project()
    for seed, coat in enumerate([1, 1, 2, 2, None]):
        send(stack.client, project, coat, seed, live=True)
    stack.settle(project)
    return project


@pytest.fixture
def private(stack, tmp_path):
    """Settings for a database, bucket and NATS that no service is working on."""
    name, (port, monitoring) = f"t{uuid.uuid4().hex}", free_ports(2)
    with started(programs.nats(tmp_path / "nats", name, port, monitoring)):
        yield stack.services_env | {
            "PARDUS_DATABASE_URL": stack.database(),
            "PARDUS_S3_BUCKET": name,
            "PARDUS_NATS_URL": f"nats://127.0.0.1:{port}",
            "PARDUS_NATS_TOKEN": name,
            "PARDUS_LEASE_SECONDS": "2",
            "PARDUS_MAX_ATTEMPTS": "2",
        }


@pytest.fixture
def backends(private):
    with patch.dict(os.environ, private), closing(Backends(Settings.read())) as backends:
        backends.set_up(120)
        yield backends
        backends.stopping.set()
