"""When and where each photo was taken, and which event it is part of."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from pardus.catalogue.database import chunks
from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import ACTIVE, File, Photo, Sighting
from pardus.errors import PardusError
from pardus.exchange.deployments import read_deployments
from pardus.exchange.tables import clean, quoted
from pardus.photos.events import EVENT_GAP, split_events
from pardus.photos.metadata import read_path
from pardus.pipeline.workspace import Workspace
from pardus.survey.deployments import STRAY, Deployment, Deployments, Place
from pardus.words import plural

MAX_NAME = 200


class _Record(NamedTuple):
    """The columns of a Photo that placing needs, which load several times faster."""

    id: int
    stated: dict[str, Any] | None
    clock: datetime | None
    serial: str | None
    content: str | None
    station: str | None
    camera: str | None
    taken: datetime | None
    event_id: int | None


def set_deployments(
    workspace: Workspace, project_id: str, data: bytes, *, name: str = "the deployments table"
) -> list[str]:
    """Replace the table and place every photo again. Returns lines for the user."""
    rows, notes = read_deployments(data, name=name)
    with workspace.writing(project_id) as db:
        store_deployments(db, project_id, rows)
        return place_all(db, project_id) + notes


def deployments(db: Session, project_id: str) -> Deployments:
    return _loaded(get_project(db, project_id).deployments or "[]")


def store_deployments(db: Session, project_id: str, rows: Sequence[Deployment]) -> None:
    def encode(value: datetime | timedelta) -> object:
        return value.isoformat() if isinstance(value, datetime) else value.total_seconds()

    def geography(table: Deployments) -> object:
        return table.positions, {(row.name, row.utc_offset) for row in table.rows}

    if geography(deployments(db, project_id)) != geography(Deployments(rows)):
        _mark(db, Photo.project_id == project_id)  # Any link may now be too far to travel.
    get_project(db, project_id).deployments = json.dumps(list(map(asdict, rows)), default=encode)


def checked(stated: Mapping[str, str | None]) -> dict[str, str]:
    """Return the station, camera and time that a caller states, or refuse them."""
    given = {key: clean(stated.get(key) or "") for key in ("station", "camera", "taken")}
    if any(len(text) > MAX_NAME for text in given.values()):
        raise PardusError(f"a station or camera may have at most {MAX_NAME} characters")
    try:
        if given["taken"] and not 1900 <= datetime.fromisoformat(given["taken"]).year < 2200:
            raise ValueError
    except ValueError:
        raise PardusError(f"{given['taken']!r} is not a time such as 2024-01-31T18:30:00") from None
    return {key: text for key, text in given.items() if text}


def place_photo(db: Session, photo: Photo) -> None:
    """Set a photo's station, camera, time and event, when it arrives or is described anew."""
    db.flush()
    table, was = deployments(db, photo.project_id), photo.event_id
    place = _locate(photo, [file.path for file in photo.files], table)
    if _where(place) == _where(photo):
        return
    (photo.station, photo.camera, photo.taken), photo.event_id = _where(place), None
    if was is not None:  # The event that it leaves may fall in two.
        _mark(db, (Photo.event_id == was) | (Photo.id == photo.id))
        left = _records(db, Photo.event_id == was)
        _store(db, [(record, record) for record, _ in left])
    if photo.taken is None:
        return
    near = select(Photo.event_id).filter_by(project_id=photo.project_id, station=photo.station)
    near = near.where(Photo.taken.between(photo.taken - EVENT_GAP, photo.taken + EVENT_GAP))
    if photo.station is None:
        near = near.filter_by(camera=photo.camera)
    events = {event for event in db.scalars(near.distinct()) if event is not None}
    photo.event_id = min(events | {photo.id})
    if joined := events - {photo.event_id}:
        db.execute(update(Photo).where(Photo.event_id.in_(joined)).values(event_id=photo.event_id))
        _mark(db, Photo.event_id == photo.event_id)


def place_all(db: Session, project_id: str) -> list[str]:
    """Place every photo by the present table, and say what does not fit it."""
    gone = update(Photo).filter_by(project_id=project_id, present=False)
    db.execute(gone.values(station=None, camera=None, taken=None, event_id=None))
    table = deployments(db, project_id)
    placed = _placed(db, project_id, table)
    _store(db, placed)
    moved = sum(_where(photo) != _where(place) for photo, place in placed)
    done = f"Deployments: {len(table.rows)}, at {plural(len(table.stations), 'station')}."
    return [f"{done} Photos given a new place or time: {moved}.", *_misfits(table, placed)]


def table_notes(db: Session, project_id: str) -> list[str]:
    """Name the photos that the table does not explain, and its corrections that did nothing."""
    table = deployments(db, project_id)
    return _misfits(table, _placed(db, project_id, table)) if table.rows else []


def _records(db: Session, which: ColumnElement[bool]) -> list[tuple[_Record, list[str]]]:
    """Return photos with their paths."""
    query = select(File.path, *(getattr(Photo, column) for column in _Record._fields))
    found: dict[int, tuple[_Record, list[str]]] = {}
    for path, *columns in db.execute(query.join(File.photo).where(which).order_by(File.id)):
        found.setdefault(columns[0], (_Record(*columns), []))[1].append(path)
    return list(found.values())


