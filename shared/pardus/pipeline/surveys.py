"""Reading a project as the plain values that the exports and the report work from."""

import re
from collections import Counter, defaultdict
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import File, Flank, Photo, Project, Sighting
from pardus.exchange.labels import word
from pardus.geometry import Box
from pardus.pipeline.jobs import digest
from pardus.pipeline.placing import deployments
from pardus.survey.records import Animal, Observation, Shot, Survey
from pardus.triage.species import profile

# The statuses of photos that are known to show no person.
CLEARED = ("identified", "unidentifiable", "other_species", "empty", "vehicle")
EXPORTED_CODE = re.compile(r"A\d{4,}-([0-9a-f]{6})")  # a code with its project's tag
_PEOPLE = "showing a person, or taken moments from one that does"
_WITHHELD = {"pending": "not finished yet", "failed": "failed", "unreadable": "unreadable"}


def load_survey(db: Session, project_id: str) -> Survey:
    project, observations = get_project(db, project_id), _observations(db, project_id)
    people = select(Photo.event_id).filter_by(project_id=project_id, status="person")
    with_people = set(db.scalars(people)) - {None}
    query = select(
        *(Photo.overruled_content, Photo.id, Photo.sha256, File.path, Photo.status),
        *(Photo.station, Photo.camera, Photo.taken, Photo.event_id, Photo.serial),
    ).where(Photo.project_id == project_id, Photo.present)
    # The first of a photo's files is read last, and so gives its path.
    photos: dict[int, Any] = {
        row.id: row for row in db.execute(query.join(File).order_by(File.id.desc()))
    }
    shots, withheld = [], Counter[str]()
    for photo_id, row in photos.items():
        fields: list[Any] = [*row[1:], tuple(observations.get(photo_id, ()))]
        shot = Shot(*fields)
        # A frame moments from a person may show a boot or a sleeve that the detector missed.
        doubtful = (
            shot.event in with_people and shot.status != "identified" and not row.overruled_content
        )
        if doubtful or shot.status not in CLEARED:
            withheld[_WITHHELD.get(shot.status, _PEOPLE)] += 1
        else:
            shots.append(shot)
    shots.sort(key=lambda shot: (shot.path, shot.sha256))
    species = profile(project.species).scientific_name
    return Survey(project_id, tag(project), species, deployments(db, project_id), shots, withheld)


def tag(project: Project) -> str:
    """Return what tells a project's codes from another's, once they are exported."""
    return digest(project.id, project.created.isoformat())[:6]


def _observations(db: Session, project_id: str) -> dict[int, list[Observation]]:
    live = select(Flank).filter_by(project_id=project_id).where(Flank.size > 0)
    flanks = list(db.scalars(live.options(joinedload(Flank.individual))))
    animals = _animals(flanks)
    known: dict[int | None, tuple[str, str, Animal | None]]
    known = {flank.id: (flank.code, flank.side, animals[flank.individual_id]) for flank in flanks}
    query = select(
        *(Sighting.photo_id, Sighting.id, Sighting.status, Sighting.flank_id, Sighting.given_name),
        *(Sighting.overruled_side, Sighting.seen_side),
        *(Sighting.x, Sighting.y, Sighting.width, Sighting.height),
    ).where(Sighting.project_id == project_id, Sighting.status != "retired")
    found = defaultdict(list)
    for photo, number, status, flank, name, told, seen, *box in db.execute(query.order_by("id")):
        code, side, animal = known.get(flank, ("", "unknown", None))
        side = told or (seen if side == "unknown" else side)
        confirmed = bool(animal and name == animal.name and not EXPORTED_CODE.fullmatch(name))
        found[photo].append(
            Observation(number, Box(*box), side, status != "other_species", animal, code, confirmed)
        )
    return found


def _animals(flanks: list[Flank]) -> dict[int, Animal]:
    sides = defaultdict(list)
    for flank in flanks:
        sides[flank.individual].append(flank.side)
    # Two animals under one name would be one to the tool that reads the export.
    uses = Counter(label for animal in sides for label in {animal.code, animal.name})
    return {
        animal.id: Animal(
            animal.code,
            tuple(sorted(own)),
            name=animal.name if uses[animal.name] == 1 else "",
            sex=word(animal.sex, "sex") or "",
            life_stage=(word(animal.age_class, "age_class") or "").replace("cub", "juvenile"),
        )
        for animal, own in sides.items()
    }
