"""Taking photos in: one at a time into the store, or a whole folder where it lies."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pardus.catalogue.database import chunks
from pardus.catalogue.projects import get_project
from pardus.catalogue.statuses import settle
from pardus.catalogue.tables import KEPT, File, Photo, now
from pardus.errors import PardusError, UnreadablePhoto
from pardus.photos.files import MAX_BYTES, TOO_LARGE, Listing, read_photo
from pardus.photos.metadata import Metadata, read_metadata
from pardus.pipeline.outside import checked_boxes, tell
from pardus.pipeline.placing import checked, place_photo
from pardus.pipeline.workspace import Workspace, located

MAX_PATH = 1024


@dataclass(frozen=True)
class Arrival:
    """What the catalogue needs to know of a file. `problem` says why it was not read."""

    path: str
    sha256: str
    metadata: Metadata = field(default_factory=Metadata)
    problem: str | None = None
    location: str | None = None
    stamp: str = ""
    stated: Mapping[str, str] = field(default_factory=dict)  # from `placing.checked`


def upload(
    workspace: Workspace,
    project_id: str,
    path: str,
    data: bytes,
    *,
    live: bool = False,
    detections: Sequence[Any] | None = None,
    stated: Mapping[str, str | None] | None = None,
) -> Photo:
    """Store a photo, then record it. The same bytes under the same path change nothing.

    `detections` stand in for our detector's. A `stated` station, camera or taken outranks what
    the photo and its path say.
    """
    boxes, told = None if detections is None else checked_boxes(detections), checked(stated or {})
    if len(data) > MAX_BYTES:
        raise PardusError(TOO_LARGE)
    if not 0 < len(path) <= MAX_PATH or "\0" in path:
        raise PardusError(f"a photo's path must have 1 to {MAX_PATH} characters, and no NUL")
    arrival = Arrival(path, hashlib.sha256(data).hexdigest(), read_metadata(data), stated=told)
    with workspace.reading() as db:
        get_project(db, project_id)
    workspace.blobs.put(Photo(project_id=project_id, sha256=arrival.sha256).original_key, data)
    with workspace.writing(project_id) as db:
        photo = register(db, project_id, arrival)
        photo.live = photo.live or live
        if photo.pixels != KEPT:
            photo.pixels, photo.received, photo.segmented_with = KEPT, now(), None
            settle(photo)
        if boxes is not None:
            tell(photo, boxes)
    if photo.original_key not in workspace.blobs.keys(photo.key):
        _store_again(workspace, photo, data)
    return photo


def _store_again(workspace: Workspace, recorded: Photo, data: bytes) -> None:
    """Put back bytes that a deletion, or retention, took before their row was committed."""
    with workspace.writing(recorded.project_id) as db:
        photo = db.get(Photo, recorded.id)
        if photo is not None and photo.pixels == KEPT:
            workspace.blobs.put(photo.original_key, data)
            photo.failure = None  # A worker may have looked for them meanwhile.
            settle(photo)


def register(db: Session, project_id: str, arrival: Arrival) -> Photo:
    """Record a file, and its photo if the content is new."""
    photo = db.scalar(select(Photo).filter_by(project_id=project_id, sha256=arrival.sha256))
    if photo is None:
        photo = Photo(
            project_id=project_id,
            sha256=arrival.sha256,
            clock=arrival.metadata.taken,
            serial=arrival.metadata.serial,
            burst_position=arrival.metadata.burst_position,
            content="unreadable" if arrival.problem else None,
            reason=arrival.problem or "",
            present=False,
            pixels=KEPT,
            revision=0,
        )
        db.add(photo)
    names = {(file.path, file.location): file for file in photo.files}
    file = names.get((arrival.path, arrival.location))
    if file is None:
        file = File(path=arrival.path, location=arrival.location)
        photo.files.append(file)
    file.stamp = arrival.stamp
    if arrival.stated:
        photo.stated = {**(photo.stated or {}), **arrival.stated}
    if not photo.present:
        photo.present = True
        settle(photo)
    place_photo(db, photo)
    db.flush()
    return photo


def follow_folder(
    workspace: Workspace, project_id: str, listing: Listing, progress: Callable[[int], None]
) -> int:
    """Make the catalogue agree with a folder, reading only new and changed files.

    Photos that have left the folder leave the result, but keep their work and decisions for
    when they return. Photos from other folders stay. Returns how many left.
    """
    with workspace.reading() as db:
        query = select(File.location, File.path, File.stamp).join(Photo)
        known = set(map(tuple, db.execute(query.filter_by(project_id=project_id))))
    current: dict[str, tuple[str, str | None]] = {}
    for paths in chunks(listing.photos, 100):
        arrivals = []
        for path in paths:
            uri, name, stamp = path.as_uri(), listing.name(path), _stamp(path)
            if (uri, name, stamp) not in known:
                arrivals.append(_read(path, name, stamp))
                stamp = arrivals[-1].stamp
            current[uri] = name, stamp
        with workspace.writing(project_id) as db:
            for arrival in arrivals:
                register(db, project_id, arrival)
        progress(len(current))
    with workspace.writing(project_id) as db:
        return _forget_files(db, project_id, listing.root, current)


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _read(path: Path, name: str, stamp: str) -> Arrival:
    uri = path.as_uri()
    try:
        data = read_photo(path)
    except UnreadablePhoto as error:
        # With no content to go by, it is known by its place, and tried again on the next run.
        stand_in = hashlib.sha256(f"{uri} {error}".encode()).hexdigest()
        return Arrival(name, stand_in, problem=str(error), location=uri, stamp=str(error))
    return Arrival(name, hashlib.sha256(data).hexdigest(), read_metadata(data), None, uri, stamp)


def _forget_files(
    db: Session, project_id: str, root: Path, current: dict[str, tuple[str, str | None]]
) -> int:
    query = select(File.id, File.photo_id, File.location, File.path, File.stamp).join(Photo)
    files = db.execute(query.filter_by(project_id=project_id)).all()
    here = {(f.photo_id, f.path) for f in files if current.get(f.location) == (f.path, f.stamp)}
    inside = root.as_uri().rstrip("/") + "/"
    left = 0
    for file_id, photo_id, location, path, stamp in files:
        if location is None or current.get(location) == (path, stamp):
            continue
        changed = location in current
        removed = location.startswith(inside) and not located(location).exists()
        moved = (photo_id, path) in here
        if changed or removed or moved:
            file = db.get_one(File, file_id)
            photo = file.photo
            db.delete(file)
            db.flush()
            db.expire(photo, ["files"])
            if photo.files:
                place_photo(db, photo)
            else:
                left += photo.content != "unreadable"
                photo.present = False
                settle(photo)
    return left
