"""The photos that the vision heads are fitted to and measured on, in two folds.

A fold holds whole cameras, folders or identities, so a head fitted to one fold has seen
neither the places nor the animals of the other. The `masks` set is in neither.
"""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import DATA
from pardus.arrays import Image
from pardus.photos.decoding import decode, shrink

EMPTY = ("probably empty", "empty", "blank")
OURS = ("leopards", "poor", "tigers", "nyala", "zebras", "cameras", "cards")
SECOND_FOLD = ("SDZG 2", "animl-jaguar", "exif-makes", "speciesnet", "B", "D", "E")


@dataclass(frozen=True)
class Frame:
    source: str
    path: Path
    content: str
    side: str
    fold: int

    @property
    def stem(self) -> str:
        return f"{self.source}-{zlib.crc32(self.path.relative_to(DATA).as_posix().encode()):08x}"

    def pixels(self, longest: int = 1024) -> Image:
        return shrink(decode(self.path.read_bytes(), at_least=longest).pixels, longest)


def sources() -> list[str]:
    """Name the sets that are present: ours, then any other folder with images/ and labels.csv."""
    present = sorted(path.parent.name for path in DATA.glob("*/labels.csv"))
    present += ["poor"] * (DATA / "leopards" / "poor").is_dir()
    others = [name for name in present if name not in (*OURS, "masks")]
    return [name for name in OURS if name in present] + others


def frames(source: str) -> list[Frame]:
    """List a set. Its labels.csv has `image`, and perhaps `content`, `identity` and `side`."""
    if source == "poor":
        paths = sorted((DATA / "leopards" / "poor").iterdir())
        return [
            Frame(source, path, path.stem.rpartition("-")[0].replace("-", " "), "", index % 2)
            for index, path in enumerate(paths)
        ]
    with (DATA / source / "labels.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    listed = []
    for row in rows:
        group = row.get("animal") or row.get("identity") or row["image"].split("/")[0]
        few = source in ("leopards", "cameras", "cards")
        fold = int(group in SECOND_FOLD) if few else zlib.crc32(group.encode()) % 2
        content = row.get("content", source.removesuffix("s"))
        path = DATA / source / "images" / row["image"]
        listed.append(Frame(source, path, content, row.get("side", ""), fold))
    return listed
