"""Telling which files in a folder are new and have been written to the end."""

import time
from collections.abc import Iterable
from pathlib import Path

from pardus.errors import UnreadablePhoto
from pardus.photos.files import list_photos, read_photo

QUIET = 1.0  # seconds for which a file must not have changed


class Folder:
    """Offers each version of each photo once.

    A file that stops short of its format's end is held until it has been still for `stall`
    seconds, since a slow link may yet finish it.
    """

    def __init__(self, source: Path, stall: float) -> None:
        self._source, self._stall = source, stall
        self._offered: dict[Path, object] = {}
        self._still_since: dict[tuple[Path, object], float] = {}
        self._again_at: dict[Path, float] = {}
        self.skipped: list[str] = []

    @property
    def unfinished(self) -> int:
        """How many files the last scan held back."""
        return len(self._still_since)

    def put_back(self, paths: Iterable[Path]) -> None:
        """Offer these again after `stall` seconds, even if they have not changed."""
        self._again_at |= dict.fromkeys(paths, time.monotonic() + self._stall)

    def scan(self) -> list[tuple[str, Path]]:
        """Return the name and path of each photo that has become ready since the last scan."""
        listing = list_photos(self._source)
        self.skipped = [listing.name(path) for path in listing.skipped]
        for path in [path for path, due in self._again_at.items() if due <= time.monotonic()]:
            del self._again_at[path]
            self._offered.pop(path, None)
        offered, held, ready = {}, {}, []
        for path in listing.photos:
            stamp, age = _stamp(path)
            if self._offered.get(path) != stamp:
                # Timing it ourselves too copes with a file server whose clock is ahead.
                since = self._still_since.get((path, stamp), time.monotonic() - max(age, 0))
                still = time.monotonic() - since
                if still < QUIET or (still < self._stall and _is_unfinished(path)):
                    held[path, stamp] = since
                    continue
                ready.append((listing.name(path), path))
            offered[path] = stamp
        self._offered, self._still_since = offered, held
        return ready


def _stamp(path: Path) -> tuple[object, float]:
    """Return what changes when a file does, and the seconds since it last did."""
    try:
        status = path.stat()
    except OSError:
        return "missing", float("inf")  # Sending it will say why.
    return (status.st_size, status.st_mtime_ns, status.st_ctime_ns), time.time() - status.st_ctime


def _is_unfinished(path: Path) -> bool:
    try:
        return is_cut_short(read_photo(path))
    except UnreadablePhoto:
        return False


def is_cut_short(data: bytes) -> bool:
    """Whether a file stops before the end that its format declares. A TIFF declares none."""
    if len(data) < 12 or not any(data[:12]):  # Some copiers first fill a file with zeros.
        return True
    if data.startswith(b"\xff\xd8"):
        at = 2  # Step over the segments before the picture: a thumbnail has its own end marker.
        while data[at : at + 1] == b"\xff" and data[at + 1 : at + 2] != b"\xda":
            is_padding = data[at + 1 : at + 2] == b"\xff"
            at += 1 if is_padding else 2 + int.from_bytes(data[at + 2 : at + 4])
        return data.find(b"\xff\xd9", at) < 0
    if data.startswith(b"\x89PNG"):
        return b"IEND\xaeB`\x82" not in data
    if data.startswith(b"RIFF"):
        return len(data) < 8 + int.from_bytes(data[4:8], "little")
    return data.startswith(b"BM") and len(data) < int.from_bytes(data[2:6], "little")
