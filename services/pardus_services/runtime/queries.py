"""Carrying "who is this?" through the queues: photo and result in blobs, the word on a subject."""

import math
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from queue import Empty, SimpleQueue

import grpc

from pardus.catalogue.projects import get_project
from pardus.errors import UnreadablePhoto
from pardus.photos.decoding import open_photo
from pardus.v1.common_pb2 import Scene
from pardus.v1.jobs_pb2 import Answer, Job, Query
from pardus_services.runtime.backends import OUTAGES, Backends
from pardus_services.runtime.guard import Refusal

FOLDER = "_queries/"  # No project's ID starts with an underscore.
PATIENCE = 600  # seconds, enough for a GPU node to start


def photo_key(job: Job) -> str:
    return f"{FOLDER}{job.query.id}/photo"


def scene_key(job: Job) -> str:
    return f"{FOLDER}{job.query.id}/scene"


def result_key(job: Job) -> str:
    """Apart from the scene, which a repeated segmentation would write again with no candidates."""
    return f"{FOLDER}{job.query.id}/result"


def ask(
    backends: Backends, project_id: str, data: bytes, limit: int, wanted: Callable[[], bool]
) -> Scene:
    """Queue a query and wait for its answer, for as long as it is `wanted`."""
    open_photo(data)
    with backends.workspace.reading() as db:
        get_project(db, project_id)
    query = Query(id=f"{int(time.time())}-{secrets.token_hex(12)}", limit=limit)
    job = Job(stage="segmentation", project=project_id, live=True, query=query)
    try:
        with backends.queue.awaiting(query.id) as answers:
            backends.store.put(photo_key(job), data)
            reply = _await(backends, job, answers, wanted)
        if reply.refusal:
            raise UnreadablePhoto(reply.refusal)
        if reply.failure:
            raise Refusal(grpc.StatusCode.INTERNAL, reply.failure)
        return Scene.FromString(backends.store.get(result_key(job)))
    finally:
        with suppress(*OUTAGES):
            for key in (photo_key, scene_key, result_key):
                backends.store.delete(key(job))


def _await(
    backends: Backends, job: Job, answers: SimpleQueue[bytes], wanted: Callable[[], bool]
) -> Answer:
    """Publish the job again now and then: the catalogue has no record of it to reconcile from."""
    for second in takewhile(lambda _: wanted(), range(PATIENCE)):
        if second % math.ceil(backends.settings.lease_seconds) == 0:
            backends.queue.publish(job)
        with suppress(Empty):
            return Answer.FromString(answers.get(timeout=1))
        if backends.stopping.is_set():
            raise Refusal(grpc.StatusCode.UNAVAILABLE, "the server is stopping; ask again")
    raise Refusal(grpc.StatusCode.DEADLINE_EXCEEDED, "no worker has answered; are they running?")


def answer(backends: Backends, job: Job, reply: Answer) -> None:
    backends.queue.answer(job.query.id, reply.SerializeToString())


def finish(backends: Backends, job: Job, scene: Scene) -> None:
    backends.store.put(result_key(job), scene.SerializeToString())
    answer(backends, job, Answer())


def is_abandoned(backends: Backends, job: Job) -> bool:
    return photo_key(job) not in backends.store.keys(f"{FOLDER}{job.query.id}/")


def sweep(backends: Backends) -> None:
    """Remove what a gateway that was killed, or a worker that was late, left behind."""
    for key in list(backends.store.keys(FOLDER)):
        if int(key.removeprefix(FOLDER).partition("-")[0]) < time.time() - PATIENCE:
            backends.store.delete(key)
