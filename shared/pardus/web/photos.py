"""Finding a photo, and the page on which its triage and boxes are corrected."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from pardus.catalogue.tables import File, Photo
from pardus.review.ledger import find
from pardus.web.visits import PageNumber, Reader

router = APIRouter()
PAGE = 48


def stations(db: Session, project_id: str) -> list[str]:
    query = select(Photo.station).filter_by(project_id=project_id).distinct()
    return sorted(filter(None, db.scalars(query)))


@router.get("/photos")
def photos(
    visit: Reader,
    q: Annotated[str, Query(max_length=1024)] = "",
    status: str = "",
    station: str = "",
    page: PageNumber = 1,
) -> Response:
    query = select(Photo.id).filter_by(project_id=visit.project_id)
    query = query.filter_by(status=status) if status else query.where(Photo.status != "absent")
    if station:
        query = query.filter_by(station=station)
    if name := q.strip().replace("\\", "/"):
        named = select(File.photo_id).where(File.path.icontains(name, autoescape=True))
        query = query.where(Photo.id.in_(named))
    query = query.order_by(Photo.id.desc()).offset((page - 1) * PAGE).limit(PAGE + 1)
    with visit.workspace.reading() as db:
        ids = db.scalars(query).all()
        shown = select(Photo).where(Photo.id.in_(ids[:PAGE])).order_by(Photo.id.desc())
        return visit.render(
            "photos.html",
            photos=db.scalars(shown.options(selectinload(Photo.files))).all(),
            page=page,
            more=len(ids) > PAGE,
            filters={"q": q, "status": status, "station": station},
            stations=stations(db, visit.project_id),
        )


@router.get("/photos/{photo_id}")
def photo(visit: Reader, photo_id: int) -> Response:
    with visit.workspace.reading() as db:
        found = find(db, Photo, visit.project_id, photo_id)
        sightings = [sighting for sighting in found.sightings if sighting.status != "retired"]
        return visit.render("photo.html", photo=found, sightings=sightings)
