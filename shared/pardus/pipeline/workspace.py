"""The database and blob store that the stages work on."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from sqlalchemy import URL, Engine, select
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

from pardus.catalogue.database import connect, migrate
from pardus.catalogue.tables import KEPT, Photo, Project
from pardus.errors import NotFound, PardusError
from pardus.photos.files import STORE_NAME
from pardus.storage.base import BlobStore, MissingBlob
from pardus.storage.folder import FolderStore

LOCAL_PROJECT = "local"  # the one project in a result folder


class Workspace:
    """Safe to share between threads. Rows keep their loaded values after a session ends."""

    def __init__(self, engine: Engine, blobs: BlobStore) -> None:
        self.engine, self.blobs = engine, blobs
        self._writer = engine.execution_options(writing=True)

    @classmethod
    def local(cls, folder: Path, *, create: bool = False) -> Workspace:
        """Open a result folder, upgrading its store if an older release wrote it."""
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        else:
            need_result(folder)
        engine = connect(URL.create("sqlite", database=str(folder.absolute() / STORE_NAME)))
        try:
            migrate(engine)
        except DatabaseError as error:
            raise PardusError(f"cannot open {folder / STORE_NAME}: {error.orig}") from None
        return cls(engine, FolderStore(folder.absolute() / "blobs"))

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with Session(self.engine) as db:
            yield db

    @contextmanager
    def writing(self, project_id: str) -> Iterator[Session]:
        """A transaction that is the project's only writer. Never open one inside another."""
        with Session(self._writer, expire_on_commit=False) as db, db.begin():
            db.execute(select(Project.id).filter_by(id=project_id).with_for_update(key_share=True))
            yield db

    def original(self, photo: Photo) -> bytes:
        """Return a photo's bytes, from the store or the user's folder. Needs `photo.files`."""
        if photo.pixels != KEPT:
            raise NotFound("the project's retention rule has dropped this photo's pixels")
        with suppress(MissingBlob):
            return self.blobs.get(photo.original_key)
        for file in photo.files:
            with suppress(OSError):
                data = located(file.location).read_bytes() if file.location else b""
                if hashlib.sha256(data).hexdigest() == photo.sha256:
                    return data
        raise NotFound("the photo's file has been moved, changed or removed")


def need_result(folder: Path) -> None:
    if folder.is_file():
        raise PardusError(f"{folder} is a file, where a result folder was expected")
    if not folder.exists():
        raise PardusError(f"there is no result folder {folder}; make one with `pardus identify`")
    if not (folder / STORE_NAME).is_file():
        raise PardusError(f"{folder} holds no result; make one with `pardus identify`")


def located(uri: str) -> Path:
    """Undo Path.as_uri, which can store names that are not valid Unicode."""
    return Path(os.fsdecode(unquote_to_bytes(urlsplit(uri).path)))
