"""The catalogue of individuals, and each one's page."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, func, or_, select
from sqlalchemy.orm import Session, contains_eager

from pardus.catalogue.names import resolve
from pardus.catalogue.tables import Flank, Individual, Photo, Question, Sighting
from pardus.errors import NotFound, PardusError
from pardus.pipeline.linking import impossible_travel
from pardus.review.corrections import AGE_CLASSES, SEXES
from pardus.web.photos import stations
from pardus.web.visits import PageNumber, Reader

router = APIRouter()
PAGE = 48
SIGHTINGS_PAGE = 60
SUGGESTIONS = 6
CODE = re.compile(r"[AF]?([0-9]{1,9})", re.IGNORECASE)


class Filters(BaseModel):
    q: str = Field("", max_length=200)
    sides: Literal["", "both", "left", "right", "unknown"] = ""
    sex: str = ""
    age_class: str = ""
    station: str = ""
    order: Literal["most", "fewest", "newest", "name"] = "most"
    page: PageNumber = 1


@dataclass(frozen=True)
class Timeline:
    """When an animal was at each station, as fractions of the time from `first` to `last`."""

    first: datetime
    last: datetime
    stations: list[tuple[str, int, list[float]]]


def lookup(db: Session, project_id: str, text: str) -> Individual:
    """Find an individual by its code, the code of one of its flanks, or its name."""
    text = text.strip()
    if CODE.fullmatch(text) and text[0] in "Ff":
        return resolve(db, Flank, project_id, text).individual
    if CODE.fullmatch(text) and text[0] in "Aa":
        return resolve(db, Individual, project_id, text)
    query = select(Individual).filter_by(project_id=project_id, live=True)
    found = db.scalars(query.where(func.lower(Individual.name) == func.lower(text)).limit(2)).all()
    if not text or not found:
        raise NotFound(f"no individual has the name or code {text!r}")
    if len(found) > 1:
        raise PardusError(f"{found[0].code} and {found[1].code} both have that name; use a code")
    return found[0]


def flanks_of(db: Session, *animals: Individual) -> list[Flank]:
    query = select(Flank).where(Flank.individual_id.in_(a.id for a in animals), Flank.size > 0)
    return list(db.scalars(query.order_by(Flank.side, Flank.id)))


@router.get("/individuals")
def catalogue(visit: Reader, filters: Annotated[Filters, Query()]) -> Response:
    with visit.workspace.reading() as db:
        query = _matching(visit.project_id, filters).offset((filters.page - 1) * PAGE)
        rows = db.execute(query.limit(PAGE)).all()
        by_id = select(Individual).where(Individual.id.in_(row[0] for row in rows))
        animals = {animal.id: animal for animal in db.scalars(by_id)}
        flanks = defaultdict(list)
        for flank in flanks_of(db, *animals.values()):
            flanks[flank.individual_id].append(flank)
        seen = (
            select(Flank.individual_id, func.max(Photo.taken), func.count(Photo.station.distinct()))
            .join_from(Flank, Sighting, Sighting.flank_id == Flank.id)
            .join(Sighting.photo)
            .where(Flank.individual_id.in_(animals))
            .group_by(Flank.individual_id)
        )
        whereabouts = {animal: (last, places) for animal, last, places in db.execute(seen)}
        total = rows[0][1] if rows else 0
        return visit.render(
            "catalogue.html",
            cards=[(animals[i], flanks[i], *whereabouts.get(i, (None, 0))) for i, _ in rows],
            total=total,
            page=filters.page,
            more=filters.page * PAGE < total,
            filters=filters,
            stations=stations(db, visit.project_id),
            sexes=SEXES,
            age_classes=AGE_CLASSES,
        )


@router.get("/individuals/{code}")
def individual(visit: Reader, code: str, page: PageNumber = 1) -> Response:
    with visit.workspace.reading() as db:
        animal = lookup(db, visit.project_id, code)
        if code != animal.code:
            return RedirectResponse(f"{visit.root}/individuals/{animal.code}", 303)
        flanks = flanks_of(db, animal)
        if not flanks:
            raise NotFound(f"{code} has no sightings left; the history shows what became of them")
        merged = select(Individual).filter_by(merged_into_id=animal.id).order_by(Individual.number)
        journeys = impossible_travel(db, visit.project_id, animal.id)[:SUGGESTIONS]
        return visit.render(
            "individual.html",
            animal=animal,
            flanks=[(flank, _sightings(db, flank, page)) for flank in flanks],
            page=page,
            more=any(flank.size > page * SIGHTINGS_PAGE for flank in flanks),
            timeline=_timeline(db, flanks),
            merged=db.scalars(merged.limit(PAGE)).all(),
            lookalikes=_lookalikes(db, flanks),
            journeys=[
                (j, *(db.get_one(Sighting, i) for i in (j.first_sighting_id, j.second_sighting_id)))
                for j in journeys
            ],
            sexes=SEXES,
            age_classes=AGE_CLASSES,
        )


def _matching(project_id: str, filters: Filters) -> Select[int, int]:
    """Select the IDs of the individuals that pass, each with how many do."""
    query = (
        select(Individual.id, func.count().over())
        .join(Flank, Flank.individual_id == Individual.id)
        .where(Individual.project_id == project_id, Flank.size > 0)
        .group_by(Individual.id)
    )
    if text := filters.q.strip():
        tests = [c.icontains(text, autoescape=True) for c in (Individual.name, Individual.notes)]
        if code := CODE.fullmatch(text):  # A code that was merged away finds its heir.
            flank = select(func.coalesce(Flank.merged_into_id, Flank.id))
            flank = flank.filter_by(project_id=project_id, number=int(code[1]))
            owner = select(Flank.individual_id).where(Flank.id.in_(flank.correlate(None)))
            tests += [Individual.number == int(code[1]), Individual.id.in_(owner.correlate(None))]
        query = query.where(or_(*tests))
    for column, wanted in (
        (Individual.sex, filters.sex),
        (Individual.age_class, filters.age_class),
    ):
        if wanted:
            query = query.where(column == ("" if wanted == "unknown" else wanted))
    if filters.station:
        there = select(Flank.individual_id).join_from(Photo, Sighting).join(Sighting.flank)
        there = there.where(Photo.project_id == project_id, Photo.station == filters.station)
        query = query.where(Individual.id.in_(there.correlate(None)))
    if filters.sides == "both":
        query = query.having(func.count() > 1)
    elif filters.sides:
        query = query.having(func.count() == 1, func.min(Flank.side) == filters.sides)
    orders: dict[str, list[ColumnElement[Any]]] = {
        "most": [func.sum(Flank.size).desc()],
        "fewest": [func.sum(Flank.size)],
        "newest": [Individual.number.desc()],
        "name": [Individual.name == "", func.lower(Individual.name)],
    }
    return query.order_by(*orders[filters.order], Individual.number)


def _sightings(db: Session, flank: Flank, page: int) -> Sequence[Sighting]:
    query = select(Sighting).filter_by(flank_id=flank.id).join(Sighting.photo)
    query = query.options(contains_eager(Sighting.photo).selectinload(Photo.files))
    query = query.order_by(Photo.taken.nulls_last(), Sighting.id)
    return db.scalars(query.offset((page - 1) * SIGHTINGS_PAGE).limit(SIGHTINGS_PAGE)).all()


def _timeline(db: Session, flanks: list[Flank]) -> Timeline | None:
    query = select(Photo.station, Photo.taken).join(Sighting)
    rows = db.execute(query.where(Sighting.flank_id.in_(flank.id for flank in flanks))).all()
    dated = [(station or "No station", taken) for station, taken in rows if taken]
    if not dated:
        return None
    first, last = min(taken for _, taken in dated), max(taken for _, taken in dated)
    marks = defaultdict(set)
    for station, taken in dated:
        marks[station].add(round((taken - first) / (last - first), 2) if last > first else 0.5)
    visits = Counter(station for station, _ in dated).most_common()
    return Timeline(first, last, [(name, count, sorted(marks[name])) for name, count in visits])


def _lookalikes(db: Session, flanks: list[Flank]) -> list[Sighting]:
    """Return a view of each animal that the queue would set beside this one."""
    ours = select(Sighting.id).where(Sighting.flank_id.in_(flank.id for flank in flanks))
    query = select(Question).where(or_(Question.first_id.in_(ours), Question.second_id.in_(ours)))
    query = query.where(Question.kind != "split").order_by(Question.probability.desc())
    ends = (end for q in db.scalars(query.limit(SUGGESTIONS)) for end in (q.first, q.second))
    return [end for end in ends if end.flank and end.flank not in flanks]
