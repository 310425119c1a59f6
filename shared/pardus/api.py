"""The main job, from Python."""

from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from pardus.catalogue import queries
from pardus.catalogue.projects import configure, create_project
from pardus.catalogue.queries import Counts, Row
from pardus.errors import PardusError
from pardus.exchange.sightings import sightings_csv
from pardus.photos.files import Listing, list_photos
from pardus.pipeline import intake, jobs, upkeep
from pardus.pipeline.local import Progress, Runner
from pardus.pipeline.segmentation import fingerprint
from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace
from pardus.report.page import render_report
from pardus.storage.folder import write_whole


@dataclass(frozen=True)
class Result:
    folder: Path
    counts: Counts
    rows: list[Row]  # the lines of sightings.csv
    skipped: list[str]  # files that are not photos
    removed: int  # photos of an earlier run that have left the folder


def identify(
    photos: Path | str,
    out: Path | str,
    *,
    species: str | None = None,
    method: str | None = None,
    segmenter: str | None = None,
    model: Path | str | None = None,
    seed: int | None = None,
    progress: Progress = lambda *_: None,
) -> Result:
    """Identify the animals in a folder of photos, and write the result to the folder `out`.

    Only work that `out` lacks is done. A setting that is not given stays as in the last run;
    at first they are "leopard", "graph", "default" and 0. Raises PardusError on bad input.
    """
    listing, out = list_photos(Path(photos)), Path(out)
    if out.resolve() == listing.root.resolve():
        raise PardusError("--out must be a folder of its own, not the folder of photos")
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / ".lock").acquire(blocking=False)
    except Timeout:
        raise PardusError(f"another `pardus identify` is writing to {out}") from None
    with lock:
        workspace = Workspace.local(out, create=True)
        try:
            with workspace.writing(LOCAL_PROJECT) as db:
                project = create_project(db, LOCAL_PROJECT)
                configure(
                    db, project, species=species, method=method, segmenter=segmenter, seed=seed
                )
                if segmenter or model:
                    project.model = str(Path(model).resolve()) if model else None
                runner = Runner(workspace)
                observer = runner.observer(project)
                upkeep.reprocess(db, project.id, fingerprint(observer, project.species))
                jobs.retry(db, project.id)
            removed = _read(workspace, listing, progress)
            runner.run(LOCAL_PROJECT, progress)
            skipped = [listing.name(path) for path in listing.skipped]
            return Result(out, *write_outputs(runner, out, skipped), skipped, removed)
        finally:
            workspace.engine.dispose()


def write_outputs(runner: Runner, out: Path, skipped: list[str]) -> tuple[Counts, list[Row]]:
    """Write sightings.csv and report.html from a result's store."""
    with runner.workspace.reading() as db:
        counts, rows = queries.counts(db, LOCAL_PROJECT), queries.rows(db, LOCAL_PROJECT)
    write_whole(out / "sightings.csv", sightings_csv(rows))
    write_whole(out / "report.html", render_report(runner.matcher, LOCAL_PROJECT, skipped).encode())
    return counts, rows


def _read(workspace: Workspace, listing: Listing, progress: Progress) -> int:
    total = len(listing.photos)
    return intake.follow_folder(
        workspace, LOCAL_PROJECT, listing, lambda done: progress("reading", done, total)
    )
