import os
import subprocess
import uuid
from contextlib import closing
from unittest.mock import patch

import pytest
from sqlalchemy import text

from pardus_services.runtime.backends import Backends
from pardus_services.runtime.settings import Settings
from pardus_services.stack import programs
from pardus_services.stack.up import free_port
from tests.services.samples import send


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
    name, port = f"t{uuid.uuid4().hex}", free_port()
    engine = stack.backends.workspace.engine.execution_options(isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.execute(text(f"CREATE DATABASE {name}"))
    program = programs.nats(tmp_path / "nats", name, port, free_port(besides=[port]))
    database = stack.services_env["PARDUS_DATABASE_URL"].rpartition("/")[0]
    with program.start(subprocess.DEVNULL) as nats:
        yield stack.services_env | {
            "PARDUS_DATABASE_URL": f"{database}/{name}",
            "PARDUS_S3_BUCKET": name,
            "PARDUS_NATS_URL": f"nats://127.0.0.1:{port}",
            "PARDUS_NATS_TOKEN": name,
            "PARDUS_LEASE_SECONDS": "2",
            "PARDUS_MAX_ATTEMPTS": "2",
        }
        nats.terminate()


@pytest.fixture
def backends(private):
    with patch.dict(os.environ, private), closing(Backends(Settings.read())) as backends:
        backends.set_up(120)
        yield backends
        backends.stopping.set()
