"""Checking an installation's settings, stores, queue and workers."""

import secrets
import time
from collections.abc import Iterator
from contextlib import closing

from sqlalchemy import select

from pardus.catalogue.tables import Token
from pardus.errors import PardusError
from pardus.storage.base import MissingBlob
from pardus.words import plural
from pardus_services.operations.catalogue import examine_catalogue
from pardus_services.operations.findings import Finding, verdict
from pardus_services.runtime.backends import OUTAGES, Backends, first_line
from pardus_services.runtime.queue import CONSUMERS, STAGES
from pardus_services.runtime.settings import Settings

CONNECTING = 3  # seconds that NATS gets to answer
VARIABLES = {"database": "PARDUS_DATABASE_URL", "store": "PARDUS_S3_*", "queue": "PARDUS_NATS_*"}


def examine_servers(deep: bool) -> Iterator[Finding]:
    try:
        settings = Settings.read()
    except PardusError as error:
        yield Finding("FAULT", "settings", str(error))
        return
    with closing(Backends(settings)) as backends:
        try:
            yield from _examine(backends, deep)
        except OUTAGES as error:
            yield Finding("FAULT", "servers", f"one failed meanwhile: {first_line(error)}")


def _examine(backends: Backends, deep: bool) -> Iterator[Finding]:
    deadline = time.monotonic() + CONNECTING
    while "queue" in (faults := backends.faults()) and time.monotonic() < deadline:
        time.sleep(0.2)
    faults = {name: f"{fault} (check {VARIABLES[name]})" for name, fault in faults.items()}
    database = faults.get("database")
    store = faults.get("store") or _write_fault(backends)
    yield verdict("database", database, "its schema is current")
    yield verdict("store", store, f"the bucket {backends.store.bucket} can be written and read")
    yield verdict("queue", faults.get("queue"), "the stream and its consumers exist")
    if "queue" not in faults:
        yield from (_workers(backends, stage) for stage in STAGES)
    if not (database or store):
        with backends.workspace.reading() as db:
            if not db.scalar(select(Token.id).filter_by(revoked=False).limit(1)):
                yield Finding("FAULT", "tokens", "nobody can get in; run `pardus token create`")
        yield from examine_catalogue(backends.workspace, deep)


def _write_fault(backends: Backends) -> str | None:
    key = f"_doctor/{secrets.token_hex(8)}"
    try:
        backends.store.put(key, b"probe")
        backends.store.get(key)
        backends.store.delete(key)
    except (*OUTAGES, MissingBlob) as error:
        return f"cannot write, read back and delete a file: {first_line(error)}"
    return None


def _workers(backends: Backends, stage: str) -> Finding:
    jobs = sum(backends.queue.lag(*consumer) for consumer in CONSUMERS if consumer[0] == stage)
    if backends.queue.has_workers(stage):
        return Finding("ok", stage, f"running, with {plural(jobs, 'job')} queued")
    text = f"no worker is running, with {plural(jobs, 'job')} queued"
    if jobs:
        return Finding("FAULT", stage, f"{text}; see the log of `pardus serve {stage}`")
    return Finding("note", stage, f"{text}, which is right only if it scales to zero")
