"""A real `pardus up`, and ways to use it and hurt it. Tests share one through `stack`."""

import fcntl
import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from functools import cached_property
from http.client import HTTPConnection
from unittest.mock import patch

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from pardus.client import Client
from pardus.errors import PardusError
from pardus_services.runtime import tokens
from pardus_services.runtime.backends import Backends
from pardus_services.runtime.settings import Settings
from pardus_services.stack.programs import find_tool
from pardus_services.stack.up import free_port

PARDUS = [sys.executable, "-m", "pardus_services"]
# Short, so that lost jobs come back within a test's patience.
BRISK = {"PARDUS_LEASE_SECONDS": "6", "PARDUS_RECONCILE_SECONDS": "3", "PARDUS_THREADS": "1"}


def tool(name):
    """The path of a program from `make tools`. Without it a test is skipped, except in CI."""
    try:
        return find_tool(name)
    except PardusError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


def eventually(condition, patience=300):
    """Return the condition's first true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {patience} s"
        time.sleep(0.1)
    return value


def free_ports(count, besides=()):
    ports = []
    for _ in range(count):
        ports.append(free_port(besides=[*ports, *besides]))
    return ports


@contextmanager
def started(program, output=subprocess.DEVNULL):
    with program.start(output) as process:
        try:
            yield process
        finally:
            process.kill()


def read_variables(path):
    return dict(line.split("=", 1) for line in path.read_text().splitlines())


def health(address, service=""):
    """SERVING, NOT_SERVING, or None where nothing answers."""
    with grpc.insecure_channel(address) as channel:
        request = health_pb2.HealthCheckRequest(service=service)
        try:
            reply = health_pb2_grpc.HealthStub(channel).Check(request, timeout=30)
        except grpc.RpcError:
            return None
    return reply.ServingStatus.Name(reply.status)


class Stack:
    """Its processes are nats, minio, postgres, gateway, segmentation-1, features-1 and so on."""

    def __init__(self, folder, replicas, settings):
        self.folder, self.settings = folder, settings
        command = [*PARDUS, "up", folder, "--replicas", str(replicas)]
        self.process = subprocess.Popen(command, env=os.environ | settings, cwd=folder.parent)

    @classmethod
    @contextmanager
    def running(cls, folder, replicas=1, settings=BRISK):
        for name in ("nats-server", "minio", "postgres"):
            tool(name)
        stack = cls(folder, replicas, settings)
        try:
            eventually(lambda: stack.process.poll() or (folder / "client.env").exists(), 900)
            assert stack.process.poll() is None, f"`pardus up` failed; see {folder}/logs"
            stack.client_env = read_variables(folder / "client.env")
            stack.services_env = read_variables(folder / "services.env") | settings
            stack.ports = json.loads((folder / "stack.json").read_text())["ports"]
            stack.server, stack.web = (stack.client_env[f"PARDUS_{k}"] for k in ("SERVER", "WEB"))
            stack.admin = stack.client_env["PARDUS_TOKEN"]
            with Client(stack.server, stack.admin, patience=300) as stack.client:
                yield stack
        finally:
            if "backends" in vars(stack):
                stack.backends.close()
            stack.process.terminate()
            stack.process.wait(120)
        assert stack.process.returncode == 0 and not (folder / "client.env").exists()
        with (folder / "lock").open() as lock:  # Any of its programs that still ran would hold it.
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)

    @cached_property
    def backends(self):
        """Direct access: .workspace, .store and .queue."""
        with patch.dict(os.environ, self.services_env):
            backends = Backends(Settings.read())
        assert backends.wait_until_healthy()
        return backends

    @property
    def services(self):
        return [name.removesuffix(".grpc") for name in self.ports if name.endswith(".grpc")]

    def address(self, service):
        return f"127.0.0.1:{self.ports[f'{service}.grpc']}"

    def project(self, species="any"):
        """Make a project that no other test uses, and return its ID."""
        project = f"p{uuid.uuid4().hex[:10]}"
        self.client.create_project(project, species=species)
        return project

    def database(self):
        """Make an empty database that no service is working on, and return its URL."""
        name, engine = f"t{uuid.uuid4().hex}", self.backends.workspace.engine
        with engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
            connection.execute(text(f"CREATE DATABASE {name}"))
        return self.services_env["PARDUS_DATABASE_URL"].rpartition("/")[0] + f"/{name}"

    def token(self, project, role, label="tester"):
        return tokens.create(self.backends.workspace.engine, project, role, label)

    def settle(self, project, patience=600):
        """Wait until the project is owed nothing, and return its status."""
        eventually(lambda: self.client.status(project).settled, patience)
        return self.client.status(project)

    def pardus(self, *arguments, **variables):
        """Run a command with the admin's and the operator's settings."""
        env = os.environ | self.client_env | self.services_env | variables
        command = [*PARDUS, *map(str, arguments)]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=900)

    def scrape(self, service):
        connection = HTTPConnection("127.0.0.1", self.ports[f"{service}.metrics"], timeout=60)
        connection.request("GET", "/metrics")
        with connection.getresponse() as response:
            return response.read().decode()

    def metric(self, service, name, **labels):
        """The sum of the samples that have this name and these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.scrape(service))
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def log(self, service):
        lines = (self.folder / "logs" / f"{service}.log").read_text().splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]

    def pid(self, name):
        return int(eventually((self.folder / "pids" / name).read_text))

    def kill(self, name, number=signal.SIGKILL):
        """Signal one of the stack's processes, and wait until it has been started again."""
        pid = self.pid(name)
        os.kill(pid, number)
        eventually(lambda: self.pid(name) != pid)

    @contextmanager
    def paused(self, *names):
        pids = [self.pid(name) for name in names]
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            for pid in pids:
                os.kill(pid, signal.SIGCONT)

    def wait_until_serving(self):
        for service in self.services:
            eventually(lambda service=service: health(self.address(service)) == "SERVING")
