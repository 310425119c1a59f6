"""Two animals side by side: the queue, a comparison before a merge, and "who is this?"."""

import base64
from dataclasses import dataclass, field
from math import dist
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Response
from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from pardus.arrays import Floats
from pardus.catalogue.tables import Flank, Pair, Sighting
from pardus.errors import PardusError
from pardus.photos.decoding import open_photo
from pardus.pipeline.doubts import FLOOR
from pardus.review.ledger import find
from pardus.review.questions import next_questions, waiting
from pardus.survey.links import opposite
from pardus.web.images import MIN_SPOTS, matched_spots
from pardus.web.individuals import flanks_of, lookup
from pardus.web.visits import FileBody, Reader, Reviewer, RowId, Visit

router = APIRouter()
AHEAD = 3  # questions that the page holds ready
GUIDES = 60  # matched spots that steer the linked zoom
RINGS, RING_GAP = 10, 0.11  # those that are ringed, and how far apart, as a share of the picture
OTHER_VIEWS = 4


@dataclass(frozen=True)
class Pane:
    source: str
    aspect: float  # width over height
    sighting: Sighting | None = None
    others: list[int] = field(default_factory=list)  # the next views of its flank, in a cycle


@dataclass(frozen=True)
class Comparison:
    panes: tuple[Pane, Pane]
    spots: Floats  # rows of x, y in one pane and x, y in the other, the surest first

    @property
    def can_blink(self) -> bool:
        return len(self.spots) >= MIN_SPOTS and self.panes[0].sighting is not None

    @property
    def guides(self) -> Any:
        return self.spots[:GUIDES].astype(float).round(3).tolist()

    @property
    def rings(self) -> list[Floats]:
        """A few spots, far enough apart to leave the coat visible."""
        chosen: list[Floats] = []
        for spot in self.spots:
            if len(chosen) < RINGS and all(dist(spot[:2], c[:2]) > RING_GAP for c in chosen):
                chosen.append(spot)
        return sorted(chosen, key=lambda spot: spot[0])


@router.get("/queue")
def queue(visit: Reviewer) -> Response:
    return _questions(visit, "queue.html", 1, [])


@router.get("/queue/next")
def queue_next(
    visit: Reviewer, besides: Annotated[list[RowId], Query(default_factory=list, max_length=2)]
) -> Response:
    return _questions(visit, "questions.html", AHEAD, besides)


@router.get("/pair")
def pair(visit: Reader, first: int, second: int) -> Response:
    with visit.workspace.reading() as db:
        one, other = (find(db, Sighting, visit.project_id, i) for i in (first, second))
        return visit.render("pair.html", pair=_comparison(visit, db, one, other))


@router.get("/compare")
def compare(visit: Reader, first: str, second: str) -> Response:
    """Compare `first`, an individual or a sighting's number, with the individual `second`."""
    with visit.workspace.reading() as db:
        other = lookup(db, visit.project_id, second)
        lone = animal = None
        if first.isascii() and first[:10].isdigit():
            lone = find(db, Sighting, visit.project_id, int(first[:10]))
            ones = [lone]
        else:
            animal = lookup(db, visit.project_id, first)
            ones = [_best_view(db, flank) for flank in flanks_of(db, animal)]
        if other is animal:
            raise PardusError(f"{first} and {second} are the same animal already")
        choices = [(one, flank) for one in ones for flank in flanks_of(db, other)]
        if not choices:
            raise PardusError(f"{first} or {second} has no sightings left")
        alike = [(one, flank) for one, flank in choices if not opposite(one.side, flank.side)]
        views = [_most_alike(db, one, flank, lone is None) for one, flank in alike]
        views = views or [(one, _best_view(db, flank)) for one, flank in choices]
        found = [_comparison(visit, db, *view) for view in views]
        return visit.render(
            "compare.html", comparisons=found, lone=lone, animal=animal, other=other, alike=alike
        )


@router.get("/search")
def search_page(visit: Reader) -> Response:
    return visit.render("search.html")


@router.post("/search")
def search(visit: Reader, data: FileBody) -> Response:
    open_photo(data)
    content, subjects = visit.host.search(visit.project_id, data)
    with visit.workspace.reading() as db:
        results = []
        for subject, candidates in subjects:
            chip = subject.cutout.chip
            width, height = open_photo(chip).size
            asked = Pane(
                "data:image/jpeg;base64," + base64.b64encode(chip).decode(), width / height
            )
            known = [(c, db.get(Sighting, c.sighting_id)) for c in candidates]
            ranked = [
                (c, Comparison((asked, _pane(visit, sighting)), c.points))
                for c, sighting in known
                if sighting and sighting.flank
            ]
            results.append((subject, asked, ranked))
        return visit.render("candidates.html", content=content, results=results)


def _questions(visit: Visit, template: str, limit: int, besides: list[int]) -> Response:
    with visit.workspace.reading() as db:
        questions = [
            (q, _comparison(visit, db, q.first, q.second))
            for q in next_questions(db, visit.project_id, limit, besides=besides)
        ]
        return visit.render(template, questions=questions, waiting=waiting(db, visit.project_id))


def _comparison(visit: Visit, db: Session, first: Sighting, second: Sighting) -> Comparison:
    """Two sightings of one flank get no other views, since the question is about these two."""
    panes = [_pane(visit, sighting) for sighting in (first, second)]
    if first.flank_id != second.flank_id:
        for pane, sighting in zip(panes, (first, second), strict=True):
            pane.others.extend(_other_views(db, sighting))
    two_sides = opposite(first.side, second.side)
    spots = np.zeros((0, 4)) if two_sides else matched_spots(visit, first, second)
    return Comparison((panes[0], panes[1]), spots)


def _pane(visit: Visit, sighting: Sighting) -> Pane:
    photo = sighting.photo
    *_, width, height = sighting.box.pixels(photo.width or 1, photo.height or 1)
    return Pane(f"{visit.root}/sightings/{sighting.id}/medium.jpg", width / height, sighting)


def _best_view(db: Session, flank: Flank) -> Sighting:
    return db.get_one(Sighting, flank.best_sighting_id)


def _other_views(db: Session, sighting: Sighting) -> list[int]:
    if sighting.flank_id is None:
        return []
    query = select(Sighting.id).filter_by(flank_id=sighting.flank_id)
    views = list(db.scalars(query.order_by(Sighting.quality.desc(), Sighting.id)))
    at = views.index(sighting.id) if sighting.id in views else -1
    return (views[at + 1 :] + views[: max(at, 0)])[:OTHER_VIEWS]


def _most_alike(
    db: Session, one: Sighting, flank: Flank, with_its_flank: bool
) -> tuple[Sighting, Sighting]:
    """Return the best scored pair between two flanks, or else their best views."""
    near, far = aliased(Sighting), aliased(Sighting)
    ours = near.flank_id == one.flank_id if with_its_flank else near.id == one.id
    best = [(0.0, one, _best_view(db, flank))]
    for a, b in ((Pair.first_id, Pair.second_id), (Pair.second_id, Pair.first_id)):
        query = select(Pair.probability, near, far).join(near, near.id == a).join(far, far.id == b)
        query = query.where(ours, far.flank_id == flank.id, Pair.probability >= FLOOR)
        best += db.execute(query.order_by(Pair.probability.desc()).limit(1)).all()
    return max(best, key=lambda row: row[0])[1:]
