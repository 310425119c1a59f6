"""The review page on the gateway's HTTP port, with tokens as its login."""

import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import grpc
import numpy as np
import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from pardus.catalogue.tables import Photo
from pardus.errors import PardusError
from pardus.pipeline.cutouts import Cutout
from pardus.pipeline.search import Candidate, Subject
from pardus.v1 import common_pb2 as common
from pardus.web.app import create_app
from pardus.web.host import Visitor
from pardus_services.gateway.photos import CANDIDATES, PhotoCalls
from pardus_services.runtime import queries, tokens, wire
from pardus_services.runtime.backends import AWAY, OUTAGES, Backends
from pardus_services.runtime.guard import Refusal
from pardus_services.runtime.server import GRACE


class GatewayHost:
    def __init__(self, photos: PhotoCalls) -> None:
        self._photos, self._backends = photos, photos.backends

    def authenticate(self, secret: str) -> Visitor | None:
        token = tokens.find(self._backends.workspace.engine, secret)
        if token is None:
            return None
        return Visitor(token.label, frozenset(tokens.GRANTS[token.role]), token.project_id)

    def upload(self, project_id: str, path: str, data: bytes) -> None:
        self._photos.check_room(project_id, live=False)
        self._photos.accept(project_id, path, data, live=False)

    def submit(self, project_id: str, photos: Sequence[Photo]) -> None:
        self._photos.reconciler.changed(project_id)

    def search(
        self, project_id: str, data: bytes
    ) -> tuple[str, list[tuple[Subject, list[Candidate]]]]:
        scene = queries.ask(self._backends, project_id, data, CANDIDATES, lambda: True)
        found = [(_subject(it), list(map(_candidate, it.candidates))) for it in scene.animals]
        return wire.word(common.Content, scene.content), found


def _subject(animal: common.Animal) -> Subject:
    side, cutout = wire.word(common.Side, animal.side), animal.cutout
    return Subject(wire.read_box(animal.box), side, animal.target, Cutout(cutout.chip, cutout.mask))


def _candidate(found: common.Candidate) -> Candidate:
    names = found.flank, found.individual, found.sighting
    flank, individual, sighting = (name.rpartition("/")[2] for name in names)
    spots = [(s.first_x, s.first_y, s.second_x, s.second_y) for s in found.spots]
    points = np.array(spots).reshape(-1, 4)
    return Candidate(
        flank, individual, found.display_name, int(sighting), found.probability, points
    )


def _away(request: Request, error: Exception) -> Response:
    return JSONResponse({"error": AWAY}, 503)


def _refused(request: Request, error: Exception) -> Response:
    full = isinstance(error, Refusal) and error.code == grpc.StatusCode.RESOURCE_EXHAUSTED
    return JSONResponse({"error": str(error)}, 429 if full else 503)


class Page:
    """Takes its port when it is made, so that the port is open before the service is ready."""

    def __init__(self, backends: Backends, host: GatewayHost) -> None:
        settings, self._stopping = backends.settings, backends.stopping
        app = create_app(backends.workspace, host)
        app.add_exception_handler(Refusal, _refused)
        for outage in OUTAGES:
            app.add_exception_handler(outage, _away)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # Addresses hold names of stations and animals.
            ssl_certfile=settings.tls_cert_file,
            ssl_keyfile=settings.tls_key_file,
            timeout_graceful_shutdown=GRACE,
        )
        self._server = uvicorn.Server(config)
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            self._socket = socket.create_server((settings.host, settings.web_port), family=family)
        except OSError as error:
            raise PardusError(f"cannot listen on PARDUS_WEB_PORT: {error.strerror}") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @contextmanager
    def served(self) -> Iterator[None]:
        """Serve in the background. If this server ends, the whole service stops."""

        def run() -> None:
            try:
                self._server.run([self._socket])
            finally:
                self._stopping.set()

        thread = threading.Thread(target=run, name="web")
        thread.start()
        try:
            yield
        finally:
            self._server.should_exit = True
            thread.join()
