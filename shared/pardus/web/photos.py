"""Finding a photo, and the page on which its triage and boxes are corrected."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import desc, select, tuple_
from sqlalchemy.orm import Session, selectinload

from pardus.catalogue.tables import File, Flank, Pair, Photo, Sighting
from pardus.review.corrections import CONTENTS
from pardus.review.ledger import find
from pardus.survey.links import opposite
from pardus.web.visits import PageNumber, Reader

router = APIRouter()
PAGE = 48
LOOKALIKES = 3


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
        flanks = selectinload(Photo.sightings).joinedload(Sighting.flank)
        parts = selectinload(Photo.files), flanks.joinedload(Flank.individual)
        return visit.render(
            "photos.html",
            photos=db.scalars(shown.options(*parts)).all(),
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
        return visit.render(
            "photo.html",
            photo=found,
            sightings=sightings,
            lookalikes={sighting: _lookalikes(db, sighting) for sighting in sightings},
            neighbours=_neighbours(db, found),
            contents=CONTENTS,
        )


def _lookalikes(db: Session, sighting: Sighting) -> list[tuple[Sighting, float]]:
    """Return the best match in each of the likeliest other flanks, with its probability."""
    ends = Pair.first_id, Pair.second_id
    matches = [
        row
        for near, far in (ends, ends[::-1])
        for row in db.execute(
            select(Sighting, Pair.probability)
            .join(Pair, far == Sighting.id)
            .where(near == sighting.id)
        )
    ]
    best: dict[int, tuple[Sighting, float]] = {}
    for other, probability in sorted(matches, key=lambda match: -match[1]):
        two_sides = opposite(sighting.side, other.side)
        if other.flank_id and other.flank_id != sighting.flank_id and not two_sides:
            best.setdefault(other.flank_id, (other, probability))
    return list(best.values())[:LOOKALIKES]


def _neighbours(db: Session, photo: Photo) -> list[int | None]:
    """Return the photos before and after this one at its station, by time where it has one."""
    order = (Photo.taken, Photo.id) if photo.taken else (Photo.id,)
    here = tuple(getattr(photo, column.key) for column in order)
    query = select(Photo.id).filter_by(project_id=photo.project_id, station=photo.station)
    query = query.where(Photo.present).limit(1)
    return [
        db.scalar(query.where(tuple_(*order) < here).order_by(*map(desc, order))),
        db.scalar(query.where(tuple_(*order) > here).order_by(*order)),
    ]
