"""A channel with a token, whose calls outlast a dropped link."""

import ipaddress
import os
import random
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

import grpc
from google.protobuf.message import Message

from pardus.errors import PardusError
from pardus.photos.files import MAX_BYTES, TOO_LARGE

PIECE = 2**20
Code = grpc.StatusCode
TRANSIENT = (Code.UNAVAILABLE, Code.RESOURCE_EXHAUSTED, Code.CANCELLED)
OPTIONS = {
    "grpc.lb_policy_name": "round_robin",
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 2000,
    "grpc.keepalive_time_ms": 30_000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.max_receive_message_length": MAX_BYTES,
}


class ServerError(PardusError):
    """A call that failed. `code` is its gRPC status; `replace` comes with a contradiction."""

    def __init__(self, code: grpc.StatusCode, message: str, replace: str = "") -> None:
        super().__init__(message)
        self.code, self.replace = code, replace


class Connection:
    """Reaches `server` (host:port) with TLS, or without if it is on loopback.

    https:// or http:// before it overrides that. The defaults are PARDUS_SERVER, PARDUS_TOKEN and
    PARDUS_CA_FILE. A call is repeated for `patience` seconds while the server is away or busy,
    and `on_wait` is told why. A server that has never answered gets only `first_patience`, since
    its address may be wrong. Threads may share a connection.
    """

    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        *,
        ca_file: Path | str | None = None,
        patience: float = 60,
        first_patience: float = 2,
        on_wait: Callable[[ServerError], None] = lambda _: None,
    ) -> None:
        self.server = (server or os.environ.get("PARDUS_SERVER", "")).strip()
        token = (token or os.environ.get("PARDUS_TOKEN", "")).strip()
        if not (self.server and token):
            raise PardusError(
                "set PARDUS_SERVER and PARDUS_TOKEN. After `pardus up DIR`: "
                "set -a; . DIR/client.env; set +a"
            )
        if not re.fullmatch(r"[!-~]+", token):
            raise PardusError("the token holds a space or a character that no token has")
        self.channel = _channel(self.server, ca_file or os.environ.get("PARDUS_CA_FILE"))
        self.metadata = (("authorization", f"Bearer {token}"),)
        self.patience, self._first_patience = patience, min(patience, first_patience)
        self._on_wait, self._answered = on_wait, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.channel.close()

    def call[Request: Message, Reply](
        self, method: grpc.UnaryUnaryMultiCallable[Request, Reply], request: Request
    ) -> Reply:
        return self.patiently(lambda: method(request, metadata=self.metadata))

    def once[Request: Message, Reply](
        self, method: grpc.UnaryUnaryMultiCallable[Request, Reply], request: Request
    ) -> Reply:
        try:
            return method(request, metadata=self.metadata)
        except grpc.RpcError as failure:
            raise self.translate(failure) from None

    def send[Request: Message, Reply](
        self, method: grpc.StreamUnaryMultiCallable[Request, Reply], first: Request, data: bytes
    ) -> Reply:
        """Stream a file in pieces, after a message that says what it is."""
        if len(data) > MAX_BYTES:
            raise ServerError(Code.INVALID_ARGUMENT, TOO_LARGE)
        kind: Any = type(first)

        def pieces() -> Iterator[Request]:
            yield first
            yield from (kind(data=data[at : at + PIECE]) for at in range(0, len(data), PIECE))

        return self.patiently(lambda: method(pieces(), metadata=self.metadata))

    def pages[Request: Message, Reply](
        self, method: grpc.UnaryUnaryMultiCallable[Request, Reply], request: Request
    ) -> Iterator[Reply]:
        paged: Any = request
        paged.page_size = 1000
        while True:
            reply: Any = self.call(method, request)
            yield reply
            if not reply.next_page_token:
                return
            paged.page_token = reply.next_page_token

    def patiently[Reply](self, attempt: Callable[[], Reply]) -> Reply:
        started, pause = time.monotonic(), 0.1
        while True:
            try:
                reply = attempt()
            except grpc.RpcError as failure:
                error = self.translate(failure)
                self._answered |= error.code != Code.UNAVAILABLE
                patience = self.patience if self._answered else self._first_patience
                if error.code not in TRANSIENT or time.monotonic() - started >= patience:
                    raise error from None
                if self._answered or patience == self.patience:
                    self._on_wait(error)
                time.sleep(pause * random.uniform(0.5, 1.5))
                pause = min(pause * 2, 2)
            else:
                self._answered = True
                return reply

    def translate(self, failure: grpc.RpcError) -> ServerError:
        code, details = failure.code(), failure.details() or failure.code().name
        if code == Code.UNAVAILABLE:
            details = f"{self.server} is unavailable: {details}"
        elif code == Code.RESOURCE_EXHAUSTED and "larger than max" in details:
            code = Code.INVALID_ARGUMENT  # No wait will make a message smaller.
        trailers: Any = failure.trailing_metadata()
        return ServerError(code, details, dict(trailers or ()).get("pardus-replace", ""))


def _channel(server: str, ca_file: Path | str | None) -> grpc.Channel:
    found = re.fullmatch(r"(?:(https?)://)?([\w.-]+|\[[0-9a-fA-F:]+\])(?::([0-9]{1,5}))?/?", server)
    if found is None:
        raise PardusError(f"the server must be host:port, not {server!r}")
    scheme, host, port = found.groups()
    is_local = _is_loopback(host)
    target = f"dns:///{host}:{port or 443}"
    options = [*OPTIONS.items(), ("grpc.enable_http_proxy", int(not is_local))]
    if scheme == "http" or (is_local and not scheme and not ca_file):
        return grpc.insecure_channel(target, options)
    roots = Path(ca_file).read_bytes() if ca_file else None
    return grpc.secure_channel(target, grpc.ssl_channel_credentials(roots), options)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
