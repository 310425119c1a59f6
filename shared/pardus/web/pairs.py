"""Two animals side by side: the queue, a comparison before a merge, and "who is this?"."""

import base64
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from pardus.arrays import Floats
from pardus.catalogue.tables import Flank, Pair, Sighting
from pardus.errors import PardusError
from pardus.photos.decoding import open_photo
from pardus.pipeline.doubts import FLOOR
from pardus.review.ledger import find, members
from pardus.review.questions import next_questions, waiting
from pardus.web.images import MIN_SPOTS, matched_spots
from pardus.web.individuals import flanks_of, lookup
from pardus.web.visits import FileBody, Reader, Reviewer, Visit

router = APIRouter()
AHEAD = 3  # questions that the page holds ready
SPOTS = 30
OTHER_VIEWS = 5


@dataclass(frozen=True)
class Pane:
    source: str
    aspect: float  # width over height
    sighting: Sighting | None = None
    others: list[Sighting] = field(default_factory=list)  # more views of its flank


@dataclass(frozen=True)
class Comparison:
    panes: tuple[Pane, Pane]
    spots: Floats

    @property
    def can_blink(self) -> bool:
        return len(self.spots) >= MIN_SPOTS and self.panes[0].sighting is not None


@router.get("/queue")
def queue(visit: Reviewer) -> Response:
    return _questions(visit, "queue.html", 1, [])


@router.get("/queue/next")
def queue_next(
    visit: Reviewer, besides: Annotated[list[int], Query(default_factory=list, max_length=2)]
) -> Response:
    return _questions(visit, "questions.html", AHEAD, [i for i in besides if 0 < i < 2**31])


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
            ones = [members(db, flank, 1)[0] for flank in flanks_of(db, animal)]
        if other is animal:
            raise PardusError(f"{first} and {second} are the same animal already")
        choices = [(one, flank) for one in ones for flank in flanks_of(db, other)]
        if not choices:
            raise PardusError(f"{first} or {second} has no sightings left")
        alike = [c for c in choices if {c[0].side, c[1].side} != {"left", "right"}]
        views = [_most_alike(db, one, flank, lone is None) for one, flank in alike or choices]
        found = [_comparison(visit, db, *pair) for pair in views]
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
                (c, Comparison((asked, _pane(visit, db, sighting)), c.points[:SPOTS]))
                for c, sighting in known
                if sighting and sighting.flank
            ]
            results.append((subject, asked, ranked))
        return visit.render("candidates.html", content=content, results=results)


def _questions(visit: Visit, template: str, limit: int, besides: list[int]) -> Response:
    with visit.workspace.reading() as db:
        questions = [
            (q, _comparison(visit, db, q.first, q.second, spots=q.kind != "link"))
            for q in next_questions(db, visit.project_id, limit, besides=besides)
        ]
        return visit.render(template, questions=questions, waiting=waiting(db, visit.project_id))


def _comparison(
    visit: Visit, db: Session, first: Sighting, second: Sighting, *, spots: bool = True
) -> Comparison:
    panes = _pane(visit, db, first), _pane(visit, db, second)
    opposite = {first.side, second.side} == {"left", "right"}
    return Comparison(
        panes, matched_spots(visit, first, second)[: SPOTS if spots and not opposite else 0]
    )


def _pane(visit: Visit, db: Session, sighting: Sighting) -> Pane:
    photo = sighting.photo
    *_, width, height = sighting.box.pixels(photo.width or 1, photo.height or 1)
    views = members(db, sighting.flank, OTHER_VIEWS + 1) if sighting.flank else []
    others = [view for view in views if view is not sighting][:OTHER_VIEWS]
    source = f"{visit.root}/sightings/{sighting.id}/medium.jpg"
    return Pane(source, width / height, sighting, others)


def _most_alike(
    db: Session, one: Sighting, flank: Flank, with_its_flank: bool
) -> tuple[Sighting, Sighting]:
    """Return the best scored pair between two flanks, or else their clearest views."""
    near, far = aliased(Sighting), aliased(Sighting)
    ours = near.flank_id == one.flank_id if with_its_flank else near.id == one.id
    best = [(0.0, one, members(db, flank, 1)[0])]
    for a, b in ((Pair.first_id, Pair.second_id), (Pair.second_id, Pair.first_id)):
        query = select(Pair.probability, near, far).join(near, near.id == a).join(far, far.id == b)
        query = query.where(ours, far.flank_id == flank.id, Pair.probability >= FLOOR)
        best += map(tuple, db.execute(query.order_by(Pair.probability.desc()).limit(1)))
    return max(best, key=lambda row: row[0])[1:]
