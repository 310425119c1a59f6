"""Each flank's photos, and the matched spots that hold it together."""

import base64
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from pardus.catalogue.tables import Flank, Pair, Photo, Sighting
from pardus.photos.decoding import decode, encode_jpeg, shrink
from pardus.pipeline.scoring import Matcher
from pardus.pipeline.segments import DESCRIBER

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


def galleries(
    db: Session, matcher: Matcher, project_id: str, cleared: Collection[int]
) -> list[list[Gallery]]:
    """Return each animal's flanks, the most photographed first, sharing the limits evenly.

    Only the sightings in `cleared` are pictured.
    """
    query = select(Flank).filter_by(project_id=project_id).where(Flank.size > 0)
    query = query.options(joinedload(Flank.individual)).order_by(Flank.size.desc(), Flank.number)
    flanks = db.scalars(query.limit(MAX_PICTURES)).all()
    pictures = _shares([flank.size for flank in flanks], MAX_PICTURES)
    comparisons = _shares([count - 1 for count in pictures], MAX_COMPARISONS)
    members = defaultdict(list)
    for sighting_id, flank_id in clearest(db, project_id, "identified", cleared):
        members[flank_id].append(sighting_id)
    chosen = [members[flank.id][:count] for flank, count in zip(flanks, pictures, strict=True)]
    shown = views(db, matcher, [sighting_id for own in chosen for sighting_id in own])
    animals = defaultdict(list)
    for flank, own, links in zip(flanks, chosen, comparisons, strict=True):
        pictured = [shown[sighting_id] for sighting_id in own]
        pictured.sort(key=lambda view: view.sighting.photo.taken or datetime.max)
        gallery = Gallery(flank, pictured, _evidence(db, matcher, pictured, links))
        animals[flank.individual_id].append(gallery)
    return [sorted(own, key=lambda gallery: gallery.flank.side) for own in animals.values()]


def clearest(
    db: Session, project_id: str, status: str, cleared: Collection[int]
) -> list[tuple[int, int | None]]:
    """Return the ID and the flank of the cleared sightings that have a status, clearest first."""
    query = select(Sighting.id, Sighting.flank_id).filter_by(project_id=project_id, status=status)
    found = db.execute(query.order_by(Sighting.quality.desc(), Sighting.id))
    return [(sighting_id, flank_id) for sighting_id, flank_id in found if sighting_id in cleared]


def views(db: Session, matcher: Matcher, sighting_ids: list[int]) -> dict[int, View]:
    query = select(Sighting).where(Sighting.id.in_(sighting_ids))
    found = db.scalars(query.options(joinedload(Sighting.photo).selectinload(Photo.files)))
    return {sighting.id: _view(matcher, sighting) for sighting in found}


def _view(matcher: Matcher, sighting: Sighting) -> View:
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


def _is_current(sighting: Sighting) -> bool:
    """Whether its spots can be matched again, as those of an earlier release cannot."""
    return sighting.scored_with is not None and sighting.described_with == DESCRIBER


def _evidence(db: Session, matcher: Matcher, pictured: list[View], limit: int) -> list[Evidence]:
    """Choose the strongest pairs that join the views into one tree."""
    shown = {view.sighting.id: view for view in pictured if _is_current(view.sighting)}
    pairs = select(Pair).where(Pair.first_id.in_(shown))
    part = {sighting_id: sighting_id for sighting_id in shown}
    found: list[Evidence] = []
    for pair in db.scalars(pairs.order_by(Pair.probability.desc())) if limit else ():
        a, b = pair.first_id, pair.second_id
        if b in shown and part[a] != part[b] and len(found) < limit:
            part = {key: part[a] if value == part[b] else value for key, value in part.items()}
            points = matcher.matched_places(shown[a].sighting, shown[b].sighting)[:SPOTS]
            found.append(Evidence(shown[a], shown[b], pair.probability, points.tolist()))
    return found
