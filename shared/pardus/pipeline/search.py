"""Who is this? Ranking a project's flanks for one photo, enrolling nothing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pardus.arrays import Floats
from pardus.catalogue.tables import Flank, Sighting
from pardus.geometry import Box
from pardus.photos.decoding import decode
from pardus.pipeline.cutouts import Cutout, cut_all
from pardus.pipeline.scoring import Matcher
from pardus.scoring.pair import matched_places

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


def find_subjects(observer: Observer, data: bytes, species: str) -> tuple[str, list[Subject]]:
    """Return what the photo shows, and its animals, largest first. This step needs the models."""
    from pardus.triage.observer import FRAME_SIZE

    picture = decode(data, at_least=FRAME_SIZE)
    scene = observer.observe(picture.pixels, species)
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
    best: dict[int | None, Sighting] = {}
    for sighting in sorted(matches, key=lambda s: -matches[s].score):
        best.setdefault(sighting.flank_id, sighting)
    candidates = []
    with matcher.workspace.reading() as db:
        for sighting in list(best.values())[:limit]:
            flank = db.get_one(Flank, sighting.flank_id)
            names = flank.code, flank.individual.code, flank.individual.name
            points = matched_places(features, matcher.features(sighting))
            candidates.append(Candidate(*names, sighting.id, matches[sighting].probability, points))
    return candidates
