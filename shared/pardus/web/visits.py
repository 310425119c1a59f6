"""One request to one project: who asks, whether they may, and how a page is rendered."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Query, Request
from fastapi.responses import HTMLResponse
from pydantic import Field

from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import KEPT, MAX_ID, Photo
from pardus.photos.files import PHOTO_SUFFIXES
from pardus.pipeline.scoring import Matcher
from pardus.pipeline.workspace import Workspace
from pardus.templating import templates
from pardus.web.host import Host, Visitor

_templates = templates("pardus.web")


def can_show(photo: Photo) -> bool:
    """A photo that has not been triaged may hold a person."""
    return photo.present and photo.pixels == KEPT and photo.shows in ("animal", "empty", "vehicle")


def _when(time: datetime | None) -> str:
    return f"{time.day} {time:%b %Y, %H:%M}" if time else "no date"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


_templates.filters.update(when=_when, percent=_percent, of=_count, commas="{:,}".format)
_templates.globals.update(can_show=can_show, suffixes=",".join(sorted(PHOTO_SUFFIXES)))


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    def with_query(**changes: object) -> str:
        return "?" + urlencode({**request.query_params, **changes})

    state = request.state
    common = {"visitor": state.visitor, "csrf": state.csrf, "with_query": with_query}
    common |= {"by_link": request.app.state.by_link, "root": ""}
    if visit := getattr(state, "visit", None):
        common |= {"root": visit.root, "project": visit.project_id}
    return HTMLResponse(_templates.get_template(template).render(common | values), status)


@dataclass(frozen=True)
class Visit:
    request: Request
    visitor: Visitor
    project_id: str
    host: Host
    matcher: Matcher

    @property
    def workspace(self) -> Workspace:
        return self.matcher.workspace

    @property
    def root(self) -> str:
        return f"/p/{self.project_id}"

    def need(self, grant: str) -> None:
        if grant not in self.visitor.grants:
            raise HTTPException(403, f"this needs a token with the role {grant}")

    def render(self, template: str, **values: Any) -> HTMLResponse:
        return render(self.request, template, **values)


def _visit(grant: str | None) -> Callable[[Request, str], Visit]:
    def begin(request: Request, project_id: str) -> Visit:
        app = request.app.state
        visit = Visit(request, request.state.visitor, project_id, app.host, app.matcher)
        if visit.visitor.project_id not in (None, project_id):
            raise HTTPException(403, "your token is for another project")
        with visit.workspace.reading() as db:
            get_project(db, project_id)
        request.state.visit = visit  # From here on, even an error page has the project's menu.
        if grant:
            visit.need(grant)
        return visit

    return begin


async def _body(request: Request) -> bytes:
    return await request.body()


Member = Annotated[Visit, Depends(_visit(None))]
Uploader = Annotated[Visit, Depends(_visit("upload"))]
Reader = Annotated[Visit, Depends(_visit("read"))]
Reviewer = Annotated[Visit, Depends(_visit("review"))]
Admin = Annotated[Visit, Depends(_visit("admin"))]
FileBody = Annotated[bytes, Depends(_body)]  # name it after the visit, which is checked first
RowId = Annotated[int, Field(ge=1, le=MAX_ID)]
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
