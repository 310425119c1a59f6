"""Reprocessing a project, and deleting a photo."""

from sqlalchemy import or_, select
from sqlalchemy.orm import Session, selectinload

from pardus.catalogue.statuses import settle
from pardus.catalogue.tables import KEPT, Photo, Sighting
from pardus.errors import NotFound
from pardus.pipeline import jobs, segments
from pardus.pipeline.clustering import recluster
from pardus.pipeline.features import forget_matches
from pardus.pipeline.scoring import SCORER
from pardus.pipeline.segments import DESCRIBER
from pardus.pipeline.workspace import Workspace

OUTDATED = or_(Sighting.described_with != DESCRIBER, Sighting.scored_with != SCORER)


def reprocess(db: Session, project_id: str, segmented_with: str | None = None) -> list[Photo]:
    """Make work owed again wherever other models or settings did it. Return those photos.

    `segmented_with` is the present `segmentation.fingerprint`. Without it every photo is
    segmented again, and the later stages repeat only where a chip or mask comes out differently.
    """
    photos = select(Photo).filter_by(project_id=project_id, pixels=KEPT)
    photos = photos.options(selectinload(Photo.sightings))
    resegment = Photo.segmented_with != segmented_with
    found = list(db.scalars(photos.where(or_(resegment, Photo.sightings.any(OUTDATED)))))
    for photo in found:
        if photo.segmented_with != segmented_with:
            photo.segmented_with = None
        _outdate(db, photo)
    return found


def renew(workspace: Workspace) -> int:
    """Make owed again what another release described or scored, since no new photo can match it.

    Nothing is segmented again. Returns the number of photos.
    """
    with workspace.reading() as db:
        project_ids = db.scalars(select(Sighting.project_id).where(OUTDATED).distinct()).all()
    photos = (
        select(Photo).where(Photo.sightings.any(OUTDATED)).options(selectinload(Photo.sightings))
    )
    count = 0
    for project_id in project_ids:
        with workspace.writing(project_id) as db:
            for photo in db.scalars(photos.filter_by(project_id=project_id)).all():
                _outdate(db, photo)
                count += 1
    return count


def _outdate(db: Session, photo: Photo) -> None:
    for sighting in photo.sightings:
        if sighting.described_with not in (None, DESCRIBER):
            sighting.described_with = sighting.scored_with = None
        elif sighting.scored_with not in (None, SCORER):
            forget_matches(db, sighting)
            sighting.scored_with = None
    settle(photo)


def delete_photo(workspace: Workspace, project_id: str, photo_id: int) -> None:
    """Remove a photo with its chips, masks, descriptors, index entries, pairs and decisions."""
    with workspace.writing(project_id) as db:
        photo = db.get(Photo, photo_id)
        if photo is None or photo.project_id != project_id:
            raise NotFound(f"there is no photo {photo_id}")
        photo.present = False
        settle(photo)
        recluster(workspace, db, project_id)
        for sighting in photo.sightings:
            forget_matches(db, sighting)
        db.delete(photo)
    with workspace.writing(project_id) as db:
        jobs.sweep(workspace, db, photo)
    segments.purge(workspace, project_id)
