"""Copying a result folder to a server as a new project, with its names, decisions and history."""

from pathlib import Path

from sqlalchemy import Table, func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, selectinload

from pardus.catalogue.projects import create_project
from pardus.catalogue.tables import File, Photo, Project
from pardus.errors import NotFound, PardusError
from pardus.operations import copying
from pardus.operations.copying import Row
from pardus.pipeline import upkeep
from pardus.pipeline.local import Progress
from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace, need_result

# Columns that hold an ID without a foreign key, and the tables that they refer to.
LOOSE = {"event_id": "photos", "former_flank_id": "flanks", "best_sighting_id": "sightings"}
# What describes the laptop, and would mislead the server.
LEFT_BEHIND: dict[str, Row] = {
    "projects": {"model": None},
    "files": {"location": None, "stamp": ""},
}


def move(
    workspace: Workspace,
    result: Path,
    project_id: str,
    photos: Path | None = None,
    progress: Progress = lambda *_: None,
) -> int:
    """Return the number of photos. `photos` is their folder, if it has moved since `identify`."""
    need_result(result)
    taken = PardusError(f"there is already a project {project_id!r}; choose a new name")
    with workspace.reading() as db:
        if db.get(Project, project_id):
            raise taken
        create_project(db, project_id)  # to check the name; it is not committed
    with copying.snapshot(result) as laptop, laptop.reading() as source:
        if source.scalars(select(Project.id)).all() != [LOCAL_PROJECT]:
            raise PardusError(f"{result} is not a result of `pardus identify`")
        originals = _find_originals(laptop, source, photos, progress)

        def read(key: str) -> bytes:
            key = LOCAL_PROJECT + key.removeprefix(project_id)
            return laptop.original(originals[key]) if key in originals else laptop.blobs.get(key)

        keys = {_rekey(key, project_id): need for key, need in copying.blobs_of(source).items()}
        failed = copying.copy_blobs(read, workspace.blobs, keys, progress)
        if lost := sorted(key for key in failed if keys[key]):
            raise PardusError(f"{len(lost)} of the result's files are gone, such as {lost[0]}")
        try:
            with workspace.writing(project_id) as db:
                renumber = _Renumbering(source, db, project_id)
                for table in copying.project_tables():
                    copying.copy_rows(source.connection(), db.connection(), table, renumber.row)
                copying.rebuild_index(workspace, db, project_id)
        except IntegrityError as error:
            raise taken from error
    upkeep.renew(workspace)
    return sum(photo.present for photo in originals.values())


def _find_originals(
    laptop: Workspace, db: Session, folder: Path | None, progress: Progress
) -> dict[str, Photo]:
    """Check that every photo can be read, before anything is sent."""
    for file in db.scalars(select(File)).all() if folder else []:
        if folder and (path := folder.absolute() / file.path).is_file():
            file.location = path.as_uri()
    photos = db.scalars(select(Photo).options(selectinload(Photo.files))).all()
    missing = []
    for done, photo in enumerate(photos, 1):
        try:
            if copying.needs_original(photo):
                laptop.original(photo)
        except NotFound:
            missing.append(photo.files[0].path)
        progress("checking", done, len(photos))
    if missing:
        raise PardusError(
            f"{len(missing)} photos, such as {missing[0]!r}, are missing or have changed; "
            "give their folder with --photos"
        )
    return {photo.original_key: photo for photo in photos}


def _rekey(key: str, project_id: str) -> str:
    return project_id + key.removeprefix(LOCAL_PROJECT)


class _Renumbering:
    """Gives rows IDs from the server's sequences, in their old order."""

    def __init__(self, source: Session, db: Session, project_id: str) -> None:
        self._db, self._project_id = db, project_id
        self._ids: dict[str, dict[object, object]] = {"projects": {LOCAL_PROJECT: project_id}}
        for table in copying.project_tables():
            if table.autoincrement_column is not None:
                old = source.scalars(select(table.c.id).order_by(table.c.id)).all()
                self._ids[table.name] = dict(
                    zip(old, self._fresh(table.name, len(old)), strict=True)
                )

    def row(self, table: Table, row: Row) -> Row:
        refers = {name: LOOSE[name] for name in LOOSE if name in row}
        refers |= {key.parent.name: key.column.table.name for key in table.foreign_keys}
        if "id" in row:
            refers["id"] = table.name
        row |= {name: self._new(to, row[name]) for name, to in refers.items()}
        if table.name == "sightings" and row["key"]:
            row["key"] = _rekey(row["key"], self._project_id)
        return row | LEFT_BEHIND.get(table.name, {})

    def _new(self, table: str, old: object) -> object:
        """A reference to a row that has been deleted gets an ID that no row will have."""
        if old is None or table not in self._ids:
            return None
        if old not in self._ids[table]:
            (self._ids[table][old],) = self._fresh(table, 1)
        return self._ids[table][old]

    def _fresh(self, table: str, count: int) -> list[int]:
        next_id = func.nextval(func.pg_get_serial_sequence(table, "id"))
        return sorted(self._db.scalars(select(next_id).select_from(func.generate_series(1, count))))
