"""Keeping the queue in step with the catalogue, so that losing the queue loses no work."""

from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import ColumnElement, select

from pardus.catalogue.tables import Photo, Project
from pardus.v1.jobs_pb2 import Job
from pardus_services.runtime import metrics, owed
from pardus_services.runtime.backends import OUTAGES, Backends
from pardus_services.runtime.owed import CLUSTERING, PHOTO_STAGES
from pardus_services.runtime.queue import CONSUMERS, QueueUnavailable

HANDFUL = 20  # A change that owes no more photos than this has a person waiting for it.


class Reconciler:
    """Every gateway runs one. They need no leader, since publishing twice changes nothing."""

    def __init__(self, backends: Backends) -> None:
        self._backends, self._queue = backends, backends.queue
        self._workspace = backends.workspace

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
            waiting, _ = owed.tally(db, *conditions)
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
