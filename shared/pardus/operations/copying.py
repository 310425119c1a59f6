"""Copying one workspace into another: every table's rows, and the blobs that they refer to.

The index is not copied. It changes under a copy and holds row IDs, so it is built again.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection, Select, Table, bindparam, select, update
from sqlalchemy.orm import Session

from pardus.catalogue.database import chunks
from pardus.catalogue.tables import KEPT, Base, Photo, Sighting
from pardus.errors import NotFound, PardusError
from pardus.features.describe import Features
from pardus.photos.files import STORE_NAME
from pardus.pipeline import segments
from pardus.pipeline.local import Progress
from pardus.pipeline.segments import DESCRIBER
from pardus.pipeline.workspace import Workspace
from pardus.storage.base import BlobStore, MissingBlob
from pardus.storage.folder import FolderStore

type Row = dict[str, Any]
TRANSFERS = 8  # at once


def project_tables() -> list[Table]:
    """List the tables that hold projects, each after those that it refers to."""
    return [t for t in Base.metadata.sorted_tables if t.name not in ("segments", "tokens")]


@contextmanager
def snapshot(folder: Path) -> Iterator[Workspace]:
    """Open a result or a backup through an upgraded copy of its catalogue, leaving it as it is."""
    path = folder.absolute() / STORE_NAME
    with TemporaryDirectory() as scratch, ExitStack() as cleanup:
        try:
            with (
                closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as source,
                closing(sqlite3.connect(Path(scratch) / STORE_NAME)) as copy,
            ):
                source.backup(copy)
                (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
                copy.execute("SELECT * FROM alembic_version")
        except sqlite3.Error as error:
            verdict = str(error)
        if verdict != "ok":
            raise PardusError(f"{path} is not a whole catalogue: {verdict.splitlines()[-1]}")
        engine = Workspace.local(Path(scratch)).engine
        cleanup.callback(engine.dispose)
        yield Workspace(engine, FolderStore(path.with_name("blobs")))


def copy_rows(
    source: Connection,
    target: Connection,
    table: Table,
    rewrite: Callable[[Table, Row], Row] = lambda _, row: row,
) -> None:
    # A row may refer to a later one of its own table, so those references are filled in last.
    inward = [key.parent.name for key in table.foreign_keys if key.column.table is table]
    blank = dict.fromkeys([*inward, *(["segment_id"] if "segment_id" in table.c else [])])
    later = []
    query = select(table).order_by(*table.primary_key).execution_options(yield_per=2000)
    for part in source.execute(query).mappings().partitions():
        rows = [rewrite(table, dict(row)) for row in part]
        target.execute(table.insert(), [row | blank for row in rows])
        later += [
            {"row": row["id"], **{name: row[name] for name in inward}}
            for row in rows
            if any(row[name] is not None for name in inward)
        ]
    if later:
        target.execute(update(table).where(table.c.id == bindparam("row")), later)


def needs_original(photo: Photo) -> bool:
    return photo.present and photo.pixels == KEPT and photo.content != "unreadable"


def blobs_of(db: Session, photo_ids: Select[int] | None = None) -> dict[str, bool]:
    """Map the key of each blob of these photos, or of all, to whether it has to exist."""
    kept = select(Photo).filter_by(pixels=KEPT)
    outlined = select(Sighting).where(Sighting.key.is_not(None))
    if photo_ids is not None:
        kept = kept.where(Photo.id.in_(photo_ids))
        outlined = outlined.where(Sighting.photo_id.in_(photo_ids))
    keys = {
        photo.original_key: needs_original(photo)
        for photo in db.scalars(kept.execution_options(yield_per=2000))
    }
    for sighting in db.scalars(outlined.execution_options(yield_per=2000)):
        keys[sighting.chip_key] = keys[sighting.mask_key] = True
        if sighting.described_with:
            keys[sighting.features_key(sighting.described_with)] = True
    return keys


def copy_blobs(
    read: Callable[[str], bytes], target: BlobStore, keys: Collection[str], progress: Progress
) -> set[str]:
    """Copy blobs, and return the keys of those that are missing or damaged."""

    def copy(key: str) -> bool:
        try:
            data = read(key)
        except MissingBlob, NotFound:
            return False
        *_, folder, name = key.split("/")
        if is_whole := name != "original" or hashlib.sha256(data).hexdigest() == folder:
            target.put(key, data)
        return is_whole

    lost, done = set(), 0
    with ThreadPoolExecutor(TRANSFERS) as pool:
        for part in chunks(keys, 100):
            lost |= {key for key, ok in zip(part, pool.map(copy, part), strict=True) if not ok}
            done += len(part)
            progress("copying", done, len(keys))
    return lost


def rebuild_index(workspace: Workspace, db: Session, project_id: str) -> None:
    """Make copied sightings searchable. `upkeep.renew` sees to what another release described."""
    described = select(Sighting).filter_by(project_id=project_id, described_with=DESCRIBER)
    unindexed = described.order_by(Sighting.id).limit(segments.FAN**segments.TOP_LEVEL)
    last = 0
    while part := db.scalars(unindexed.where(Sighting.id > last)).all():
        last, features = part[-1].id, {}
        for sighting in part:
            with suppress(MissingBlob):  # The caller reports what is lost.
                data = workspace.blobs.get(sighting.features_key(DESCRIBER))
                features[sighting] = Features.from_bytes(data)
        if not features:
            continue
        entries = [segments.entry(s.id, s.times_indexed) for s in features]
        content = segments.build(entries, list(features.values()))
        segment = segments.add(workspace, db, project_id, content, segments.TOP_LEVEL)
        for sighting in features:
            sighting.segment_id = segment.id
