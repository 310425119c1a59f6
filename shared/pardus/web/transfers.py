"""Files in and out: photos, the deployments table and exports."""

from mimetypes import guess_type
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from pardus.exchange.options import ExportOptions
from pardus.pipeline import exports, placing
from pardus.web.visits import Admin, FileBody, Reader, Uploader

router = APIRouter()


@router.post("/upload")
def upload(visit: Uploader, path: str, data: FileBody) -> dict[str, str]:
    visit.host.upload(visit.project_id, path, data)
    return {}


@router.post("/deployments")
def deployments(
    visit: Admin, path: Annotated[str, Query(max_length=255)], data: FileBody
) -> dict[str, list[str]]:
    notes = placing.set_deployments(visit.workspace, visit.project_id, data, name=path)
    visit.host.submit(visit.project_id, [])
    return {"notes": notes}


@router.get("/exports")
def exports_page(visit: Reader) -> Response:
    with visit.workspace.reading() as db:
        known = len(placing.deployments(db, visit.project_id).stations)
    return visit.render("exports.html", stations=known)


def _options(
    side: str = "auto",
    occasion_days: int = 1,
    sessions: str = "",
    without_cubs: bool = False,
    exact_coordinates: bool = False,
    photos: bool = False,
) -> ExportOptions:
    spans = tuple(filter(None, map(str.strip, sessions.splitlines())))
    return ExportOptions(side, occasion_days, spans, not without_cubs, exact_coordinates, photos)


@router.get("/exports/{format}")
def download(
    visit: Reader, format: str, options: Annotated[ExportOptions, Depends(_options)]
) -> Response:
    if exports.reveals_positions(format, options):
        visit.need("admin")
    made = exports.export(visit.workspace, visit.project_id, format, options)
    return StreamingResponse(
        made.chunks(),
        media_type=guess_type(made.filename)[0],
        headers={"Content-Disposition": f'attachment; filename="{made.filename}"'},
    )
