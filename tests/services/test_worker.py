"""The queue, the worker loop and the reconciler, on real servers with a stand-in stage."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import select

from pardus.catalogue.projects import create_project
from pardus.catalogue.tables import Photo, Project
from pardus.errors import PardusError
from pardus.pipeline import intake, jobs
from pardus.v1.jobs_pb2 import Job
from pardus_services.gateway.reconciler import Reconciler
from pardus_services.runtime.backends import Backends
from pardus_services.runtime.settings import Settings
from pardus_services.runtime.worker import Worker
from tests.services.samples import sample
from tests.stack import eventually

pytestmark = pytest.mark.stack


class StandIn(Worker):
    """Finds each photo empty, after calling `before` with its name."""

    stage = "segmentation"

    def __init__(self, backends, before=lambda name: None, batch_size=1):
        super().__init__(backends)
        self.before, self.batch_size, self.batches = before, batch_size, []

    def work(self, batch):
        photos = [jobs.load(self.workspace, job.photo) for job in batch]
        self.batches.append([photo.files[0].path for photo in photos])
        for name in self.batches[-1]:
            self.before(name)
        for photo in photos:
            jobs.commit(self.workspace, photo, self.finish)

    def finish(self, db, photo):
        photo.content, photo.segmented_with = "empty", "stand-in"


@contextmanager
def running(*workers):
    threads = [threading.Thread(target=worker.run) for worker in workers]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        workers[0].backends.stopping.set()
        for thread in threads:
            thread.join()
        workers[0].backends.stopping.clear()


def add(backends, *names, live=False):
    """Record photos, and leave it to the reconciler to queue them."""
    with backends.workspace.writing("p") as db:
        create_project(db, "p")
    for name in names:
        intake.upload(backends.workspace, "p", name, name.encode(), live=live)
    Reconciler(backends).refill()


def outcomes(backends):
    """Each photo's status or failure, or None while there are jobs in the queue."""
    if any(backends.queue.lag("segmentation", lane) for lane in ("live", "bulk")):
        return None
    with backends.workspace.reading() as db:
        return {p.files[0].path: p.failure or p.status for p in db.scalars(select(Photo))}


def test_a_job_is_queued_once_until_it_is_acknowledged(backends):
    queue, job = backends.queue, Job(stage="clustering", project="p")
    assert [queue.publish(job), queue.publish(job)] == [True, False]
    delivery = queue.take("clustering", "live")
    assert not queue.publish(job) and queue.take("clustering", "live") is None
    backends.set_up(1)
    assert queue.lag("clustering", "live") == 1
    queue.acknowledge(delivery)
    assert eventually(lambda: queue.publish(job))


def test_workers_that_race_for_a_job_all_get_an_answer_and_one_gets_the_job(backends):
    queue = backends.queue
    with ThreadPoolExecutor(4) as pool:
        for photo in range(1, 151):
            queue.publish(Job(stage="features", project="p", photo=photo))
            (won,) = filter(None, pool.map(queue.take, ["features"] * 4, ["bulk"] * 4))
            assert (won.job.photo, won.attempt) == (photo, 1)
            queue.acknowledge(won)


def test_live_photos_go_ahead_of_a_backfill_which_goes_in_batches(backends):
    add(backends, "a", "b", "c", "d")
    add(backends, "feed", live=True)
    with running(worker := StandIn(backends, batch_size=3)):
        assert set(eventually(lambda: outcomes(backends)).values()) == {"empty"}
    assert worker.batches == [["feed"], ["a", "b", "c"], ["d"]]


def test_segmentation_shares_a_batch_among_its_threads_and_fails_only_a_lost_photo(backends):
    from pardus_services.segmentation.service import Service

    add(backends, "lost", "text")
    backends.store.delete(jobs.load(backends.workspace, 1).original_key)
    intake.upload(backends.workspace, "p", "blank", sample(None, 0)[0], detections=[])
    add(backends)
    backends.settings.threads = 3
    with running(worker := Service(backends)):
        found = eventually(lambda: outcomes(backends))
    assert worker.batch_size == 3 and found.pop("lost").startswith("segmentation failed")
    assert found == {"text": "unreadable", "blank": "empty"}


def test_a_slow_job_keeps_its_lease(backends):
    add(backends, "slow")
    workers = [StandIn(backends, lambda _: time.sleep(3)) for _ in range(2)]
    with running(*workers):
        eventually(lambda: outcomes(backends))
    assert workers[0].batches + workers[1].batches == [["slow"]]


def test_a_worker_that_is_told_to_stop_finishes_its_job_and_takes_no_other(backends):
    add(backends, "a", "b")
    worker = StandIn(backends, lambda _: backends.stopping.set())
    worker.run()
    assert worker.batches == [["a"]]
    eventually(lambda: backends.queue.lag("segmentation", "bulk") == 1)
    assert backends.queue.take("segmentation", "bulk").attempt == 1


def test_a_fault_fails_only_its_photo_until_a_retry_and_an_outage_fails_none(backends):
    faults = {
        "broken": [ValueError("odd")] * 9,
        "refused": [PardusError("no model")] * 9,
        "outage": [ConnectionError()] * 4,
    }

    def before(name):
        if faults.get(name):
            raise faults[name].pop()

    add(backends, "broken", "fine", "refused", "outage")
    with running(StandIn(backends, before, batch_size=4)):
        assert eventually(lambda: outcomes(backends)) == {
            "broken": "segmentation failed: ValueError: odd",
            "refused": "segmentation failed: no model",
            "fine": "empty",
            "outage": "empty",
        }
        add(backends)
        assert backends.queue.lag("segmentation", "bulk") == 0
        faults.clear()
        with backends.workspace.writing("p") as db:
            jobs.retry(db, "p")
        Reconciler(backends).changed("p")
        assert set(eventually(lambda: outcomes(backends)).values()) == {"empty"}


def test_a_job_that_kills_or_hangs_its_worker_is_a_dead_letter_and_takes_no_other(
    backends, private
):
    add(backends, "a", "poison", "b")
    for how, code in (("crash", -9), ("hang", 1)):
        command = [sys.executable, "-m", "tests.services.test_worker", how]
        env = os.environ | private | {"PARDUS_JOB_SECONDS": "3"}
        root = Path(__file__).parents[2]
        assert subprocess.run(command, env=env, cwd=root, timeout=300).returncode == code
    with running(worker := StandIn(backends, batch_size=3)):
        found = eventually(lambda: outcomes(backends))
    assert "crashed or hung" in found.pop("poison")
    assert found == {"a": "empty", "b": "empty"} and ["poison"] not in worker.batches


def test_clustering_that_fails_is_a_dead_letter_for_its_project(backends):
    class Broken(Worker):
        stage = "clustering"

        def work(self, batch):
            raise PardusError("too many sightings")

    add(backends)
    backends.queue.publish(Job(stage="clustering", project="p"))
    with running(Broken(backends)):
        eventually(lambda: backends.queue.lag("clustering", "live") == 0)
    with backends.workspace.reading() as db:
        assert db.get(Project, "p").failure == "clustering failed: too many sightings"


def test_the_reconciler_queues_no_more_than_a_lane_may_hold(backends):
    backends.settings.max_backlog = 2
    add(backends, "a", "b", "c")
    add(backends)
    assert backends.queue.lag("segmentation", "bulk") == 2


if __name__ == "__main__":

    def poisoned(name):
        if name == "poison":
            os.kill(os.getpid(), 9) if sys.argv[1] == "crash" else threading.Event().wait()

    StandIn(Backends(Settings.read()), poisoned, batch_size=3).run()
