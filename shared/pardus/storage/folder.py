"""Blobs as files in a folder."""

import os
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from pardus.errors import PardusError
from pardus.storage.base import MissingBlob


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that a crash leaves the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def locked(folder: Path) -> AbstractContextManager[object]:
    """Keep other commands from writing to a folder until the `with` block ends."""
    try:
        return FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise PardusError(f"another `pardus` command is writing to {folder}") from None


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, key: str, data: bytes) -> None:
        write_whole(self.root / key, data)

    def get(self, key: str) -> bytes:
        try:
            return (self.root / key).read_bytes()
        except FileNotFoundError:
            raise MissingBlob(key) from None

    def delete(self, key: str) -> None:
        (self.root / key).unlink(missing_ok=True)

    def keys(self, prefix: str) -> Iterator[str]:
        for path in (self.root / prefix).rglob("[!.]*"):
            if path.is_file():
                yield path.relative_to(self.root).as_posix()
