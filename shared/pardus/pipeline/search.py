"""Who is this? Ranking a project's flanks for one photo, enrolling nothing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import select

from pardus.arrays import Floats
from pardus.catalogue.tables import Flank
from pardus.geometry import Box
from pardus.photos.decoding import decode
from pardus.pipeline.cutouts import Cutout, cut_all
from pardus.pipeline.scoring import Matcher

if TYPE_CHECKING:
    from pardus.triage.observer import Observer


@dataclass(frozen=True)
class Subject:
    """An animal in the photo that was asked about."""

    box: Box
    side: str
    is_target: bool
    cutout: Cutout


@dataclass(frozen=True)
class Candidate:
    flank: str
    individual: str
    name: str
    sighting_id: int  # the flank's best match
    probability: float
    points: Floats  # rows of x, y in the subject's chip and x, y in the sighting's, as fractions


def find_subjects(observer: "Observer", data: bytes, species: str) -> tuple[str, list[Subject]]:
    """Return what the photo shows, and its animals, largest first. This step needs the models."""
    from pardus.triage.observer import FRAME_SIZE

    picture = decode(data, at_least=FRAME_SIZE)
    (scene,) = observer.observe([picture.pixels], species)
    animals = sorted(scene.animals, key=lambda animal: -animal.region.box.area)
    cutouts = cut_all(data, picture, [animal.region for animal in animals])
    return scene.content, [
        Subject(animal.region.box, animal.side, animal.is_target, cutout)
        for animal, cutout in zip(animals, cutouts, strict=True)
    ]


def rank(matcher: Matcher, project_id: str, cutout: Cutout, limit: int = 5) -> list[Candidate]:
    """Return the likeliest flanks, best first."""
    features = cutout.describe()
    named = [s for s in matcher.shortlist(project_id, features) if s.flank_id is not None]
    matches = matcher.matches(features, named)
    best: dict[int | None, Candidate] = {}
    with matcher.workspace.reading() as db:
        query = select(Flank).where(Flank.id.in_(s.flank_id for s in named))
        flanks: dict[int | None, Flank] = {flank.id: flank for flank in db.scalars(query)}
        for sighting in sorted(matches, key=lambda s: (-matches[s].probability, -matches[s].score)):
            flank, match = flanks[sighting.flank_id], matches[sighting]
            animal = flank.individual
            candidate = Candidate(
                flank.code, animal.code, animal.name, sighting.id, match.probability, match.points
            )
            best.setdefault(flank.id, candidate)
    return list(best.values())[:limit]
