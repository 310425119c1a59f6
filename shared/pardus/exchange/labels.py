"""What an import says of photos, in one form for every source. Standard library only."""

import hashlib
import json
from dataclasses import astuple, dataclass, field, fields
from pathlib import Path

from pardus.errors import PardusError
from pardus.exchange.tables import Row, plain, read_table, write_csv
from pardus.photos.files import Listing

VERSION = 1
WORDS: dict[str, dict[str, tuple[str, ...]]] = {
    "side": {"left": ("l",), "right": ("r",)},
    "sex": {"female": ("f",), "male": ("m",)},
    "age_class": {
        "adult": ("a", "ad"),
        "subadult": ("sa", "sub"),
        "cub": ("juvenile", "juv", "kitten", "foal"),
    },
}
_UNKNOWN = ("", "u", "unk", "unknown", "undetermined")


@dataclass(frozen=True)
class Label:
    """A photo's place and time, and perhaps one animal in it. Blank means not stated."""

    path: str  # below the source's root
    station: str = ""
    camera: str = ""
    taken: str = ""
    content: str = ""  # "person" withholds the photo
    name: str = ""
    side: str = ""
    sex: str = ""
    age_class: str = ""
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    filed_by_animal: str = ""  # "yes" where the path's folders are names, not stations
    species: str = ""  # the named animal's scientific name
    of_event: str = ""  # "yes" where the name is a whole event's, so this frame may be empty


@dataclass(frozen=True)
class Import:
    """`photos` lists the files that are at hand. Labels of others find theirs by path."""

    photos: Listing
    labels: list[Label]
    deployments: bytes = b""
    notes: list[str] = field(default_factory=list)

    def pack(self) -> bytes:
        """Return all but the photos, which are named by their content."""
        hashes = {self.photos.name(path): _sha256(path) for path in self.photos.photos}
        rows = ((hashes.get(label.path), *astuple(label)) for label in self.labels)
        tables = {"labels": write_csv(COLUMNS, rows), "deployments": self.deployments}
        return json.dumps(
            {"version": VERSION} | {k: v.decode() for k, v in tables.items()}
        ).encode()


COLUMNS = ["sha256", *(column.name for column in fields(Label))]


def unpack(data: bytes) -> tuple[list[Row], bytes]:
    """Undo Import.pack: return the labels, and the deployments table if there is one."""
    try:
        packed = json.loads(data)
        if packed["version"] != VERSION:
            raise PardusError("these labels are from another release of Pardus")
        labels, deployments = packed["labels"].encode(), packed["deployments"].encode()
    except ValueError, KeyError, TypeError, AttributeError, RecursionError:
        raise PardusError("these labels were not made by `pardus import`") from None
    columns = dict.fromkeys(COLUMNS, ())
    return read_table(labels, columns, required=["path"], name="the labels"), deployments


def word(text: str, column: str) -> str | None:
    """Return the standard word for a side, sex or age; blank if unknown, None if unheard of."""
    known = (name for name, others in WORDS[column].items() if plain(text) in (name, *others))
    return next(known, "" if plain(text) in _UNKNOWN else None)


def read_word(row: Row, column: str) -> str:
    if (found := word(row.value(column), column)) is None:
        raise row.error(f"{column} {row[column]!r} is not {', '.join(WORDS[column])} or unknown")
    return found


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
