"""Checking that a catalogue's work is done, by the present models, and that its files are there."""

from collections.abc import Iterator

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pardus.catalogue.tables import KEPT, Photo, Project, Segment, Sighting
from pardus.errors import NotFound
from pardus.operations.copying import blobs_of
from pardus.pipeline import jobs
from pardus.pipeline.upkeep import OUTDATED
from pardus.pipeline.workspace import Workspace
from pardus.words import plural
from pardus_services.operations.findings import Finding, verdict

SAMPLE = 20  # photos read in a quick look


def examine_catalogue(workspace: Workspace, deep: bool) -> Iterator[Finding]:
    is_local = workspace.engine.dialect.name == "sqlite"
    with workspace.reading() as db:
        for project in db.scalars(select(Project).order_by(Project.id)).all():
            yield from _work(db, project, is_local)
        yield _files(workspace, db, deep)


def _work(db: Session, project: Project, is_local: bool) -> Iterator[Finding]:
    def advice(command: str) -> str:
        return "run `pardus identify` again" if is_local else f"run `pardus {command} {project.id}`"

    subject = f"project {project.id}"
    statuses = select(Photo.status, func.count()).filter_by(project_id=project.id)
    counts = dict(db.execute(statuses.group_by(Photo.status)).all())
    faults = [project.failure] if project.failure else []
    if failed := counts.get("failed"):
        first = select(Photo.failure).filter_by(project_id=project.id, status="failed").limit(1)
        faults.append(f"{plural(failed, 'photo')} failed, one as {db.scalar(first)!r}")
    for fault in faults:
        yield Finding("FAULT", subject, f"{fault}; mend that, then {advice('retry --project')}")
    sightings = select(func.count(Sighting.id)).filter_by(project_id=project.id)
    if outdated := db.scalar(sightings.where(OUTDATED)):
        text = f"another release described {outdated} sightings, so new photos may miss them"
        yield Finding("FAULT", subject, f"{text}; {advice('reprocess --project')}")
    elif not faults:
        waiting = counts.get("pending", 0)
        photos = sum(counts.values()) - counts.get("absent", 0)
        text = f"{plural(photos, 'photo')}, {waiting} of them waiting"
        yield Finding("note" if waiting else "ok", subject, text)


def _files(workspace: Workspace, db: Session, deep: bool) -> Finding:
    """Originals that lie in the user's own folders are read; stored files are only listed."""
    photos = select(Photo.id).where(Photo.status.not_in(("absent", "unreadable")))
    photos = photos.filter_by(pixels=KEPT)
    if not deep:
        oldest, newest = (photos.order_by(order) for order in (Photo.id, Photo.id.desc()))
        ids = {*db.scalars(oldest.limit(SAMPLE // 2)), *db.scalars(newest.limit(SAMPLE // 2))}
        photos = photos.where(Photo.id.in_(ids))
    needed = {key for key, required in blobs_of(db, photos).items() if required}
    needed |= set(db.scalars(select(Segment.key)))
    folders = [""] if deep else {key.rpartition("/")[0] + "/" for key in needed}
    lost = needed - {key for folder in folders for key in workspace.blobs.keys(folder)}
    # Whatever has been deleted or compacted in the meantime is not lost.
    db.rollback()
    if lost:
        lost &= blobs_of(db, photos).keys() | set(db.scalars(select(Segment.key)))
    for photo_id in db.scalars(photos).all() if lost else []:
        photo = jobs.load(workspace, photo_id)
        if photo and photo.original_key in lost:
            lost.remove(photo.original_key)
            try:
                workspace.original(photo)
            except NotFound:
                lost.add(f"the photo {photo.files[0].path!r}")
    fault = f"{len(lost)} are missing, such as {max(lost)}; restore them" if lost else None
    return verdict("files", fault, f"found {len(needed)}" + ("" if deep else "; --deep seeks all"))
