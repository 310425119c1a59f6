"""Keeping the queue in step with the catalogue, so that losing the queue loses no work."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from pardus.catalogue.tables import Photo, Project
from pardus.operations import retention
from pardus.pipeline import upkeep
from pardus.pipeline.jobs import digest
from pardus.v1.jobs_pb2 import Job
from pardus_services.runtime import metrics, owed, queries
from pardus_services.runtime.backends import OUTAGES, Backends, first_line
from pardus_services.runtime.logs import log
from pardus_services.runtime.owed import CLUSTERING, PHOTO_STAGES
from pardus_services.runtime.queue import CONSUMERS, QueueUnavailable

HANDFUL = 20  # A change that owes no more photos than this has a person waiting for it.
UPKEEP_PAUSE = 3600  # seconds


class Reconciler:
    """Every gateway runs one. They need no leader, since publishing twice changes nothing."""

    def __init__(self, backends: Backends) -> None:
        self._backends, self._queue = backends, backends.queue
        self._workspace = backends.workspace
        self._newest_seen = 0

    def run(self) -> None:
        threading.Thread(target=self._keep_up, name="upkeep", daemon=True).start()
        while True:
            for step in (self._measure, self.refill, lambda: queries.sweep(self._backends)):
                try:
                    step()
                except OUTAGES as error:
                    log.warning("cannot reconcile", error=first_line(error))
                except Exception:
                    log.exception("cannot reconcile")
            if self._backends.stopping.wait(self._backends.settings.reconcile_seconds):
                return

    def _keep_up(self) -> None:
        chores = {"outdated work owed again": upkeep.renew, "pixels dropped": retention.enforce}
        while self._backends.wait_until_healthy():
            for event, chore in chores.items():
                try:
                    if count := chore(self._workspace):
                        log.info(event, photos=count)
                except Exception:
                    log.exception("upkeep failed", chore=chore.__name__)
            self._backends.stopping.wait(UPKEEP_PAUSE)

    def publish(self, jobs: Iterable[Job]) -> None:
        """Queue jobs that the catalogue already records. In an outage the next round will."""
        with suppress(QueueUnavailable):
            for job in jobs:
                self._queue.publish(job)

    def changed(self, project_id: str) -> None:
        """Queue whatever a change to a project has made owed."""
        with suppress(*OUTAGES):
            jobs = self._missing(Photo.project_id == project_id)
            for job in jobs:
                job.live |= len(jobs) <= HANDFUL
            with self._workspace.reading() as db:
                jobs += owed.clustering_jobs(db, project_id)
            self.publish(jobs)

    def refill(self) -> None:
        """Make the queue again if it has been lost, and publish what it lacks."""
        try:
            self._queue.check()
        except QueueUnavailable:
            self._queue.create()
        jobs = self._missing()
        self._queue.subjects(CLUSTERING, "live")  # for the clearing out that it does
        with self._workspace.reading() as db:
            for project_id in db.scalars(select(Project.id)).all():
                jobs += owed.clustering_jobs(db, project_id)
        for job in jobs:
            if self._queue.publish(job):
                metrics.republished.labels(job.stage).inc()
        for stage, lane in CONSUMERS:
            metrics.queued.labels(stage, lane).set(self._queue.lag(stage, lane))

    def _missing(self, *conditions: ColumnElement[bool]) -> list[Job]:
        """List the oldest owed jobs that are in neither lane, as many as a lane may hold."""
        with self._workspace.reading() as db:
            waiting, _ = tally(db, *conditions)
        missing = []
        for stage in PHOTO_STAGES:
            if waiting.get(stage):
                subjects = self._queue.subjects(stage, "live") | self._queue.subjects(stage, "bulk")
                queued = {subject.rpartition(".")[2] for subject in subjects}
                jobs = self._owed(Photo.stage == stage, *conditions)
                missing += [job for job in jobs if str(job.photo) not in queued]
        return missing

    def _owed(self, *conditions: ColumnElement[bool]) -> list[Job]:
        limit, lanes = self._backends.settings.max_backlog, (owed.is_live(), ~owed.is_live())
        with self._workspace.reading() as db:
            return [
                job for lane in lanes for job in owed.photo_jobs(db, lane, *conditions, limit=limit)
            ]

    def _measure(self) -> None:
        with self._workspace.reading() as db:
            projects = {project.id: project for project in db.scalars(select(Project))}
            waiting, failed = tally(db)
            waiting[CLUSTERING] = sum(len(owed.clustering_jobs(db, name)) for name in projects)
            failed[CLUSTERING] = sum(p.failure is not None for p in projects.values())
            for stage in (*PHOTO_STAGES, CLUSTERING):
                metrics.owed.labels(stage).set(waiting.get(stage, 0))
                metrics.dead.labels(stage).set(failed.get(stage, 0))
            newest = db.scalar(select(func.max(Photo.id))) or 0
            heard = db.execute(live_cameras().where(Photo.id > self._newest_seen))
            for project_id, station, camera, received in heard:
                label = camera_label(db.get_one(Project, project_id), station, camera)
                seconds = received.replace(tzinfo=UTC).timestamp()
                metrics.camera_heard.labels(project_id, label).set(seconds)
            self._newest_seen = newest


def tally(db: Session, *conditions: ColumnElement[bool]) -> tuple[dict[str, int], dict[str, int]]:
    """Count, by stage, the photos that are waiting and those that have failed."""
    query = select(Photo.stage, func.count(), func.count(Photo.failure)).group_by(Photo.stage)
    rows = db.execute(query.where(Photo.stage.in_(PHOTO_STAGES), *conditions)).all()
    return {stage: n - failed for stage, n, failed in rows}, {stage: n for stage, _, n in rows}


def live_cameras() -> Select[str, str | None, str | None, datetime]:
    """Select each camera that feeds a project, with the time of its last photo."""
    camera = Photo.project_id, Photo.station, Photo.camera
    return select(*camera, func.max(Photo.received)).where(Photo.live).group_by(*camera)


def camera_label(project: Project, station: str | None, camera: str | None) -> str:
    """Name a camera without its place. The project's moment of creation is the salt."""
    return digest(project.created, station, camera)[:8]
