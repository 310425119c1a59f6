"""The one worker loop: take jobs, store the result, publish what follows, acknowledge."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import ClassVar

from pardus.catalogue.projects import get_project
from pardus.errors import NotFound, PardusError, UnreadablePhoto
from pardus.pipeline import jobs as photo_jobs
from pardus.storage.base import MissingBlob
from pardus.v1.jobs_pb2 import Answer, Job
from pardus_services.runtime import metrics, owed, queries
from pardus_services.runtime.backends import OUTAGES, Backends, first_line
from pardus_services.runtime.logs import log
from pardus_services.runtime.queue import CONSUMERS, Delivery, lane_of

OUTAGES_A_JOB = 5  # beyond this, what looks like an outage is taken to be the job's own fault
BRIEFEST_NAP, LONGEST_NAP = 0.02, 1.0


class Worker(ABC):
    """A stage's service. One batch runs at a time, so that a crash can be blamed on its job."""

    stage: ClassVar[str]

    def __init__(self, backends: Backends) -> None:
        self.backends, self.settings = backends, backends.settings
        self.workspace, self.queue = backends.workspace, backends.queue
        self.batch_size = 1
        self._lanes = [lane for stage, lane in CONSUMERS if stage == self.stage]
        for outcome in ("done", "retried", "dead"):
            metrics.jobs.labels(self.stage, outcome)

    @abstractmethod
    def work(self, jobs: Sequence[Job]) -> None:
        """Do the jobs. Doing one twice, even at once, must be harmless."""

    def ask(self, job: Job) -> None:
        """Do this stage's part of a query."""
        raise PardusError(f"{self.stage} has no part in queries")

    def run(self) -> None:
        stopping, bell = self.backends.stopping, threading.Event()
        listening, nap = False, BRIEFEST_NAP
        while self.backends.wait_until_healthy():
            try:
                if not listening:
                    self.queue.on_wake(self.stage, bell.set)
                    listening = True
                while not stopping.is_set():
                    bell.clear()
                    busy = self._handle(self._take()) or bell.wait(nap)
                    nap = BRIEFEST_NAP if busy else min(nap * 4, LONGEST_NAP)
            except OUTAGES as error:
                log.warning("waiting out an outage", error=first_line(error))

    def _take(self) -> list[Delivery]:
        """Take a batch from the first lane with work, ending it at a job that must run alone."""
        taken: list[Delivery] = []
        for lane in self._lanes:
            while len(taken) < self.batch_size and (delivery := self.queue.take(self.stage, lane)):
                taken.append(delivery)
                if _runs_alone(delivery):
                    break
            if taken:
                break
        return taken

    def _handle(self, deliveries: list[Delivery]) -> bool:
        if not deliveries:
            return False
        for delivery in deliveries:
            metrics.wait_seconds.labels(self.stage, lane_of(delivery.job)).observe(delivery.waited)
        with self.queue.holding(deliveries):
            if together := [delivery for delivery in deliveries if not _runs_alone(delivery)]:
                self._attempt(together)
            if _runs_alone(last := deliveries[-1]):
                self._attempt([last])
        return True

    def _attempt(self, batch: list[Delivery]) -> None:
        if batch[0].attempt > self.settings.max_attempts:
            return self._give_up(batch[0], "it crashed or hung its worker on every attempt")
        started = time.monotonic()
        try:
            self._work_through_outages([delivery.job for delivery in batch])
        except Exception as error:
            if len(batch) == 1:
                return self._failed(batch[0], error)
            for delivery in batch:
                self._attempt([delivery])
        else:
            seconds = (time.monotonic() - started) / len(batch)
            for delivery in batch:
                metrics.stage_seconds.labels(self.stage).observe(seconds)
                self._note(delivery, "done", seconds=round(seconds, 3))
                self._hand_on(delivery)

    def _work_through_outages(self, jobs: list[Job]) -> None:
        """Keep the jobs while a server is away, so that an outage uses up no attempts."""
        for remaining in reversed(range(OUTAGES_A_JOB)):
            try:
                with _deadline(self.settings.job_seconds):
                    return self._query(jobs[0]) if jobs[0].query.id else self.work(jobs)
            except OUTAGES as error:
                log.warning("job held in an outage", error=first_line(error))
                if not (remaining and self.backends.wait_until_healthy()):
                    raise

    def _query(self, job: Job) -> None:
        try:
            self.ask(job)
        except UnreadablePhoto as error:
            queries.answer(self.backends, job, Answer(refusal=str(error)))
        except MissingBlob:
            if not queries.is_abandoned(self.backends, job):
                raise

    def _hand_on(self, delivery: Delivery) -> None:
        job = delivery.job
        if not job.query.id:
            for following in self._owed_after(job):
                if following.stage != job.stage:
                    self.queue.publish(following)
        self.queue.acknowledge(delivery)
        # Until now this job's own subject refused anyone who asked for it to be done again.
        for again in [] if job.query.id else self._owed_after(job):
            if again.stage == job.stage and again.revision != job.revision:
                for pause in (0.01, 0.05, 0.2):  # A cluster frees the subject a moment later.
                    if self.queue.publish(again):
                        break
                    time.sleep(pause)

    def _owed_after(self, job: Job) -> list[Job]:
        with self.workspace.reading() as db:
            return owed.after(db, job)

    def _failed(self, delivery: Delivery, error: Exception) -> None:
        if self.backends.stopping.is_set() and isinstance(error, OUTAGES):
            return
        is_last = delivery.attempt >= self.settings.max_attempts
        if isinstance(error, PardusError):  # Trying again would change nothing.
            self._give_up(delivery, str(error))
        elif is_last or delivery.job.query.id:
            self._give_up(delivery, f"{type(error).__name__}: {first_line(error)}", error)
        else:
            self._note(delivery, "retried", exc_info=error)
            self.queue.put_back(delivery, delay=min(2 ** (delivery.attempt - 1), 60))

    def _give_up(self, delivery: Delivery, why: str, error: Exception | None = None) -> None:
        """Record the dead letter in the catalogue, and only then let the job go."""
        job = delivery.job
        if job.query.id:
            queries.answer(self.backends, job, Answer(failure=f"{self.stage} failed: {why}"))
        elif job.photo:
            photo_jobs.fail(self.workspace, job.photo, self.stage, why)
        else:
            with self.workspace.writing(job.project) as db, suppress(NotFound):
                get_project(db, job.project).failure = f"{self.stage} failed: {why}"[:500]
        self._note(delivery, "dead", reason=why, exc_info=error)
        self._hand_on(delivery)

    def _note(self, delivery: Delivery, outcome: str, **details: object) -> None:
        job = delivery.job
        metrics.jobs.labels(self.stage, outcome).inc()
        about = {"project": job.project, "photo": job.sha256, "query": job.query.id}
        write = {"done": log.info, "retried": log.warning, "dead": log.error}[outcome]
        known = {name: value for name, value in about.items() if value}
        write(f"job {outcome}", attempt=delivery.attempt, **known, **details)


def _runs_alone(delivery: Delivery) -> bool:
    """A job that has come back may be what killed a worker, and must take no other with it."""
    return delivery.attempt > 1 or bool(delivery.job.query.id)


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """End the process if the work outlasts this: nothing else stops compiled code that hangs."""

    def give_up() -> None:
        log.error("a job has hung; exiting", seconds=seconds)
        os._exit(1)

    timer = threading.Timer(seconds, give_up)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
