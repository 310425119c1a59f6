"""The main job, from Python."""

from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from pardus.catalogue.projects import configure, create_project
from pardus.catalogue.queries import Counts, Row
from pardus.catalogue.tables import File, Project
from pardus.errors import PardusError
from pardus.exchange.deployments import read_deployments
from pardus.exchange.labels import unpack
from pardus.exchange.megadetector import read_detections
from pardus.exchange.sources import read_source
from pardus.exchange.tables import quoted
from pardus.photos.files import Listing, list_photos
from pardus.pipeline import imports, intake, jobs, placing, upkeep
from pardus.pipeline.local import Progress, Runner
from pardus.pipeline.outside import tell_boxes
from pardus.pipeline.segmentation import fingerprint
from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace
from pardus.results import changing, write_outputs
from pardus.review import questions


@dataclass(frozen=True)
class Result:
    folder: Path
    counts: Counts
    rows: list[Row]  # the lines of sightings.csv
    skipped: list[str]  # files that are not photos
    removed: int  # photos of an earlier run that have left the folder
    notes: list[str]  # what the deployments table or MegaDetector's file does not cover
    found: int  # photos in the folder that was given
    doubtful: int  # questions that `pardus review` would ask


def identify(
    photos: Path | str,
    out: Path | str,
    *,
    species: str | None = None,
    method: str | None = None,
    segmenter: str | None = None,
    model: Path | str | None = None,
    seed: int | None = None,
    deployments: Path | str | None = None,
    megadetector: Path | str | None = None,
    progress: Progress = lambda *_: None,
) -> Result:
    """Identify the animals in a folder of photos, and write the result to the folder `out`.

    Only work that `out` lacks is done. A setting that is not given stays as in the last run;
    at first they are "leopard", "graph", "default" and 0. Raises PardusError on bad input,
    and OSError where a table or `out` cannot be opened.
    """
    listing, out = list_photos(Path(photos)), Path(out)
    if out.resolve() == listing.root.resolve():
        raise PardusError("--out must be a folder of its own, not the folder of photos")
    table, unused = read_deployments(Path(deployments)) if deployments else ([], [])
    names = [listing.name(path) for path in listing.photos]
    boxes = read_detections(Path(megadetector), names) if megadetector else None
    with changing(out, create=True) as runner:
        workspace = runner.workspace
        with workspace.writing(LOCAL_PROJECT) as db:
            project = create_project(db, LOCAL_PROJECT)
            configure(db, project, species=species, method=method, segmenter=segmenter, seed=seed)
            if segmenter or model:
                project.model = str(Path(model).resolve()) if model else None
            _renew(db, runner, project)
            if table and table != placing.deployments(db, project.id).rows:
                placing.store_deployments(db, project.id, table)
                placing.place_all(db, project.id)
        removed = _read(workspace, listing, progress)
        with workspace.writing(LOCAL_PROJECT) as db:
            notes = placing.table_notes(db, LOCAL_PROJECT) + unused
            if boxes is not None:
                tell_boxes(db, LOCAL_PROJECT, listing, boxes)
                notes.append(f"Photos with MegaDetector's boxes: {len(boxes)} of {len(names)}.")
        runner.run(LOCAL_PROJECT, progress)
        skipped = [listing.name(path) for path in listing.skipped]
        outputs = write_outputs(runner, out, skipped)
        return Result(out, *outputs, skipped, removed, notes, len(names), _doubtful(workspace))


def bring_in(
    source: Path | str,
    out: Path | str,
    *,
    photos: Path | str | None = None,
    species: str | None = None,
    progress: Progress = lambda *_: None,
) -> Result:
    """Import a Camtrap DP package or a catalogue of named animals into the result folder `out`."""
    found, out = read_source(Path(source), Path(photos) if photos else None), Path(out)
    with changing(out, create=True) as runner:
        workspace = runner.workspace
        with workspace.writing(LOCAL_PROJECT) as db:
            project = create_project(db, LOCAL_PROJECT)
            configure(db, project, species=species)
            _renew(db, runner, project)
            known = dict(db.execute(select(File.location, File.path)).all())
        # A file that is here under another root keeps the path that its station was read from.
        name = found.photos.name
        new = [p for p in found.photos.photos if known.get(p.as_uri(), name(p)) == name(p)]
        removed = _read(workspace, replace(found.photos, photos=new), progress)
        notes = found.notes + imports.apply_labels(workspace, LOCAL_PROJECT, *unpack(found.pack()))
        runner.run(LOCAL_PROJECT, progress)
        with workspace.reading() as db:
            if doubtful := imports.unattached(db, LOCAL_PROJECT):
                notes.append(f"Names that fit no one animal, in: {quoted(doubtful)}.")
        outputs, count = write_outputs(runner, out), len(found.photos.photos)
        return Result(out, *outputs, [], removed, notes, count, _doubtful(workspace))


def _doubtful(workspace: Workspace) -> int:
    with workspace.reading() as db:
        return questions.waiting(db, LOCAL_PROJECT)


def _renew(db: Session, runner: Runner, project: Project) -> None:
    """Make owed again what other models did, and what failed."""
    upkeep.reprocess(db, project.id, fingerprint(runner.observer(project), project.species))
    jobs.retry(db, project.id)


def _read(workspace: Workspace, listing: Listing, progress: Progress) -> int:
    total = len(listing.photos)
    return intake.follow_folder(
        workspace, LOCAL_PROJECT, listing, lambda done: progress("reading", done, total)
    )
