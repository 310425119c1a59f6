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


class Guard(grpc.ServerInterceptor):
    def __init__(self, engine: Engine, max_calls: int) -> None:
        self._engine = engine
        self._calls = threading.Semaphore(max_calls)
        self._watchers = threading.Semaphore(MAX_WATCHERS)  # They stay, so they are counted apart.

    def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Any],
        details: grpc.HandlerCallDetails,
    ) -> Any:
        handler, method = continuation(details), details.method
        if handler is None or method.startswith("/grpc.health.v1.Health/"):
            return handler
        kind = "_".join(
            "stream" if streams else "unary"
            for streams in (handler.request_streaming, handler.response_streaming)
        )
        behaviour = getattr(handler, kind)

        def reply(request: Any, context: grpc.ServicerContext) -> Any:
            with self._admitted(method, request, context) as admitted:
                return behaviour(admitted, context)

        def replies(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._admitted(method, request, context) as admitted:
                yield from behaviour(admitted, context)

        return handler._replace(**{kind: replies if handler.response_streaming else reply})

    @contextmanager
    def _admitted(self, method: str, request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        name = method.rpartition("/")[2]
        slots = self._watchers if name.startswith("Watch") else self._calls
        started, code = time.monotonic(), Code.CANCELLED
        try:
            if not slots.acquire(blocking=False):
                raise Refusal(Code.RESOURCE_EXHAUSTED, "too many calls at once; try again shortly")
            try:
                yield self._authorise(method, request, context)
            finally:
                slots.release()
            code = Code.OK
        except Exception as error:
            code, message = _status(name, error)
            context.abort(code, message[:1000])
        finally:
            metrics.calls.labels(name, code.name).inc()
            metrics.call_seconds.labels(name).observe(time.monotonic() - started)

    def _authorise(self, method: str, request: Any, context: grpc.ServicerContext) -> Any:
        token = authenticate(self._engine, context)
        if not (roles := roles_of(method)) & tokens.GRANTS[token.role]:
            needed = " or ".join(sorted(roles))
            raise Refusal(Code.PERMISSION_DENIED, f"this needs the role {needed}, not {token.role}")
        first = request
        if not isinstance(request, Message):
            if (first := next(request, None)) is None:
                raise PardusError("the request stream is empty")
            request = itertools.chain([first], request)
        project_id = project_of(first)
        if project_id is not None and token.project_id not in (None, project_id):
            raise Refusal(Code.PERMISSION_DENIED, "the token is for another project")
        current_call.set(Call(token, project_id or ""))
        return request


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
