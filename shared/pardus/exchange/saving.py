"""Putting an export on the disk. Standard library only, so that the client can use it."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from pardus.errors import PardusError
from pardus.exchange.options import SINGLE_FILES
from pardus.exchange.tables import quoted


def save(chunks: Iterable[bytes], format: str, out: Path) -> Path:
    """Write a single file or a zip to `out`, or unpack the zip if `out` is not named .zip.

    Nothing at `out` is touched until the whole export has arrived. Returns where it went.
    """
    if format in SINGLE_FILES and out.is_dir():
        out /= SINGLE_FILES[format]
    unpack = format not in SINGLE_FILES and out.suffix.lower() != ".zip"
    if unpack and out.exists() and not out.is_dir():
        raise PardusError(f"{out} is a file; {format} is several, so give a folder or a .zip")
    with tempfile.TemporaryFile() as whole:
        whole.writelines(chunks)
        whole.seek(0)
        out.parent.mkdir(parents=True, exist_ok=True)
        if not unpack:
            with out.open("wb") as file:
                shutil.copyfileobj(whole, file)
        else:
            with zipfile.ZipFile(whole) as archive:
                _unpack(archive, format, out)
    return out


def _unpack(archive: zipfile.ZipFile, format: str, out: Path) -> None:
    """Replace the folder's last export of this format, and nothing else in it."""
    names, record = set(archive.namelist()), out / f".pardus-{format}"
    earlier = set(record.read_text(encoding="utf-8").splitlines() if record.exists() else ())
    if theirs := [name for name in names - earlier if (out / name).exists()]:
        raise PardusError(f"{out} already holds {quoted(theirs, 3)}; give another folder")
    out.mkdir(exist_ok=True)
    record.write_text("\n".join(sorted(names | earlier)), encoding="utf-8")  # If cut short.
    archive.extractall(out)
    # A sheet or a photo left from the last export would pass for part of this one.
    for stale in (out / name for name in earlier - names):
        if stale.resolve().is_relative_to(out.resolve()):
            stale.unlink(missing_ok=True)
    record.write_text("\n".join(sorted(names)), encoding="utf-8")
