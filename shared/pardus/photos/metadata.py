"""When and where a photo was taken, as far as its EXIF and its path say. GPS is never read."""

import re
import struct
import warnings
from dataclasses import dataclass
from datetime import datetime

from PIL.ExifTags import IFD, Base

from pardus.photos.decoding import open_photo

_STAMP = re.compile(r"(\d{4})\D(\d\d?)\D(\d\d?)\D+(\d\d?)\D(\d\d?)(?:\D(\d\d?))?")
# Panthera and camtrapR join the fields of a name with two underscores, and end with the time.
_NAMED = re.compile(r"(.+?)__(\d{4}-\d\d?-\d\d?__\d\d?-\d\d?-\d\d?)(?!\d).*")
_CAMERA = re.compile(r"cam(era)?[ _-]?\w{1,2}", re.IGNORECASE)
# Levels that a camera or a card swap adds: DCIM, 100EK113, 101RECNX, 2016-03-06.
_CARD_LEVEL = re.compile(r"DCIM|[1-9]\d\d(?=\w*[A-Z])[A-Z0-9_]{5}|\d{4}([-_.]?)\d\d\1\d\d")
# Levels that, below a station, are its visits: Card 2, check_3, 2016-03.
_VISIT = re.compile(r"(card|check|visit)[ _-]?\d+|(19|20)\d\d[-_.][01]\d", re.IGNORECASE)


@dataclass(frozen=True)
class Metadata:
    taken: datetime | None = None  # by the camera's clock, which has no zone and may be wrong
    serial: str | None = None
    burst_position: int | None = None  # from 1


@dataclass(frozen=True)
class Origin:
    station: str | None = None
    camera: str | None = None
    taken: datetime | None = None


def read_metadata(data: bytes) -> Metadata:
    """Read what the camera wrote. Whatever is absent, damaged or impossible is `None`.

    The file's modification date (EXIF DateTime) is not a capture time: editors rewrite it.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            exif = open_photo(data).getexif()
            tags = {**exif, **exif.get_ifd(IFD.Exif)}
    except Exception:  # Pillow raises many types on damaged EXIF.
        return Metadata()
    note = _reconyx_note(tags.get(Base.MakerNote))
    taken = _stamp(tags.get(Base.DateTimeOriginal)) or _stamp(tags.get(Base.DateTimeDigitized))
    is_panthera = _text(tags.get(Base.Make)).startswith("Panthera")
    serial = _text(tags.get(Base.Model if is_panthera else Base.BodySerialNumber))
    return Metadata(taken or note.taken, serial or note.serial, note.burst_position)


def read_path(path: str) -> Origin:
    """Read a path below the survey's folder: a Panthera or camtrapR name, or else its folders.

    One folder is a station. Of several, the last is the camera and the rest name the station,
    so that `north/3/A` and `south/3/A` are two stations. A Panthera site is kept likewise.
    """
    *folders, name = path.replace("\\", "/").split("/")
    levels = [f for f in folders if f not in ("", ".") and not _CARD_LEVEL.fullmatch(f)]
    levels[1:] = [level for level in levels[1:] if not _VISIT.fullmatch(level)]
    taken = None
    if named := _NAMED.fullmatch(name):
        levels, taken = named[1].split("__"), _stamp(named[2])
        if len(levels) == 4:  # site, station, camera, serial
            levels.pop()
    cameras = [i for i, level in enumerate(levels) if i and _CAMERA.fullmatch(level)]
    last = cameras[-1] if cameras else len(levels) - 1
    if last < 1:
        return Origin(levels[0] if levels else None, None, taken)
    return Origin("/".join(levels[:last]), levels[last], taken)


def _text(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode("ascii", "ignore")
    return value.partition("\0")[0].strip()[:64] if isinstance(value, str) else ""


def _stamp(value: object) -> datetime | None:
    found = _STAMP.match(_text(value))
    return _moment(*(int(part or 0) for part in found.groups())) if found else None


def _moment(*parts: int) -> datetime | None:
    year, month, day, hour, minute, second = parts
    try:
        return datetime(year, month, day, hour, minute, second) if 1900 <= year < 2200 else None
    except ValueError:
        return None


def _reconyx_note(note: object) -> Metadata:
    """Read a HyperFire maker note: 16-bit words, with the time at word 11 and the serial at 21."""
    if not isinstance(note, bytes) or len(note) < 72 or not note.startswith(b"\x01\xf1"):
        return Metadata()
    (position,) = struct.unpack_from("<H", note, 14)
    second, minute, hour, month, day, year = struct.unpack_from("<6H", note, 22)
    serial = _text(note[42:72].decode("utf-16-le", "ignore"))
    taken = _moment(year, month, day, hour, minute, second)
    return Metadata(taken, serial or None, position or None)
