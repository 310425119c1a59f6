"""Reading from the catalogue which jobs are owed. It, not the queue, is the truth."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Select, and_, func, select
from sqlalchemy.orm import Session

from pardus.catalogue.tables import FEATURES, SCORING, SEGMENTATION, Photo, Project, now
from pardus.pipeline.clustering import owed_clustering
from pardus.v1.jobs_pb2 import Job

PHOTO_STAGES = (SEGMENTATION, FEATURES, SCORING)
CLUSTERING = "clustering"
# After this a feed's photo counts as bulk, so that reprocessing cannot crowd the live lane.
FRESH = timedelta(hours=1)


def is_live() -> ColumnElement[bool]:
    return and_(Photo.live, Photo.received > now() - FRESH)


def unfinished() -> Select[str, str, bool, int, str, int]:
    """Select, for each photo that is owed a stage, what its job holds."""
    columns = Photo.stage, Photo.project_id, is_live(), Photo.id, Photo.sha256, Photo.revision
    return select(*columns).where(Photo.stage.in_(PHOTO_STAGES), Photo.failure.is_(None))


def photo_jobs(db: Session, *conditions: ColumnElement[bool], limit: int = 1) -> list[Job]:
    """List the oldest jobs owed to photos that meet the conditions."""
    rows = db.execute(unfinished().where(*conditions).order_by(Photo.id).limit(limit))
    return [
        Job(stage=stage, project=project, live=live, photo=photo, sha256=sha256, revision=revision)
        for stage, project, live, photo, sha256, revision in rows
    ]


def clustering_jobs(db: Session, project_id: str) -> list[Job]:
    """List the project's one clustering job, if it is owed."""
    owed = owed_clustering(project_id).subquery()
    revision = db.scalar(select(func.sum(owed.c.id)))
    if revision is None or db.get_one(Project, project_id).failure is not None:
        return []
    return [Job(stage=CLUSTERING, project=project_id, revision=int(revision))]


def after(db: Session, job: Job) -> list[Job]:
    """List what is owed now that a job has run.

    A backfill is not reclustered for each photo, but after its last and by the reconciler.
    """
    if job.stage == CLUSTERING:
        return clustering_jobs(db, job.project)
    if following := photo_jobs(db, Photo.id == job.photo):
        following[0].live |= job.live
        return following
    if job.live or not db.scalar(unfinished().where(Photo.project_id == job.project).limit(1)):
        return clustering_jobs(db, job.project)
    return []


def tally(db: Session, *conditions: ColumnElement[bool]) -> tuple[dict[str, int], dict[str, int]]:
    """Count, by stage, the photos that are waiting and those that have failed."""
    query = select(Photo.stage, func.count(), func.count(Photo.failure)).group_by(Photo.stage)
    rows = db.execute(query.where(Photo.stage.in_(PHOTO_STAGES), *conditions)).all()
    return {stage: n - failed for stage, n, failed in rows}, {stage: n for stage, _, n in rows}
