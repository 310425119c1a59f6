"""Running the three servers and five services from one folder, until told to stop."""

import fcntl
import json
import math
import os
import random
import secrets
import shlex
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from pathlib import Path

from pardus.errors import PardusError
from pardus.storage.folder import write_whole
from pardus_services.runtime import tokens
from pardus_services.runtime.queue import STAGES
from pardus_services.runtime.server import stop_on_signals
from pardus_services.stack import programs
from pardus_services.stack.programs import LOOPBACK
from pardus_services.stack.supervisor import Program, Supervisor

PARDUS = [sys.executable, "-m", "pardus_services"]
USER = "pardus"
START_PATIENCE = 900  # seconds; the first start downloads models
# Inherited values of these would point the stack away from its own servers.
CLEARED = ("PARDUS_NATS_", "PARDUS_S3_", "PARDUS_TLS_", "PARDUS_HOST", "PARDUS_HEALTH_")


def free_port(preferred: int | None = None, besides: Collection[int] = ()) -> int:
    """Find a port below those that outgoing connections take, so that it is free at a restart."""
    port = preferred
    while True:
        if port is not None and port not in besides:
            with suppress(OSError), socket.create_server((LOOPBACK, port)):
                return port
        port = random.SystemRandom().randrange(20_000, 32_000)


