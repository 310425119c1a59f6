"""Reading a catalogue of known animals: a table, or a folder for each. Standard library only."""

import re
from collections import defaultdict
from pathlib import Path

from pardus.errors import PardusError
from pardus.exchange.labels import Import, Label, read_word, word
from pardus.exchange.tables import clean, quoted, read_table
from pardus.exchange.times import Dates
from pardus.photos.files import Listing, list_photos

COLUMNS = {
    "image": ["file", "file name", "photo", "path", "file path", "Encounter.mediaAsset0"],
    "name": [
        *("individual", "individual id", "identity", "animal", "animal id"),
        *("MarkedIndividual.individualID", "id"),
    ],
    "side": ["flank", "viewpoint"],
    "sex": ["Encounter.sex"],
    "age_class": ["age", "life stage", "Encounter.lifeStage"],
    "station": ["Encounter.verbatimLocality"],
    "camera": [],
    "taken": ["timestamp", "date time", "date time original"],
}
_NOBODY = ("unknown", "unidentified", "unidentifiable", "?")


class Finder:
    """Finds the photo that a table's path means, when the two begin in different folders."""

    def __init__(self, photos: Listing) -> None:
        self._endings: dict[str, list[str]] = defaultdict(list)
        self._names = {clean(photos.name(path)): photos.name(path) for path in photos.photos}
        for cleaned, name in self._names.items():
            parts = cleaned.casefold().split("/")
            for cut in range(len(parts)):
                self._endings["/".join(parts[cut:])].append(name)

    def find(self, path: str) -> list[str]:
        """Return the names of the photos that it may be."""
        parts = [part for part in path.replace("\\", "/").split("/") if part != "."]
        tails = ["/".join(parts[cut:]) for cut in range(len(parts))]
        # Dropping the folders of a relative path would give one card's name to another's photo.
        for tail in tails if re.match(r"[/\\]|[A-Za-z]:", path) else tails[:1]:
            if tail in self._names:
                return [self._names[tail]]
        return self._endings.get("/".join(parts).casefold(), [])


def read_folders(root: Path) -> Import:
    """Read `NAME/photo.jpg` or `NAME/left/photo.jpg`."""
    photos = list_photos(root)
    labels = []
    for path in photos.photos:
        *folders, _ = photos.name(path).split("/")
        name, side = _split_side(clean(folders[0]) if folders else "")
        side = next(filter(None, (word(folder, "side") for folder in folders[1:])), side)
        labels.append(Label(photos.name(path), name=name, side=side, filed_by_animal="yes"))
    if not any(label.name for label in labels):
        raise PardusError(f"{root} holds no datapackage.json, and no folder of an animal's photos")
    return Import(photos, labels)


def read_catalogue(table: Path, folder: Path | None = None) -> Import:
    """Read a table of image and name. The photos are in `folder`, or else beside the table."""
    rows = read_table(table, COLUMNS, required=["image", "name"])
    if not rows:
        raise PardusError(f"{table.name} has no rows")
    photos = list_photos(folder or table.parent)
    finder, dates = Finder(photos), Dates(rows, ["taken"])
    labels = []
    for row in rows:
        found = finder.find(row.need("image"))
        if len(found) > 1:
            raise row.error(f"{row['image']!r} may be {quoted(found)}; give its folder too")
        name, side = _split_side(row.name("name"))
        path, taken = found[0] if found else row["image"], dates.read(row, "taken")
        folders = [_split_side(part)[0] for part in clean(path).split("/")[:-1]]
        labels.append(
            Label(
                path,
                station=row.name("station"),
                camera=row.name("camera"),
                taken=taken.isoformat() if taken else "",
                name=name,
                side=read_word(row, "side") or side,
                sex=read_word(row, "sex"),
                age_class=read_word(row, "age_class"),
                filed_by_animal="yes" if name and name in folders else "",
            )
        )
    return Import(only_labelled(photos, labels), labels)


def only_labelled(photos: Listing, labels: list[Label]) -> Listing:
    wanted = {label.path for label in labels}
    return Listing(photos.root, [path for path in photos.photos if photos.name(path) in wanted], [])


def _split_side(name: str) -> tuple[str, str]:
    """Take the side off a name such as `F12_Left`."""
    found = re.fullmatch(r"(.+?)[ _-]+\(?(left|right)\)?", name, re.IGNORECASE)
    name, side = (found[1], found[2].lower()) if found else (name, "")
    return "" if name.casefold() in _NOBODY else name, side
