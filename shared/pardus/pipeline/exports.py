"""A project in the formats that other tools read."""

import io
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from pardus.catalogue import queries
from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import Decision, Flank, Photo, Sighting
from pardus.errors import NotFound, PardusError, UnreadablePhoto
from pardus.exchange.camtrap_dp import write_camtrap_dp
from pardus.exchange.labels import word
from pardus.exchange.options import FORMATS, ExportOptions
from pardus.exchange.scr import write_oscr, write_secr
from pardus.exchange.sightings import sightings_csv
from pardus.exchange.wildbook import write_wildbook
from pardus.photos.decoding import decode, encode_jpeg
from pardus.pipeline import jobs
from pardus.pipeline.linking import impossible_travel
from pardus.pipeline.placing import deployments
from pardus.pipeline.workspace import Workspace
from pardus.survey.deployments import SHARED_DIGITS
from pardus.survey.histories import capture_history
from pardus.survey.records import Animal, File, Observation, Shot, Survey
from pardus.triage.species import profile

HISTORIES = {"secr": write_secr, "oscr": write_oscr}
SHARED = {"camtrap-dp": write_camtrap_dp, "wildbook": write_wildbook}
_OF_SPECIES = ("identified", "unidentifiable")
# The statuses of photos that are known to show no person.
_CLEARED = (*_OF_SPECIES, "other_species", "empty", "vehicle")


@dataclass(frozen=True)
class Export:
    """`files` can be gone through once; photos are read only then. `notes` is for the user."""

    filename: str
    files: Iterator[File]
    notes: list[str]

    def chunks(self) -> Iterator[bytes]:
        """Yield the export as one file: a zip, unless it is a single table."""
        if not self.filename.endswith(".zip"):
            yield from (data for _, data in self.files)
            return
        pipe = _Pipe()
        with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, data in self.files:
                archive.writestr(name, data)
                yield pipe.drain()
        yield pipe.drain()


def reveals_positions(format: str, options: ExportOptions) -> bool:
    return format in HISTORIES or (format in SHARED and options.exact_coordinates)


def export(workspace: Workspace, project_id: str, format: str, options: ExportOptions) -> Export:
    """Make an export of the project as it stands. All refusals come before its first file."""
    if format not in FORMATS:
        raise PardusError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    with workspace.reading() as db:
        get_project(db, project_id)
        if format == "sightings":
            table = "sightings.csv", sightings_csv(queries.rows(db, project_id))
            return Export(table[0], iter([table]), [])
        survey, journeys = load_survey(db, project_id), impossible_travel(db, project_id)
    lost = []

    def copy(shot: Shot) -> bytes | None:
        photo = jobs.load(workspace, shot.id)
        try:
            if photo and photo.status in _CLEARED:
                return encode_jpeg(decode(workspace.original(photo)).pixels, quality=95)
        except (NotFound, UnreadablePhoto):
            pass
        lost.append(f"The file of {shot.path!r} is gone, so it is not included.")
        return None

    if format in HISTORIES:
        history, (positions, projection) = (
            capture_history(survey, options),
            survey.deployments.positions,
        )
        files = HISTORIES[format](history, positions)
        notes = [
            *history.notes,
            f"Positions are exact, in metres ({projection}): do not share them.",
        ]
    else:
        files, notes = SHARED[format](survey, options, copy)
        if not options.exact_coordinates:
            notes.append(f"Coordinates are rounded to {10**-SHARED_DIGITS} degrees.")
    if survey.withheld:
        notes.append(f"Left out {survey.withheld} photos that show a person, or may.")
    if journeys:
        notes.append(
            f"Journeys too fast to be real: {len(journeys)}. Check those matches and clocks."
        )

    def last() -> Iterator[File]:
        yield "NOTES.txt", "".join(f"{line}\n" for line in notes + lost).encode()

    return Export(f"{project_id}-{format}.zip", chain(files, last()), notes)


def load_survey(db: Session, project_id: str) -> Survey:
    animals = _animals(db, project_id)
    people = select(Photo.event_id).filter_by(project_id=project_id, status="person")
    with_people = set(db.scalars(people)) - {None}
    photos = select(Photo).filter_by(project_id=project_id, present=True)
    parts = selectinload(Photo.files), selectinload(Photo.sightings).joinedload(Sighting.flank)
    shots, withheld = [], 0
    for photo in db.scalars(photos.options(*parts).execution_options(yield_per=1000)):
        # A frame moments from a person may show a boot or a sleeve that the detector missed.
        doubtful = photo.event_id in with_people and photo.status not in _OF_SPECIES
        if doubtful or photo.status not in _CLEARED:
            withheld += 1
            continue
        observations = tuple(
            Observation(
                s.id,
                s.box,
                s.side,
                is_target=s.status != "other_species",
                animal=animals.get(s.flank.individual_id) if s.flank else None,
                flank=s.flank.code if s.flank else "",
                confirmed=bool(s.flank and s.given_name == s.flank.individual.name),
            )
            for s in photo.sightings
            if s.status != "retired"
        )
        where = photo.station, photo.camera, photo.taken, photo.event_id, photo.serial
        path = photo.files[0].path
        shots.append(Shot(photo.id, photo.sha256, path, photo.status, *where, observations))
    species = profile(get_project(db, project_id).species).scientific_name
    shots.sort(key=lambda shot: (shot.path, shot.sha256))
    return Survey(project_id, species, deployments(db, project_id), shots, withheld)


def _animals(db: Session, project_id: str) -> dict[int, Animal]:
    query = select(Flank).filter_by(project_id=project_id).where(Flank.size > 0)
    sides = defaultdict(list)
    for flank in db.scalars(query.options(selectinload(Flank.individual))):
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


class _Pipe(io.RawIOBase):
    """A file that cannot seek, so that zipfile writes straight through."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._parts.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        data, self._parts = b"".join(self._parts), []
        return data
