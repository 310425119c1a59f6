"""What every request passes before its body is read: login, CSRF, size and response headers."""

import hashlib
import secrets
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pardus.photos.files import MAX_BYTES, TOO_LARGE
from pardus.web.host import Host

MAX_FORM = 2**18
MAX_FILES = 12  # taken at once, since each holds memory and a thread
PUBLIC = ("/static/", "/login", "/healthz")
TAKE_FILES = ("/upload", "/search", "/deployments")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and two results may be open at once."""
    return f"pardus-{request.url.port or 0}"


def log_in(request: Request, response: Response, secret: str) -> Response:
    secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
    response.set_cookie(cookie_name(request), secret, httponly=True, secure=secure, samesite="lax")
    return response


class Guard:
    """Puts `visitor` and `csrf` in the request's state, or answers in the app's place."""

    def __init__(self, app: ASGIApp, host: Host) -> None:
        self.app, self.host, self._files = app, host, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = await self._check(Request(scope)) if scope["type"] == "http" else None
        holds_file = not refusal and scope.get("method") == "POST" and _takes_file(scope)
        if holds_file and self._files >= MAX_FILES:
            refusal = _refuse(429, "too many files are arriving at once; try again shortly")
        self._files += holds_file
        try:
            await (refusal or self.app)(scope, receive, send_with_headers)
        finally:
            self._files -= holds_file

    async def _check(self, request: Request) -> Response | None:
        path, query, headers = request.scope["path"], request.scope["query_string"], request.headers
        request.state.visitor, request.state.csrf = None, "none"
        if "\0" in path or b"%00" in query:
            return _refuse(400, "an address cannot hold NUL")
        reading = request.method in ("GET", "HEAD")
        if not path.startswith(PUBLIC):
            secret = request.cookies.get(cookie_name(request), "")
            visitor = await run_in_threadpool(self.host.authenticate, secret) if secret else None
            if not visitor:
                if reading and "text/html" in headers.get("accept", ""):
                    wanted = f"{path}?{request.url.query}".rstrip("?")
                    return RedirectResponse("/login?" + urlencode({"next": wanted}), 303)
                return _refuse(401, "you are not logged in; reload the page")
            request.state.visitor = visitor
            request.state.csrf = hashlib.sha256(f"csrf {secret}".encode()).hexdigest()
        if reading:
            return None
        # Another site can neither read this token nor send a header of its own, even to /login.
        sent = headers.get("x-csrf-token", "").encode()
        foreign = headers.get("sec-fetch-site", "same-origin") != "same-origin"
        if foreign or not secrets.compare_digest(sent, request.state.csrf.encode()):
            return _refuse(403, "this request did not come from a Pardus page; reload the page")
        if "transfer-encoding" in headers:
            return _refuse(411, "a request must state its length")
        is_file = _takes_file(request.scope)
        if int(headers.get("content-length", 0)) > (MAX_BYTES if is_file else MAX_FORM):
            return _refuse(413, TOO_LARGE if is_file else "the form is too large")
        return None


def _takes_file(scope: Scope) -> bool:
    return bool(scope["path"].endswith(TAKE_FILES) and not scope["path"].startswith(PUBLIC))


def _refuse(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