def _placed(db: Session, project_id: str, table: Deployments) -> list[tuple[_Record, Place]]:
    photos = _records(db, (Photo.project_id == project_id) & Photo.present)
    return [(photo, _locate(photo, paths, table)) for photo, paths in photos]


def _locate(photo: Photo | _Record, paths: Sequence[str], table: Deployments) -> Place:
    """What a caller or an import states comes first, then the EXIF, then the path."""
    stated = photo.stated or {}
    by_place = [path for path in paths if path not in stated.get("filed_by_animal", ())]
    origin = read_path(by_place[0] if by_place else paths[0].rpartition("/")[2])
    station = stated.get("station", origin.station)
    camera = stated.get("camera", origin.camera if station == origin.station else None)
    clock = photo.clock or origin.taken
    if "taken" in stated:
        clock = datetime.fromisoformat(stated["taken"])
        row = table.place(station, camera, clock.replace(tzinfo=None), photo.serial).deployment
        if clock.tzinfo and row and row.utc_offset is not None:
            clock = clock.astimezone(timezone(row.utc_offset))
    return table.place(station, camera, clock and clock.replace(tzinfo=None), photo.serial)


def _misfits(table: Deployments, placed: Sequence[tuple[_Record, Place]]) -> list[str]:
    problems: dict[str, Counter[str]] = defaultdict(Counter)
    for photo, place in placed:
        rows = table.stations.get(place.station or "")
        is_portrait = not place.station and "animals" in (photo.stated or {})  # of a catalogue
        if photo.content == "unreadable" or is_portrait:
            continue
        if not rows:
            problem = "at a station that is not in the table"
        elif place.taken is None:
            problem = "that two clock offsets fit" if photo.clock else "with no time"
        elif not table.worked_at(place.station, place.taken):
            problem = "outside their station's dates or in an outage"
        else:
            continue
        problems[problem][place.station or "no station"] += 1
    lines = [f"Photos {why}: {at.total()} ({quoted(at)})." for why, at in sorted(problems.items())]
    if table.strays:
        far = f"over {STRAY // 1000} km from any other, as when a sign is lost"
        lines.append(f"Stations {far}: {quoted(table.strays)}.")
    silent = {row.name for row in table.rows if row.end} - {place.station for _, place in placed}
    if silent and placed:
        lines.append(f"Stations with no photo, whose nights count as effort: {quoted(silent)}.")
    used = {place.deployment for _, place in placed}
    idle = [
        f"{r.name} {r.camera or ''}".strip() for r in table.rows if r.clock_offset and r not in used
    ]
    if idle and placed:
        lines.append(f"Clock offsets that correct no photo: {quoted(idle)}.")
    return lines


def _where(it: Photo | _Record | Place) -> tuple[str | None, str | None, datetime | None]:
    return it.station, it.camera, it.taken


def _store(db: Session, placed: Sequence[tuple[_Record, Place | _Record]]) -> None:
    """Move photos, which must be whole events, and make owed the events that this changes."""
    events = _events((photo.id, place) for photo, place in placed)
    changes, stirred = [], set()
    for photo, place in placed:
        event = events.get(photo.id)
        if (*_where(place), event) != (*_where(photo), photo.event_id):
            columns = dict(zip(("station", "camera", "taken"), _where(place), strict=True))
            changes.append({"id": photo.id, "event_id": event, **columns})
            stirred |= {("was", photo.event_id or -photo.id), ("is", event or -photo.id)}
    if changes:
        db.execute(update(Photo), changes)
    affected = (
        photo.id
        for photo, _ in placed
        if ("was", photo.event_id or -photo.id) in stirred
        or ("is", events.get(photo.id)) in stirred
    )
    for chunk in chunks(affected):
        _mark(db, Photo.id.in_(chunk))


def _events(places: Iterable[tuple[int, Place | _Record]]) -> dict[int, int]:
    """Map each timed photo to its event, which is named by its lowest photo ID."""
    stations = defaultdict(list)
    for photo_id, place in places:
        if place.taken:
            stations[place.station or (place.camera,)].append((place.taken, photo_id))
    events: dict[int, int] = {}
    for event in (event for timed in stations.values() for event in split_events(timed)):
        events |= dict.fromkeys(event, min(event))
    return events


def _mark(db: Session, photos: ColumnElement[bool]) -> None:
    """Make clustering owed for these photos' sightings."""
    theirs = Sighting.photo_id.in_(select(Photo.id).where(photos))
    db.execute(update(Sighting).where(theirs, Sighting.status.in_(ACTIVE)).values(dirty=True))


@lru_cache(maxsize=16)
def _loaded(stored: str) -> Deployments:
    def decode(row: dict[str, Any]) -> Deployment:
        for key in ("start", "end"):
            row[key] = row[key] and datetime.fromisoformat(row[key])
        for key in ("utc_offset", "clock_offset"):
            row[key] = None if row[key] is None else timedelta(seconds=row[key])
        row["outages"] = tuple(tuple(map(datetime.fromisoformat, o)) for o in row["outages"])
        return Deployment(**row)

    return Deployments(json.loads(stored, object_hook=decode))
