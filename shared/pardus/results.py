"""A result folder: changing it one process at a time, and writing the files that people read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pardus.catalogue import queries
from pardus.catalogue.queries import Counts, Row
from pardus.exchange.sightings import sightings_csv
from pardus.pipeline.local import Runner
from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace, need_result
from pardus.report.page import render_report
from pardus.storage.base import MissingBlob
from pardus.storage.folder import locked, write_whole

_SKIPPED = f"{LOCAL_PROJECT}/skipped.json"


@contextmanager
def changing(out: Path, *, create: bool = False) -> Iterator[Runner]:
    """Open a result folder that no other command is changing."""
    if create and not out.is_file():
        out.mkdir(parents=True, exist_ok=True)
    else:
        need_result(out)  # before leaving a lock in a wrong folder
    with locked(out):
        workspace = Workspace.local(out, create=create)
        try:
            yield Runner(workspace)
        finally:
            workspace.engine.dispose()


def write_outputs(
    runner: Runner, out: Path, skipped: list[str] | None = None
) -> tuple[Counts, list[Row]]:
    """Write sightings.csv and report.html. Without `skipped`, the last run's files are named."""
    if skipped is None:
        with suppress(MissingBlob):
            skipped = json.loads(runner.workspace.blobs.get(_SKIPPED))
    else:
        runner.workspace.blobs.put(_SKIPPED, json.dumps(skipped).encode())
    with runner.workspace.reading() as db:
        counts, rows = queries.counts(db, LOCAL_PROJECT), queries.rows(db, LOCAL_PROJECT)
    write_whole(out / "sightings.csv", sightings_csv(rows))
    report = render_report(runner.matcher, LOCAL_PROJECT, skipped or [])
    write_whole(out / "report.html", report.encode())
    return counts, rows
