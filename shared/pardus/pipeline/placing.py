"""When and where each photo was taken, and which event it is part of."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session, selectinload

from pardus.catalogue.database import chunks
from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import ACTIVE, Photo, Sighting
from pardus.errors import PardusError
from pardus.exchange.deployments import read_deployments
from pardus.exchange.tables import clean, quoted
from pardus.photos.events import EVENT_GAP, split_events
from pardus.photos.metadata import read_path
from pardus.pipeline.workspace import Workspace
from pardus.survey.deployments import Deployment, Deployments, Place

MAX_NAME = 200


def set_deployments(
    workspace: Workspace, project_id: str, data: bytes, *, name: str = "the deployments table"
) -> list[str]:
    """Replace the table and place every photo again. Returns lines for the user."""
    rows = read_deployments(data, name=name)
    with workspace.writing(project_id) as db:
        store_deployments(db, project_id, rows)
        return place_all(db, project_id)


def deployments(db: Session, project_id: str) -> Deployments:
    return _loaded(get_project(db, project_id).deployments or "[]")


def store_deployments(db: Session, project_id: str, rows: Sequence[Deployment]) -> None:
    def encode(value: datetime | timedelta) -> object:
        return value.isoformat() if isinstance(value, datetime) else value.total_seconds()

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
    was = photo.event_id
    if not _move(photo, locate(photo, deployments(db, photo.project_id))):
        return
    photo.event_id = None
    db.flush()
    if was is not None:  # The event that it leaves may fall in two.
        _regroup(db, db.scalars(select(Photo).filter_by(event_id=was)).all())
        _mark(db, Photo.id == photo.id)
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
    table = deployments(db, project_id)
    query = select(Photo).filter_by(project_id=project_id, present=True)
    photos = db.scalars(query.options(selectinload(Photo.files))).all()
    places = [locate(photo, table) for photo in photos]
    moved = sum(_move(photo, place) for photo, place in zip(photos, places, strict=True))
    gone = update(Photo).filter_by(project_id=project_id, present=False)
    db.execute(gone.values(station=None, camera=None, taken=None, event_id=None))
    _regroup(db, photos)
    _mark(db, Photo.project_id == project_id)  # Positions bear on links, too.
    done = f"Deployments: {len(table.rows)}, at {len(table.stations)} stations."
    return [f"{done} Photos given a new place or time: {moved}.", *misfits(table, photos, places)]


def locate(photo: Photo, table: Deployments) -> Place:
    """What a caller or an import states comes first, then the EXIF, then the path."""
    stated = photo.stated or {}
    paths = [file.path for file in photo.files]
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


def misfits(table: Deployments, photos: Sequence[Photo], places: Sequence[Place]) -> list[str]:
    """Name the photos that the table does not explain, and its corrections that did nothing."""
    problems: dict[str, Counter[str]] = defaultdict(Counter)
    for photo, place in zip(photos, places, strict=True):
        rows = table.stations.get(place.station or "")
        if photo.content == "unreadable":
            continue
        if not rows:
            problem = "at a station that is not in the table"
        elif place.taken is None:
            problem = "that two clock offsets fit" if photo.clock else "with no time"
        elif any(row.end for row in rows) and not table.worked_at(place.station, place.taken):
            problem = "outside their station's dates or in an outage"
        else:
            continue
        problems[problem][place.station or "no station"] += 1
    lines = [f"Photos {why}: {at.total()} ({quoted(at)})." for why, at in sorted(problems.items())]
    used = {place.deployment for place in places}
    idle = [
        f"{r.name} {r.camera or ''}".strip() for r in table.rows if r.clock_offset and r not in used
    ]
    if idle and photos:
        lines.append(f"Clock offsets that correct no photo: {quoted(idle)}.")
    return lines


def table_notes(db: Session, project_id: str) -> list[str]:
    """Return `misfits` for a project as it stands."""
    table = deployments(db, project_id)
    query = select(Photo).filter_by(project_id=project_id, present=True)
    photos = db.scalars(query.options(selectinload(Photo.files))).all() if table.rows else []
    return misfits(table, photos, [locate(photo, table) for photo in photos])


def _move(photo: Photo, place: Place) -> bool:
    before = photo.station, photo.camera, photo.taken
    photo.station, photo.camera, photo.taken = place.station, place.camera, place.taken
    return before != (place.station, place.camera, place.taken)


def _regroup(db: Session, photos: Iterable[Photo]) -> None:
    """Split photos, which must be whole events, into events. Each takes its lowest photo ID."""
    by_id = {photo.id: photo for photo in photos}
    stations = defaultdict(list)
    for photo in by_id.values():
        if photo.taken is None:
            photo.event_id = None
        else:
            stations[photo.station or (photo.camera,)].append((photo.taken, photo.id))
    changed = []
    for event in (event for timed in stations.values() for event in split_events(timed)):
        first = min(event)
        if any(by_id[photo_id].event_id != first for photo_id in event):
            changed.append(first)
            for photo_id in event:
                by_id[photo_id].event_id = first
    for chunk in chunks(changed):
        _mark(db, Photo.event_id.in_(chunk))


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
