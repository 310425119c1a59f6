"""Finding and reading a folder's photos. Standard library only, so that the client can use it."""

import os
from dataclasses import dataclass
from pathlib import Path

from pardus.errors import PardusError, UnreadablePhoto

MAX_BYTES = 64 * 2**20
TOO_LARGE = f"the file is larger than {MAX_BYTES // 2**20} MiB"
PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"})
STORE_NAME = "catalogue.sqlite"


@dataclass(frozen=True)
class Listing:
    """A folder's contents, sorted. `skipped` holds videos, system files and the like."""

    root: Path
    photos: list[Path]
    skipped: list[Path]

    def name(self, path: Path) -> str:
        """Return the path below the root, with forward slashes, as valid Unicode."""
        relative = path.relative_to(self.root).as_posix()
        return os.fsencode(relative).decode("utf-8", "backslashreplace")


def list_photos(source: Path) -> Listing:
    """List a folder and all below it, or one file. Pardus's own result folders are passed over."""
    source = Path(os.path.normpath(source.absolute()))
    if source.is_file():
        return Listing(source.parent, [source], [])
    if not source.is_dir():
        raise PardusError(f"{source} is not a folder or a file")

    def refuse(error: OSError) -> None:
        raise PardusError(f"cannot list {error.filename}: {error.strerror}")

    photos: list[Path] = []
    skipped: list[Path] = []
    seen: set[Path] = set()
    for folder, folders, names in os.walk(source, onerror=refuse, followlinks=True):
        here = Path(folder)
        if here.resolve() in seen or (STORE_NAME in names and here != source):
            folders.clear()
            continue
        seen.add(here.resolve())
        folders.sort()
        for name in names:
            path = here / name
            hidden = any(part.startswith(".") for part in path.relative_to(source).parts)
            is_photo = path.suffix.lower() in PHOTO_SUFFIXES and not hidden
            (photos if is_photo else skipped).append(path)
    return Listing(source, sorted(photos), sorted(skipped))


def read_photo(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UnreadablePhoto(TOO_LARGE)
        if not path.is_file():
            raise UnreadablePhoto("this is not a regular file")
        return path.read_bytes()
    except OSError as error:
        raise UnreadablePhoto(f"the file cannot be read: {error.strerror}") from None
