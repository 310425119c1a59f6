"""Dropping the pixels of old empty and people frames. Their rows stay, so the counts add up."""

from datetime import timedelta

from sqlalchemy import Select, select
from sqlalchemy.orm import selectinload

from pardus.catalogue.statuses import settle
from pardus.catalogue.tables import (
    DONE,
    DROPPED,
    DROPPING,
    KEPT,
    Action,
    Edit,
    Photo,
    Project,
    Sighting,
    now,
)
from pardus.pipeline.features import forget_matches
from pardus.pipeline.workspace import Workspace

BATCH = 100  # photos in one hold of the project's lock


def expired(project_id: str, days: int) -> Select[Photo]:
    """Select the frames that arrived, and that a person last corrected, over `days` days ago."""
    limit = now() - timedelta(days=days)
    corrected = select(Edit.photo_id).join(Action).where(Edit.photo_id.is_not(None))
    corrected = corrected.where((Action.made > limit) | (Action.undone > limit))
    return (
        select(Photo)
        .filter_by(project_id=project_id, pixels=KEPT, stage=DONE)
        .where(Photo.status.in_(("empty", "person")), Photo.received < limit)
        .where(Photo.id.not_in(corrected), ~Photo.sightings.any(Sighting.dirty))
    )


def enforce(workspace: Workspace, project_id: str | None = None) -> int:
    """Apply one project's rule, or every project's. Return how many photos lost their pixels."""
    with workspace.reading() as db:
        projects = [project_id] if project_id else db.scalars(select(Project.id)).all()
    count = 0
    for name in projects:
        while erased := _mark(workspace, name) and _erase(workspace, name):
            count += erased
    return count


def _mark(workspace: Workspace, project_id: str) -> bool:
    """Commit that pixels are going before any goes, so that a crash leaves nothing to trip on."""
    with workspace.writing(project_id) as db:
        if days := db.get_one(Project, project_id).retention_days:
            query = expired(project_id, days).options(selectinload(Photo.sightings))
            for photo in db.scalars(query.limit(BATCH)).all():
                photo.pixels = DROPPING
                for sighting in photo.sightings:
                    forget_matches(db, sighting)
                    sighting.key = None
                settle(photo)
        return db.scalar(_going(project_id)) is not None


def _erase(workspace: Workspace, project_id: str) -> int:
    with workspace.writing(project_id) as db:
        photos = db.scalars(_going(project_id)).all()
        for photo in photos:
            for key in list(workspace.blobs.keys(photo.key)):
                workspace.blobs.delete(key)
            photo.pixels = DROPPED
        return len(photos)


def _going(project_id: str) -> Select[Photo]:
    return select(Photo).filter_by(project_id=project_id, pixels=DROPPING).limit(BATCH)
