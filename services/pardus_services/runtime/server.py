"""One service's process: gRPC with health and reflection, metrics, and a clean exit."""

import importlib
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any, NamedTuple, Protocol, cast

import grpc
from google.protobuf import descriptor_pool
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from pardus.errors import PardusError
from pardus.photos.files import MAX_BYTES
from pardus_services.runtime import metrics
from pardus_services.runtime.backends import Backends
from pardus_services.runtime.guard import MAX_WATCHERS, Guard
from pardus_services.runtime.logs import log, log_as_json
from pardus_services.runtime.queue import STAGES
from pardus_services.runtime.settings import Settings

SERVICES = ("gateway", *STAGES)
SERVING = health_pb2.HealthCheckResponse.SERVING
NOT_SERVING = health_pb2.HealthCheckResponse.NOT_SERVING
CHECK_PAUSE, CHECK_PATIENCE = 5, 8  # seconds
GRACE = 10  # seconds that calls in progress get at shutdown
LIBRARIES = {
    # Services grow by replicas. Threads that spin would take cores that others are working on.
    "OMP_NUM_THREADS": "1",
    "OMP_WAIT_POLICY": "PASSIVE",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # These would write lines that are not JSON.
    "GRPC_VERBOSITY": "NONE",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}
OPTIONS = {
    "grpc.so_reuseport": 0,
    "grpc.max_connection_age_ms": 300_000,  # so that callers find new replicas
    "grpc.keepalive_time_ms": 60_000,  # so that a dead link frees its call
    "grpc.http2.min_ping_interval_without_data_ms": 10_000,
}


class Limits(NamedTuple):
    calls: int  # at once
    message: int  # bytes


GATEWAY_LIMITS = Limits(32, 4 * 2**20)
STAGE_LIMITS = Limits(8, MAX_BYTES)  # A stage's calls are heavy, and a graph comes in one message.


class Service(Protocol):
    """What `pardus_services.NAME.service.Service(backends)` provides."""

    def register(self, server: grpc.Server) -> list[str]:
        """Add the gRPC APIs, and return their full names."""

    def run(self) -> None:
        """Work until `backends.stopping` is set."""


class _Symbols:
    """Protobuf's pool for reflection, which by itself cannot find a method's file."""

    def __getattr__(self, name: str) -> Any:
        return getattr(descriptor_pool.Default(), name)

    def FindFileContainingSymbol(self, symbol: str) -> Any:
        pool = descriptor_pool.Default()
        with suppress(KeyError):
            return pool.FindMethodByName(symbol).containing_service.file
        return pool.FindFileContainingSymbol(symbol)


def stop_on_signals(stopping: threading.Event) -> None:
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        # Setting the event here could deadlock on a lock that the interrupted code holds.
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())


def serve(name: str) -> None:
    if name not in SERVICES:
        raise PardusError(f"unknown service {name!r}; choose from {', '.join(SERVICES)}")
    settings = Settings.read()
    for variable, value in LIBRARIES.items():
        os.environ.setdefault(variable, value)
    log_as_json(name, settings.log_level)
    metrics.service.info({"name": name})
    limits = GATEWAY_LIMITS if name == "gateway" else STAGE_LIMITS
    max_calls = settings.max_calls or limits.calls
    with closing(Backends(settings)) as backends:
        stop_on_signals(backends.stopping)
        module = importlib.import_module(f"pardus_services.{name}.service")
        service: Service = module.Service(backends)
        server = grpc.server(
            ThreadPoolExecutor(max_calls + MAX_WATCHERS + 16),
            interceptors=[Guard(backends.workspace.engine, max_calls)],
            options=[*OPTIONS.items(), ("grpc.max_receive_message_length", limits.message)],
        )
        apis = service.register(server)
        checks = health.HealthServicer()
        checks.set("", NOT_SERVING)
        checks.set("liveness", SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        reflection.enable_server_reflection(
            [*apis, health.SERVICE_NAME], server, cast(Any, _Symbols())
        )
        _listen(server, settings)
        probes = _probes(checks, settings)
        threading.Thread(target=_report, args=(backends, checks, apis), daemon=True).start()
        log.info("started", port=settings.grpc_port)
        try:
            service.run()
        finally:
            backends.stopping.set()
            server.stop(GRACE).wait()
            probes.stop(0)
        log.info("stopped")


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _probes(checks: health.HealthServicer, settings: Settings) -> grpc.Server:
    probes = grpc.server(ThreadPoolExecutor(2), options=list(OPTIONS.items()))
    if settings.health_port:
        health_pb2_grpc.add_HealthServicer_to_server(checks, probes)
        try:
            probes.add_insecure_port(_address(settings.host, settings.health_port))
        except RuntimeError:
            raise PardusError("cannot listen on PARDUS_HEALTH_PORT: it is taken") from None
        probes.start()
    return probes


def _listen(server: grpc.Server, settings: Settings) -> None:
    address = _address(settings.host, settings.grpc_port)
    try:
        if settings.tls_key_file and settings.tls_cert_file:
            pair = settings.tls_key_file.read_bytes(), settings.tls_cert_file.read_bytes()
            server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        else:
            server.add_insecure_port(address)
    except RuntimeError:
        raise PardusError(
            f"cannot listen on {address}: PARDUS_GRPC_PORT is taken, or PARDUS_HOST is not ours"
        ) from None
    try:
        start_http_server(settings.metrics_port, settings.host)
    except OSError as error:
        raise PardusError(f"cannot listen on PARDUS_METRICS_PORT: {error.strerror}") from None
    server.start()


def _report(backends: Backends, checks: health.HealthServicer, apis: list[str]) -> None:
    """Keep the health of the whole service, and of each API, in step with its dependencies."""
    known: set[str] | None = None

    def show(faults: dict[str, str]) -> None:
        nonlocal known
        for api in ("", *apis):
            checks.set(api, NOT_SERVING if faults else SERVING)
        metrics.ready.set(not faults)
        if set(faults) != known:
            known = set(faults)
            log.warning("not ready", **faults) if faults else log.info("ready")

    while True:
        hung = threading.Timer(CHECK_PATIENCE, show, [{"check": "a server is not answering"}])
        hung.start()
        faults = backends.faults()
        hung.cancel()
        hung.join()
        show(faults)
        if backends.stopping.wait(0.5 if faults else CHECK_PAUSE):
            break
    for api in ("", *apis):
        checks.set(api, NOT_SERVING)
