"""What stands before every RPC: the token check, limits, status codes, metrics.

An RPC states the roles that may call it in its `roles` option; one that states none is closed.
"""

import itertools
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf import descriptor_pool
from google.protobuf.message import Message
from sqlalchemy import Engine
from sqlalchemy.exc import DataError

from pardus.catalogue.tables import Token
from pardus.errors import Conflict, NotFound, PardusError
from pardus.v1 import common_pb2
from pardus_services.runtime import metrics, tokens
from pardus_services.runtime.backends import AWAY, OUTAGES, first_line
from pardus_services.runtime.logs import log

Code = grpc.StatusCode
MAX_WATCHERS = 64


class Refusal(PardusError):
    """An error for the caller with a status code of its own."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Call:
    """`project` is the one that the token was checked against. Handlers touch no other."""

    token: Token
    project: str


current_call: ContextVar[Call] = ContextVar("current_call")


def project() -> str:
    return current_call.get().project


def need(role: str, what: str) -> None:
    """Refuse a request that asks for more than its RPC's roles allow."""
    _check_role(current_call.get().token, {role}, what)


def _check_role(token: Token, roles: set[str], what: str) -> None:
    if not roles & tokens.GRANTS[token.role]:
        needed = " or ".join(sorted(roles))
        raise Refusal(Code.PERMISSION_DENIED, f"{what} needs the role {needed}, not {token.role}")


def roles_of(method: str) -> set[str]:
    if method.startswith("/grpc.reflection."):
        return set(tokens.GRANTS)
    descriptor = descriptor_pool.Default().FindMethodByName(method[1:].replace("/", "."))
    options: Any = descriptor.GetOptions()
    roles = options.Extensions[common_pb2.roles]
    return {common_pb2.Role.Name(role).removeprefix("ROLE_").lower() for role in roles}


def project_of(request: Message) -> str | None:
    """Read the project from a request's first field, or None if the request is about none."""
    field = request.DESCRIPTOR.fields[0]
    value = getattr(request, field.name)
    if isinstance(value, Message):
        return project_of(value)
    if field.name == "project_id":
        return str(value)
    if field.name not in ("name", "parent"):
        return None
    found = re.fullmatch(r"projects/([^/]+)" + ("(/.+)?" if field.name == "name" else ""), value)
    if found is None:
        raise PardusError(f"`{field.name}` must start with projects/ and the project's ID")
    return found[1]


class Slots:
    """Calls in progress. One token gets half of them, so that it cannot shut out the others."""

    def __init__(self, size: int) -> None:
        self._size, self._holders, self._lock = size, list[int](), threading.Lock()

    @contextmanager
    def held(self, token: Token) -> Iterator[None]:
        with self._lock:
            if len(self._holders) >= self._size or self._holders.count(token.id) >= self._size // 2:
                raise Refusal(Code.RESOURCE_EXHAUSTED, "too many calls at once; try again shortly")
            self._holders.append(token.id)
        try:
            yield
        finally:
            with self._lock:
                self._holders.remove(token.id)


class Guard(grpc.ServerInterceptor):
    def __init__(self, engine: Engine, max_calls: int) -> None:
        self._engine = engine
        self._calls = Slots(max_calls)
        self._watchers = Slots(MAX_WATCHERS)  # They stay, so they are counted apart.

    def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Any],
        details: grpc.HandlerCallDetails,
    ) -> Any:
        """Take every request as a stream, so that none is read before its token is checked."""
        handler, method = continuation(details), details.method
        if handler is None or method.startswith("/grpc.health.v1.Health/"):
            return handler
        behaviour = (
            handler.unary_unary
            or handler.unary_stream
            or handler.stream_unary
            or handler.stream_stream
        )

        def begin(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            return behaviour(requests if handler.request_streaming else next(requests), context)

        def reply(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            with self._admitted(method, requests, context) as admitted:
                return begin(admitted, context)

        def replies(requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
            with self._admitted(method, requests, context) as admitted:
                yield from begin(admitted, context)

        codecs = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(replies, *codecs)
        return grpc.stream_unary_rpc_method_handler(reply, *codecs)

    @contextmanager
    def _admitted(
        self, method: str, requests: Iterator[Any], context: grpc.ServicerContext
    ) -> Iterator[Iterator[Any]]:
        name = method.rpartition("/")[2]
        slots = self._watchers if name.startswith("Watch") else self._calls
        started, code = time.monotonic(), Code.CANCELLED
        try:
            token = authenticate(self._engine, context)
            with slots.held(token):
                yield _authorised(token, method, requests)
            code = Code.OK
        except Exception as error:
            code, message = _status(name, error)
            context.abort(code, message[:1000])
        finally:
            metrics.calls.labels(name, code.name).inc()
            metrics.call_seconds.labels(name).observe(time.monotonic() - started)


def _authorised(token: Token, method: str, requests: Iterator[Any]) -> Iterator[Any]:
    _check_role(token, roles_of(method), "this")
    if (first := next(requests, None)) is None:
        raise PardusError("the request is empty")
    project_id = project_of(first)
    if project_id is not None and token.project_id not in (None, project_id):
        raise Refusal(Code.PERMISSION_DENIED, "the token is for another project")
    current_call.set(Call(token, project_id or ""))
    return itertools.chain([first], requests)


def authenticate(engine: Engine, context: grpc.ServicerContext) -> Token:
    header = str(dict(context.invocation_metadata()).get("authorization", ""))
    scheme, _, secret = header.partition(" ")
    if scheme.lower() != "bearer":
        raise Refusal(Code.UNAUTHENTICATED, "send the header `authorization: Bearer TOKEN`")
    if (token := tokens.find(engine, secret.strip())) is None:
        raise Refusal(Code.UNAUTHENTICATED, "the token is unknown or revoked")
    return token


def _status(method: str, error: Exception) -> tuple[grpc.StatusCode, str]:
    match error:
        case Refusal():
            return error.code, str(error)
        case NotFound():
            return Code.NOT_FOUND, str(error)
        case Conflict():
            return Code.ABORTED, str(error)
        case PardusError():
            return Code.INVALID_ARGUMENT, str(error)
        case DataError():
            return Code.INVALID_ARGUMENT, "a number is too large, or a text holds a NUL character"
        case grpc.RpcError():
            return Code.CANCELLED, "the caller went away"
    if isinstance(error, OUTAGES):
        log.warning("call refused in an outage", method=method, error=first_line(error))
        return Code.UNAVAILABLE, AWAY
    log.error("call failed", method=method, exc_info=error)
    return Code.INTERNAL, "an internal error, which is in the service's log"
