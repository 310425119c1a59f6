"""The app: its routes, logging in, and errors as a page or as JSON."""

from typing import Annotated

from fastapi import APIRouter, FastAPI, Form, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy import select
from starlette.exceptions import HTTPException

from pardus.catalogue.tables import Project
from pardus.errors import Conflict, NotFound, PardusError
from pardus.pipeline.scoring import Matcher
from pardus.pipeline.workspace import Workspace
from pardus.review.conflicts import Contradiction
from pardus.web import actions, images, individuals, overview, pairs, photos, transfers
from pardus.web.guard import Guard, cookie_name, log_in
from pardus.web.host import Host
from pardus.web.visits import render

SECTIONS = actions, images, individuals, overview, pairs, photos, transfers
_router = APIRouter()


def create_app(workspace: Workspace, host: Host, *, by_link: bool = False) -> FastAPI:
    """Return the app, to be served at the root of its own port.

    With `by_link`, the caller lets people in by a route of its own, and no token is asked for.
    """
    app = FastAPI(openapi_url=None)
    app.state.host, app.state.matcher, app.state.by_link = host, Matcher(workspace), by_link
    app.mount("/static", StaticFiles(packages=[("pardus.web", "static")]))
    app.include_router(_router)
    for section in SECTIONS:
        app.include_router(section.router, prefix="/p/{project_id}")
    for kind in (PardusError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, host=host)
    return app


@_router.get("/")
def projects(request: Request) -> Response:
    query = select(Project).order_by(Project.id)
    if only := request.state.visitor.project_id:
        query = query.filter_by(id=only)
    with request.app.state.matcher.workspace.reading() as db:
        found = db.scalars(query).all()
    if len(found) == 1:
        return RedirectResponse(f"/p/{found[0].id}/", 303)
    return render(request, "projects.html", projects=found)


@_router.get("/healthz")
def health() -> Response:
    return PlainTextResponse("ok")


@_router.get("/login")
def login_page(request: Request, next: str = "") -> Response:
    return render(request, "login.html", next=next)


@_router.post("/login")
def login(
    request: Request, token: Annotated[str, Form()], next: Annotated[str, Form()] = ""
) -> Response:
    if request.app.state.host.authenticate(token.strip()) is None:
        raise HTTPException(401, "that token is not known, or has been revoked")
    response = JSONResponse({"location": next if next.startswith("/p/") else "/"})
    return log_in(request, response, token.strip())


@_router.post("/logout")
def logout(request: Request) -> Response:
    response = JSONResponse({"location": "/login"})
    response.delete_cookie(cookie_name(request))
    return response


def _explain(request: Request, error: Exception) -> Response:
    status = 404 if isinstance(error, NotFound) else 409 if isinstance(error, Conflict) else 400
    body: dict[str, object] = {"error": str(error)}
    if isinstance(error, HTTPException):
        status = error.status_code
        body["error"] = "there is no page at this address" if status == 404 else error.detail
    elif isinstance(error, RequestValidationError):
        body["error"] = "; ".join(f"{e['loc'][-1]}: {e['msg']}" for e in error.errors()[:3])
    elif isinstance(error, Contradiction):
        earlier = list(map(str, error.earlier))
        body = {"error": error.message, "earlier": earlier, "token": error.token}
    if "text/html" in request.headers.get("accept", ""):
        return render(request, "error.html", status, message=body["error"])
    return JSONResponse(body, status)
