"""Backing up a running installation to a folder, and restoring it to an empty one.

A backup has the form of a result folder, a SQLite catalogue beside its blobs, so the migrations
that keep results readable keep backups readable too.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from pardus.catalogue.tables import Base, Photo, Project, Token, now
from pardus.errors import PardusError
from pardus.operations import copying
from pardus.photos.files import STORE_NAME
from pardus.pipeline import upkeep
from pardus.pipeline.local import Progress
from pardus.pipeline.workspace import Workspace
from pardus.storage.folder import FolderStore, locked, write_whole

LABEL = "backup.json"
OF_A_NEW_DISK = {"lost+found", ".DS_Store"}
ROUNDS = 4
SKIPPED_IDS = 10_000_000


@dataclass(frozen=True)
class Summary:
    projects: int
    photos: int
    copied: int  # blobs
    lost: list[str]  # keys that the catalogue refers to, and that could not be read


def back_up(workspace: Workspace, folder: Path, progress: Progress = lambda *_: None) -> Summary:
    """Bring `folder` up to date, copying only new blobs. A failure leaves the last backup whole."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / LABEL).exists():
        if {path.name for path in folder.iterdir()} - OF_A_NEW_DISK:
            raise PardusError(f"{folder} is neither empty nor a backup; choose a new folder")
        folder.chmod(0o700)
        _label(folder, None)
    with locked(folder):
        _refuse_to_forget(workspace, folder)
        return _update(workspace, folder, progress)


def restore(workspace: Workspace, folder: Path, progress: Progress = lambda *_: None) -> Summary:
    """Fill an installation that has no projects. The catalogue appears whole or not at all."""
    if not ((folder / LABEL).is_file() and (folder / STORE_NAME).is_file()):
        raise PardusError(f"{folder} holds no finished backup")
    with workspace.reading() as db:
        _need_empty(db)
    with copying.snapshot(folder) as backup, backup.reading() as source:
        keys = copying.blobs_of(source)
        todo = keys.keys() - set(workspace.blobs.keys(""))
        lost = copying.copy_blobs(backup.blobs.get, workspace.blobs, todo, progress)
        with Session(workspace.engine) as db, db.begin():
            db.execute(text("LOCK TABLE projects IN EXCLUSIVE MODE"))
            _need_empty(db)
            for table in copying.project_tables():
                copying.copy_rows(source.connection(), db.connection(), table)
            _resume_ids(source, db)
            _merge_tokens(source, db)
            for project_id in db.scalars(select(Project.id)).all():
                copying.rebuild_index(workspace, db, project_id)
        upkeep.renew(workspace)
        return _summary(source, len(todo - lost), [key for key in lost if keys[key]])


def _update(workspace: Workspace, folder: Path, progress: Progress) -> Summary:
    store = FolderStore(folder / "blobs")
    held, copied = set(store.keys("")), 0
    lost: list[str] = []
    for abandoned in folder.glob(".partial*"):  # by a run that was killed
        shutil.rmtree(abandoned)
    with TemporaryDirectory(prefix=".partial", dir=folder) as scratch:
        # A blob that is missing may belong to a photo deleted a moment ago. If so, it will not
        # be in the next round's catalogue.
        for attempt in range(ROUNDS):
            moment, draft = now(), Path(scratch) / str(attempt)
            copy = _copy_catalogue(workspace, draft)
            with copy.reading() as db:
                keys = copying.blobs_of(db)
                todo = keys.keys() - held
                failed = copying.copy_blobs(workspace.blobs.get, store, todo, progress)
                held |= todo - failed
                copied += len(todo - failed)
                before, summary = lost, _summary(db, copied, [key for key in failed if keys[key]])
            copy.engine.dispose()
            if (lost := summary.lost) in ([], before):
                break
        with closing(sqlite3.connect(draft / STORE_NAME)) as catalogue:
            catalogue.execute("PRAGMA journal_mode=DELETE")  # so that it opens on read-only media
        (draft / STORE_NAME).replace(folder / STORE_NAME)
    _label(folder, moment)
    wanted = {key.lower() for key in keys}  # Some disks keep projects a and A in one folder.
    for key in held:
        if key.lower() not in wanted:
            store.delete(key)
    return summary


def _copy_catalogue(workspace: Workspace, folder: Path) -> Workspace:
    """Copy every table as it stood at one moment, without holding up any writer."""
    copy = Workspace.local(folder, create=True)
    moment = workspace.engine.execution_options(isolation_level="REPEATABLE READ")
    with moment.connect() as source, copy.engine.begin() as target:
        for table in (*copying.project_tables(), Base.metadata.tables["tokens"]):
            copying.copy_rows(source, target, table)
        target.execute(text("DELETE FROM sqlite_sequence"))
        for name, last in source.execute(
            text("SELECT sequencename, last_value FROM pg_sequences WHERE last_value > 0")
        ):
            issued = {"name": name.removesuffix("_id_seq"), "last": last}
            target.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), issued)
    return copy


def _resume_ids(source: Session, db: Session) -> None:
    """Number new rows well past the backup's: callers may hold IDs that were issued after it."""
    last = source.execute(text("SELECT name, seq FROM sqlite_sequence"))
    issued = {row.name: row.seq for row in last}
    for table in copying.project_tables():
        if table.autoincrement_column is not None:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            db.execute(select(func.setval(sequence, issued.get(table.name, 0) + SKIPPED_IDS)))


def _merge_tokens(source: Session, db: Session) -> None:
    """Add the backup's tokens to the new installation's own. Revoked in either stays revoked."""
    present = {token.digest: token for token in db.scalars(select(Token))}
    table = Base.metadata.tables["tokens"]
    for row in source.execute(select(table).order_by(table.c.id)).mappings():
        if token := present.get(row["digest"]):
            token.revoked |= row["revoked"]
        else:
            db.add(Token(**{name: value for name, value in row.items() if name != "id"}))


def _refuse_to_forget(workspace: Workspace, folder: Path) -> None:
    """Stop a scheduled backup of a wiped installation from wiping the backup too."""
    if not (folder / STORE_NAME).exists():
        return
    projects = select(Project.id, Project.created)
    with copying.snapshot(folder) as backup, backup.reading() as old, workspace.reading() as db:
        gone = set(old.execute(projects)) - set(db.execute(projects))
    if gone:
        raise PardusError(
            f"{folder} holds the project {min(gone)[0]!r}, which this installation does not: "
            "restore it, or back up to a new folder"
        )


def _need_empty(db: Session) -> None:
    if project_id := db.scalar(select(Project.id).limit(1)):
        raise PardusError(
            f"this installation already has the project {project_id!r}; restore to an empty one"
        )


def _label(folder: Path, moment: datetime | None) -> None:
    label = {"version": 1, "taken": moment and f"{moment:%Y-%m-%dT%H:%M:%SZ}"}
    write_whole(folder / LABEL, json.dumps(label).encode())


def _summary(db: Session, copied: int, lost: list[str]) -> Summary:
    projects, photos = (db.scalars(select(func.count(t.id))).one() for t in (Project, Photo))
    return Summary(projects, photos, copied, sorted(lost))
