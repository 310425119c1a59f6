"""The folder that `segment` and `spots` write. It replaces no file that they did not write."""

import io
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL.PngImagePlugin import PngInfo

from pardus.arrays import Image, Mask
from pardus.errors import PardusError
from pardus.exchange.tables import write_csv
from pardus.photos.decoding import resize_mask, shrink
from pardus.photos.files import list_photos
from pardus.storage.folder import write_whole

MARK = b"Drawn by Pardus"  # a comment near the start of each picture
SPOT_COLUMNS = ("spot", "x", "y", "area")
MASK, OVERLAY, TABLE = ".png", ".overlay.jpg", ".csv"
OVERLAY_SIZE = 2048
TINT = (255, 0, 255)


class MaskFolder:
    """`a/x.jpg` gets `a/x.png`, or `a/x.jpg.png` if another photo in `a` has the stem `x`."""

    def __init__(
        self,
        photos: Path,
        out: Path,
        *,
        overlays: bool = False,
        tables: bool = False,
        inputs: Iterable[Path | None] = (),
    ) -> None:
        """List the photos, and refuse before any work to write over a file or over `inputs`."""
        listing, inside = list_photos(photos), out.resolve()
        if inside in (path.resolve() for path in inputs if path):
            raise PardusError(f"the masks in {out} would be overwritten; choose another --out")
        paths = [
            path
            for path in listing.photos
            if not (path.resolve().is_relative_to(inside) and _is_ours(path))
        ]
        if not paths:
            raise PardusError(f"there are no photos in {photos}")
        if out.exists() and not out.is_dir():
            raise PardusError(f"{out} is a file; --out must be a folder")
        self.listing, self.out, self._overlays = replace(listing, photos=paths), out, overlays
        self._stems = {path: out / path.relative_to(listing.root).with_suffix("") for path in paths}
        while shared := self._sharing_a_stem():
            self._stems |= {path: self._stems[path].with_name(path.name) for path in shared}
        endings = [MASK] + [OVERLAY] * overlays + [TABLE] * tables
        for target in (self._path(photo, ending) for ending in endings for photo in paths):
            if target.exists() and not _is_ours(target):
                raise PardusError(f"{target} would be overwritten; choose another --out")

    def write(self, photo: Path, pixels: Image, mask: Mask) -> None:
        comment = PngInfo()
        comment.add_text("Comment", MARK)
        self._write(photo, MASK, mask.astype(np.uint8) * 255, "PNG", pnginfo=comment)
        if self._overlays:
            self._write(photo, OVERLAY, _overlay(pixels, mask), "JPEG", quality=90, comment=MARK)

    def write_spots(self, photo: Path, spots: Iterable[tuple[float, float, int]]) -> None:
        rows = ((n, round(x, 1), round(y, 1), area) for n, (x, y, area) in enumerate(spots, 1))
        write_whole(self._path(photo, TABLE), write_csv(SPOT_COLUMNS, rows))

    def _write(
        self, photo: Path, ending: str, pixels: Image, format: str, **options: object
    ) -> None:
        file = io.BytesIO()
        PIL.Image.fromarray(pixels).save(file, format, **options)
        write_whole(self._path(photo, ending), file.getvalue())

    def _path(self, photo: Path, ending: str) -> Path:
        return Path(f"{self._stems[photo]}{ending}")

    def _sharing_a_stem(self) -> list[Path]:
        """Case is ignored, as it is on Windows and macOS."""
        keys = {path: str(stem).casefold() for path, stem in self._stems.items()}
        counts = Counter(keys.values())
        return [p for p, key in keys.items() if counts[key] > 1 and self._stems[p].name != p.name]


def _overlay(pixels: Image, mask: Mask) -> Image:
    pixels = shrink(pixels, OVERLAY_SIZE).copy()
    mask = resize_mask(mask, pixels.shape[1], pixels.shape[0])
    pixels[mask] = 0.75 * pixels[mask] + 0.25 * np.array(TINT)
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.drawContours(pixels, outlines, -1, TINT))


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(128)
    return MARK in start or start.startswith(write_csv(SPOT_COLUMNS, []))
