import os
import shutil
import subprocess
import uuid
from contextlib import ExitStack, closing
from unittest.mock import patch

import pytest
from sqlalchemy import text

from pardus_services.runtime.backends import Backends
from pardus_services.runtime.settings import Settings
from pardus_services.stack.supervisor import Supervisor
from pardus_services.stack.up import State, _start_servers
from tests.deploy import survey
from tests.stack import PARDUS, tool
from tests.studio import Studio


class Installation(Backends):
    """Stores with no service working on them."""

    def __init__(self, variables):
        self.variables = variables
        with patch.dict(os.environ, variables):
            super().__init__(Settings.read())

    def execute(self, *statements):
        engine = self.workspace.engine.execution_options(isolation_level="AUTOCOMMIT")
        with engine.connect() as connection:
            for statement in statements:
                connection.execute(text(statement))

    def pardus(self, *arguments, answer="", **variables):
        ours = {name: value for name, value in os.environ.items() if "PARDUS_" not in name}
        command, env = [*PARDUS, *map(str, arguments)], ours | self.variables | variables
        return subprocess.run(command, env=env, input=answer, capture_output=True, text=True)


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    for name in ("nats-server", "minio", "postgres"):
        tool(name)
    folder = tmp_path_factory.mktemp("servers")
    with ExitStack() as cleanup:
        supervisor = Supervisor(folder)
        cleanup.callback(supervisor.stop)
        servers = Installation(_start_servers(folder, State(folder), supervisor))
        cleanup.callback(servers.close)
        servers.set_up(300)
        servers.execute("ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()")
        yield servers


@pytest.fixture
def install(servers):
    """Returns a function that makes a new database and bucket."""

    def install(*, set_up=True):
        name = f"t{uuid.uuid4().hex}"
        servers.execute(f"CREATE DATABASE {name}")
        url = servers.variables["PARDUS_DATABASE_URL"].rpartition("/")[0] + f"/{name}"
        variables = servers.variables | {"PARDUS_DATABASE_URL": url, "PARDUS_S3_BUCKET": name}
        made = cleanup.enter_context(closing(Installation(variables)))
        if set_up:
            made.set_up(300)
        return made

    with ExitStack() as cleanup:
        yield install


@pytest.fixture(scope="session")
def surveyed(tmp_path_factory):
    """The folder of `survey.make`. Leave it as it is."""
    folder = tmp_path_factory.mktemp("survey")
    survey.make(folder).workspace.engine.dispose()
    return folder


@pytest.fixture
def studio(surveyed, tmp_path):
    """A copy of it to change, in `studio.folder`."""
    folder = shutil.copytree(surveyed, tmp_path / "result")
    studio = Studio(folder)
    studio.folder = folder
    yield studio
    studio.workspace.engine.dispose()
