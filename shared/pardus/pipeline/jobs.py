"""What the per-photo stages share: claim, compute with no lock held, then commit if still current.

A job may run twice, at once, or after its photo is deleted. Only one result is ever committed.
"""

import hashlib
from collections.abc import Callable

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload, selectinload

from pardus.catalogue.statuses import settle, summarise
from pardus.catalogue.tables import DONE, Photo
from pardus.pipeline.workspace import Workspace


def digest(*parts: object) -> str:
    """A short name for settings or content, safe in a blob key."""
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part if isinstance(part, bytes) else repr(part).encode())
    return hasher.hexdigest()[:16]


def load(workspace: Workspace, photo_id: int) -> Photo | None:
    """Read a photo with its project, files and sightings, for use outside a session."""
    parts = joinedload(Photo.project), selectinload(Photo.files), joinedload(Photo.sightings)
    with workspace.reading() as db:
        return db.get(Photo, photo_id, options=parts)


def owed(photo: Photo | None) -> str:
    """Name the stage to run next. A photo that has failed or is gone is owed none."""
    return DONE if photo is None or photo.failure is not None else photo.stage


def commit(workspace: Workspace, claimed: Photo, apply: Callable[[Session, Photo], None]) -> str:
    """Apply a result unless the photo has changed since it was loaded. Return what is owed."""
    with workspace.writing(claimed.project_id) as db:
        photo = db.get(Photo, claimed.id)
        if photo is None:
            sweep(workspace, db, claimed)
        elif photo.revision == claimed.revision:
            apply(db, photo)
            db.flush()
            photo.failure = None
            settle(photo)
        return owed(photo)


def sweep(workspace: Workspace, db: Session, deleted: Photo) -> None:
    """Remove a deleted photo's blobs, unless it has been sent again since."""
    again = select(Photo.id).filter_by(project_id=deleted.project_id, sha256=deleted.sha256)
    if db.scalar(again) is None:
        for key in list(workspace.blobs.keys(deleted.key)):
            workspace.blobs.delete(key)


def fail(workspace: Workspace, photo_id: int, stage: str, message: str) -> None:
    """Give up on a stage until `retry`, unless another attempt has got past it."""
    if claimed := load(workspace, photo_id):
        with workspace.writing(claimed.project_id) as db:
            photo = db.get(Photo, photo_id)
            if photo is not None and photo.stage == stage:
                photo.failure = f"{stage} failed: {message}"[:500]
                summarise(photo)


def retry(db: Session, project_id: str, photo_id: int | None = None) -> list[Photo]:
    """Make one failed photo, or all, owed again."""
    query = select(Photo).filter_by(project_id=project_id, status="failed")
    photos = list(db.scalars(query if photo_id is None else query.filter_by(id=photo_id)))
    for photo in photos:
        photo.failure = None
        settle(photo)
    return photos


def waiting(db: Session, project_id: str, stage: str) -> list[int]:
    """List the photos that are owed a stage, oldest first."""
    query = select(Photo.id).filter_by(stage=stage, project_id=project_id, failure=None)
    return list(db.scalars(query.order_by(Photo.id)))
