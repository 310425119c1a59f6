"""A feed that goes on while every process is killed. `make chaos` runs the long form."""

import hashlib
import os
import shutil
import signal
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import islice

import pytest
from sqlalchemy import select

from pardus.catalogue.tables import Change, Photo
from pardus.pipeline import jobs
from pardus_services.runtime.queue import CONSUMERS, STAGES
from tests.services.samples import sample
from tests.stack import eventually

pytestmark = pytest.mark.stack

PHOTOS = int(os.environ.get("PARDUS_CHAOS_PHOTOS", 45))
IS_LONG = PHOTOS >= 500


def coat_of(number):
    """Every fifth photo has a cat, and each cat is seen about five times."""
    return None if number % 5 else number // 5 % max(PHOTOS // 25, 2)


def frame(number):
    if (coat := coat_of(number)) is not None:
        return sample(coat, number)
    return sample(None, 0)[0] + str(number).encode(), []


def kill_at_work(stack, stage, replicas):
    """Kill a stage's workers as soon as it has a job, or after a while without."""
    queue, deadline = stack.backends.queue, time.monotonic() + 10
    lanes = [lane for name, lane in CONSUMERS if name == stage]
    while time.monotonic() < deadline and not any(queue.lag(stage, lane) for lane in lanes):
        time.sleep(0.005)
    for replica in replicas:
        stack.kill(f"{stage}-{replica}")


def wipe_queue(stack, uploads):
    """Lose NATS's disk while it holds the only jobs of photos that have been acknowledged."""
    wait(uploads)
    assert sum(stack.backends.queue.lag("segmentation", lane) for lane in ("live", "bulk")) > 0
    os.kill(stack.pid("nats"), signal.SIGSTOP)
    shutil.rmtree(stack.folder / "nats" / "jetstream")
    stack.kill("nats")


def faults(stack):
    servers = "nats", "minio", "postgres"
    kills = [partial(kill_at_work, stack, s, (1, 2) if IS_LONG else (1,)) for s in STAGES]
    kills += [partial(stack.kill, name) for name in ("gateway", *servers)]
    stops = [partial(stack.kill, n, signal.SIGINT) for n in ("gateway", *servers)]
    return [*kills, *stops, *kills[::-1]] if IS_LONG else kills


def test_no_acknowledged_photo_is_lost_doubled_or_stuck(stack):
    client, project, plan = stack.client, stack.project(), faults(stack)
    frames = [frame(number) for number in range(PHOTOS)]

    def send(number):
        data, boxes = frames[number]
        for _ in range(1 if number % 7 else 2):
            name = client.upload(
                project, f"{number}.jpg", data, detections=boxes, live=number % 3 == 0
            )
        return name

    uploads = []
    with ThreadPoolExecutor(3) as pool:

        def feed(step):
            numbers = range(len(uploads), PHOTOS * (step + 1) // (len(plan) + 1))
            uploads.extend(pool.submit(send, number) for number in numbers)

        send(0)
        changes = client.changes(project)
        heard = [next(changes)]
        for step, fault in enumerate(plan):
            feed(step)
            wait(uploads[-1:] if step < len(STAGES) else [], timeout=0.2)
            fault()
            wait(uploads)
            eventually(lambda: not stack.backends.faults())
        stack.wait_until_serving()
        stack.settle(project)
        with stack.paused("segmentation-1", "segmentation-2"):
            feed(len(plan))
            wipe_queue(stack, uploads)
    acknowledged = [upload.result() for upload in uploads]
    stack.wait_until_serving()
    status = stack.settle(project)

    assert (status.failures, status.duplicates) == (0, 0)
    photos = list(client.photos(project))
    assert sorted(photo.name for photo in photos) == sorted(acknowledged)
    coats = defaultdict(set)
    for photo in photos:
        (path,) = photo.paths
        coat = coat_of(int(path.removesuffix(".jpg")))
        assert (photo.status, len(photo.sightings)) == (
            ("empty", 0) if coat is None else ("identified", 1)
        )
        for name in photo.sightings:
            coats[client.sighting(name).flank].add(coat)
    assert all(len(found) == 1 for found in coats.values())
    assert sum(flank.sighting_count for flank in client.flanks(project)) == len(frames[::5])

    workspace = stack.backends.workspace
    with workspace.reading() as db:
        photo_ids = db.scalars(select(Photo.id).filter_by(project_id=project)).all()
        recorded = db.scalars(select(Change.id).filter_by(project_id=project)).all()
    for photo in (jobs.load(workspace, photo_id) for photo_id in photo_ids):
        assert hashlib.sha256(workspace.original(photo)).hexdigest() == photo.sha256
        assert all(sighting.times_indexed == 1 for sighting in photo.sightings)
    heard += islice(changes, len(recorded) - 1)
    assert [int(change.resume_token) for change in heard] == sorted(recorded)
    eventually(lambda: not any(stack.backends.queue.lag(*consumer) for consumer in CONSUMERS))

    lines = [line for service in stack.services for line in stack.log(service)]
    again = Counter(line["service"] for line in lines if line.get("attempt", 1) > 1)
    print(f"\n{len(photos)} photos, {len(plan) + 1} faults, {status.flanks} flanks")
    print(f"jobs that came back: {dict(again)}")