class State:
    """stack.json: secrets and ports, which are kept from one run to the next."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "stack.json"
        if self._path.exists():
            saved = json.loads(self._path.read_text())
        elif (folder / "postgres" / "data").exists():
            raise PardusError(f"{self._path} is missing, and with it the database's password")
        else:
            fresh = {name: secrets.token_hex(20) for name in ("nats", "minio", "postgres")}
            saved = {"secrets": {**fresh, "admin": tokens.new_secret()}, "ports": {}}
        self.secrets: dict[str, str] = saved["secrets"]
        self._before: dict[str, int] = saved["ports"]
        self._ports: dict[str, int] = {}

    def port(self, name: str) -> int:
        if name not in self._ports:
            self._ports[name] = free_port(self._before.get(name), self._ports.values())
            state = {"version": 1, "secrets": self.secrets, "ports": self._before | self._ports}
            write_whole(self._path, json.dumps(state, indent=2).encode())
        return self._ports[name]


def up(folder: Path, replicas: int) -> None:
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.umask(0o077)
    stopping = threading.Event()
    stop_on_signals(stopping)
    with (folder / "lock").open("w") as lock, ExitStack() as cleanup:
        try:  # Every program holds the lock too, so one that outlives us still guards its data.
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PardusError(f"a stack is already running in {folder}; see pids/ there") from None
        client_file = folder / "client.env"
        client_file.unlink(missing_ok=True)
        state = State(folder)
        servers, services = (Supervisor(folder, [lock.fileno()]) for _ in range(2))
        cleanup.callback(servers.stop)
        cleanup.callback(services.stop)
        cleanup.callback(client_file.unlink, missing_ok=True)

        def wait(what: str, is_done: Callable[[], bool]) -> bool:
            deadline = time.monotonic() + START_PATIENCE
            while not stopping.wait(0.1):
                if dead := servers.dead() + services.dead():
                    raise PardusError(f"{dead[0]} stopped: {_tail(servers.log_of(dead[0]))}")
                if is_done():
                    return True
                if time.monotonic() > deadline:
                    raise PardusError(f"{what} is not ready; see {folder / 'logs'}")
            return False

        print(
            f"Starting, with logs in {folder / 'logs'}. A first start may fetch models.", flush=True
        )
        variables = _start_servers(folder, state, servers)
        _write_variables(folder / "services.env", variables)
        environment = {k: v for k, v in os.environ.items() if not k.startswith(CLEARED)} | variables
        if replicas > 1:
            environment.setdefault(
                "PARDUS_THREADS", str(math.ceil((os.cpu_count() or 1) / replicas))
            )
        admin = {"PARDUS_ADMIN_TOKEN": state.secrets["admin"]}
        setup = Program("setup", [*PARDUS, "setup"], environment | admin).start(subprocess.PIPE)
        cleanup.callback(setup.kill)
        if not wait("the set-up", lambda: setup.poll() is not None):
            return
        if setup.returncode:
            raise PardusError(setup.communicate()[0].decode().strip().removeprefix("pardus: "))
        names = ["gateway", *(f"{s}-{n}" for s in STAGES for n in range(1, replicas + 1))]
        for name in names:
            services.start(_service(name, state, environment))
        for name in names:
            if not wait(name, _readiness(state.port(f"{name}.metrics"))):
                return
        client = {
            "PARDUS_SERVER": f"{LOOPBACK}:{state.port('gateway.grpc')}",
            "PARDUS_TOKEN": state.secrets["admin"],
            "PARDUS_WEB": f"http://{LOOPBACK}:{state.port('gateway.web')}",
        }
        for stage in STAGES:
            client[f"PARDUS_{stage.upper()}_SERVER"] = f"{LOOPBACK}:{state.port(f'{stage}-1.grpc')}"
        _write_variables(client_file, client)
        print(f"Pardus is up, with its review page at {client['PARDUS_WEB']}. In another shell:")
        print(f"  set -a; . {shlex.quote(str(client_file))}; set +a")
        print("  pardus ingest PHOTOS --project NAME --wait", flush=True)
        while not stopping.wait(0.2):
            servers.revive()
            services.revive()


def _start_servers(folder: Path, state: State, supervisor: Supervisor) -> dict[str, str]:
    """Start NATS, MinIO and PostgreSQL, and return the settings that reach them."""
    port, secret = state.port, state.secrets
    for program in (
        programs.nats(folder / "nats", secret["nats"], port("nats"), port("nats.monitoring")),
        programs.minio(folder / "minio", USER, secret["minio"], port("minio")),
        programs.postgres(folder / "postgres", USER, secret["postgres"], port("postgres")),
    ):
        supervisor.start(program)
    database = f"{USER}:{secret['postgres']}@{LOOPBACK}:{port('postgres')}/postgres"
    return {
        "PARDUS_DATABASE_URL": f"postgresql://{database}",
        "PARDUS_NATS_URL": f"nats://{LOOPBACK}:{port('nats')}",
        "PARDUS_NATS_TOKEN": secret["nats"],
        "PARDUS_S3_URL": f"http://{LOOPBACK}:{port('minio')}",
        "PARDUS_S3_ACCESS_KEY": USER,
        "PARDUS_S3_SECRET_KEY": secret["minio"],
    }


def _service(name: str, state: State, environment: dict[str, str]) -> Program:
    kinds = ("grpc", "metrics", "web") if name == "gateway" else ("grpc", "metrics")
    ports = {f"PARDUS_{kind.upper()}_PORT": str(state.port(f"{name}.{kind}")) for kind in kinds}
    return Program(name, [*PARDUS, "serve", name.partition("-")[0]], environment | ports)


def _readiness(metrics_port: int) -> Callable[[], bool]:
    """Ask over HTTP: a process that has started gRPC cannot safely start other programs."""

    def is_ready() -> bool:
        with suppress(OSError), closing(HTTPConnection(LOOPBACK, metrics_port, 10)) as connection:
            connection.request("GET", "/metrics")
            return b"\npardus_ready 1.0" in connection.getresponse().read()
        return False

    return is_ready


def _write_variables(path: Path, variables: dict[str, str]) -> None:
    write_whole(path, "".join(f"{name}={value}\n" for name, value in variables.items()).encode())


def _tail(log: Path) -> str:
    lines = log.read_text(errors="replace").strip().splitlines()
    return f"{lines[-1] if lines else 'it said nothing'} (more in {log})"
