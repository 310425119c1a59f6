"""Each flank's photos, and the matched spots that hold it together."""

import base64
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased, joinedload

from pardus.catalogue.tables import Flank, Pair, Photo, Sighting
from pardus.photos.decoding import decode, encode_jpeg, shrink
from pardus.pipeline.scoring import Matcher

# Limits that keep the file quick to write and small enough to open.
MAX_PICTURES = 2000
MAX_COMPARISONS = 300
PICTURE_SIZE = 360
SPOTS = 24


@dataclass(frozen=True)
class View:
    sighting: Sighting
    source: str  # a data: URI
    width: int
    height: int


@dataclass(frozen=True)
class Evidence:
    first: View
    second: View
    probability: float
    points: list[list[float]]


@dataclass(frozen=True)
class Gallery:
    flank: Flank
    views: list[View]
    evidence: list[Evidence]


def galleries(db: Session, matcher: Matcher, project_id: str) -> list[Gallery]:
    """Return the largest flanks first, sharing the limits evenly between them."""
    query = select(Flank).filter_by(project_id=project_id).where(Flank.size > 0)
    flanks = db.scalars(query.order_by(Flank.size.desc(), Flank.number).limit(MAX_PICTURES)).all()
    pictures = _shares([flank.size for flank in flanks], MAX_PICTURES)
    comparisons = _shares([count - 1 for count in pictures], MAX_COMPARISONS)
    found = []
    for flank, count, links in zip(flanks, pictures, comparisons, strict=True):
        members = (
            select(Sighting)
            .filter_by(flank_id=flank.id, status="identified")
            .options(joinedload(Sighting.photo).selectinload(Photo.files))
            .order_by(Sighting.quality.desc(), Sighting.id)
        )
        views = [view(matcher, sighting) for sighting in db.scalars(members.limit(count))]
        found.append(Gallery(flank, views, _evidence(db, matcher, flank, views, links)))
    return found


def view(matcher: Matcher, sighting: Sighting) -> View:
    chip = decode(matcher.workspace.blobs.get(sighting.chip_key), at_least=PICTURE_SIZE).pixels
    chip = shrink(chip, PICTURE_SIZE)
    source = "data:image/jpeg;base64," + base64.b64encode(encode_jpeg(chip, quality=70)).decode()
    return View(sighting, source, chip.shape[1], chip.shape[0])


def _shares(wanted: list[int], budget: int) -> list[int]:
    """Serve the smallest wishes, which come last, first; none gets more than an even share."""
    shares = []
    for served, wish in enumerate(reversed(wanted)):
        shares.append(min(wish, budget // (len(wanted) - served)))
        budget -= shares[-1]
    return shares[::-1]


def _evidence(
    db: Session, matcher: Matcher, flank: Flank, views: list[View], limit: int
) -> list[Evidence]:
    """Choose the strongest pairs that join the views into one tree."""
    shown = {view.sighting.id: view for view in views if view.sighting.scored_with}
    first = aliased(Sighting)
    pairs = select(Pair).join(first, first.id == Pair.first_id).where(first.flank_id == flank.id)
    part = {sighting_id: sighting_id for sighting_id in shown}
    found: list[Evidence] = []
    for pair in db.scalars(pairs.order_by(Pair.probability.desc())) if limit else ():
        a, b = pair.first_id, pair.second_id
        if a in shown and b in shown and part[a] != part[b] and len(found) < limit:
            part = {key: part[a] if value == part[b] else value for key, value in part.items()}
            points = matcher.compare(shown[a].sighting, shown[b].sighting).points[:SPOTS]
            found.append(Evidence(shown[a], shown[b], pair.probability, points.tolist()))
    return found
