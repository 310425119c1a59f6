"""Reading a Camtrap DP package. Standard library only. Media at URLs are never fetched."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pardus.errors import PardusError
from pardus.exchange.catalogues import Finder, only_labelled
from pardus.exchange.labels import Import, Label, read_word, word
from pardus.exchange.tables import Row, plain, read_table, write_csv
from pardus.exchange.times import Dates
from pardus.photos.files import list_photos

COARSEST = 0.001  # degrees: coordinates rounded more than this would spoil an analysis
_BOX = ("bboxX", "bboxY", "bboxWidth", "bboxHeight")
# Each table's required columns, and the others that are used.
_TABLES = {
    "deployments": (
        "deploymentID latitude longitude deploymentStart deploymentEnd",
        "locationName locationID cameraID deploymentGroups",
    ),
    "media": ("mediaID deploymentID timestamp filePath", "fileName mediaComments"),
    "observations": (
        "deploymentID mediaID observationType",
        "eventStart eventEnd scientificName count individualID sex observationTags "
        + " ".join(_BOX),
    ),
}


class _Event(NamedTuple):
    start: datetime
    end: datetime
    observation: Row


def read_package(descriptor: Path, folder: Path | None = None) -> Import:
    """Read datapackage.json and its tables. The photos are in `folder`, or else in the package."""
    try:
        package = json.loads(descriptor.read_bytes())
        paths = {r["name"]: Path(r["path"]) for r in package["resources"] if r["name"] in _TABLES}
        is_coarse = float(package.get("coordinatePrecision") or 0) > COARSEST
        ours = re.fullmatch(r"pardus(-\w+)", str(package.get("id")))
        deployments, media, observations = (_read(descriptor, n, paths[n]) for n in _TABLES)
    except KeyError as error:
        raise PardusError(
            f"{descriptor} is not a Camtrap DP 1.0 package: it lacks {error}"
        ) from None
    except (ValueError, TypeError, AttributeError) as error:
        raise PardusError(f"{descriptor} is not a Camtrap DP 1.0 package: {error}") from None
    stations = _stations(deployments)
    cameras = {row["deploymentID"]: row.value("cameraID") for row in deployments}
    dates, known = Dates([], []), {row.need("mediaID") for row in media}
    of_medium: dict[str, list[Row]] = defaultdict(list)
    events: dict[str, list[_Event]] = defaultdict(list)
    for row in observations:
        if plain(row.need("observationType")) not in ("animal", "human"):
            continue
        if row.value("mediaID") and row["mediaID"] not in known:
            raise row.error(f"medium {row['mediaID']!r} is not in the media table")
        if row.value("mediaID"):
            of_medium[row["mediaID"]].append(row)
        elif not ours:  # Our events only sum up our media, and would name their doubtful frames.
            start, end = (_moment(dates, row, f"event{edge}") for edge in ("Start", "End"))
            events[row["deploymentID"]].append(_Event(start, end, row))
    during = _during(media, events, dates)

    photos = list_photos(folder or descriptor.parent)
    finder = Finder(photos)
    labels = []
    for row in media:
        deployment = row.need("deploymentID")
        if deployment not in stations:
            raise row.error(f"deployment {deployment!r} is not in the deployments table")
        path, taken = row.need("filePath"), _moment(dates, row, "timestamp")
        # A file's name alone finds it only in a folder that the user has pointed to.
        found = finder.find(path) or (finder.find(row["fileName"]) if folder else [])
        label = Label(
            found[0] if len(found) == 1 else path,
            station=stations[deployment],
            camera=_tag(row["mediaComments"], "camera") or cameras[deployment],
            taken=taken.isoformat(),
        )
        said = _relevant(of_medium[row["mediaID"]], during[row["mediaID"]])
        labels += [_described(label, seen, ours[1] if ours else "") for seen in said] or [label]

    header = ("station", "camera", "start", "end", "session", "latitude", "longitude")
    sessions = [_tag(row["deploymentGroups"], "session") for row in deployments]
    table = (
        (
            *(stations[row["deploymentID"]], row.value("cameraID")),
            *(_moment(dates, row, f"deployment{edge}").isoformat() for edge in ("Start", "End")),
            session if all(sessions) else "",
            *(() if is_coarse else (row.number("latitude"), row.number("longitude"))),
        )
        for row, session in zip(deployments, sessions, strict=True)
    )
    notes = ["The package's coordinates are rounded, so its stations have no position."] * is_coarse
    return Import(only_labelled(photos, labels), labels, write_csv(header, table), notes)


def _read(descriptor: Path, name: str, path: Path) -> list[Row]:
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"its {name} table is outside its folder")
    required, others = map(str.split, _TABLES[name])
    columns = {**dict.fromkeys(required + others, ()), "age_class": ("lifeStage",)}
    return read_table(descriptor.parent / path, columns, required=required)


def _moment(dates: Dates, row: Row, column: str) -> datetime:
    moment = dates.read(row, column)
    if moment is None or moment.tzinfo is None:
        raise row.error(f"{column} {row[column]!r} is not a time such as 2024-01-31T18:30:00+02:00")
    return moment


def _during(
    media: list[Row], events: dict[str, list[_Event]], dates: Dates
) -> dict[str, list[Row]]:
    """Map each medium to the observations of the events that it was taken in."""
    timed = defaultdict(list)
    for row in media:
        if row["deploymentID"] in events:
            timed[row["deploymentID"]].append((_moment(dates, row, "timestamp"), row["mediaID"]))
    found = defaultdict(list)
    for deployment, frames in timed.items():
        times, names = zip(*sorted(frames), strict=True)
        for start, end, observation in events[deployment]:
            for name in names[bisect_left(times, start) : bisect_right(times, end)]:
                found[name].append(observation)
    return found


def _relevant(own: list[Row], of_event: list[Row]) -> list[Row]:
    """Keep people, and the names that can be tied to one animal in the frame."""
    people = [row for row in own + of_event if plain(row["observationType"]) == "human"]
    rows = own if any(row.value("individualID") for row in own) else of_event

    def is_alone(named: Row) -> bool:
        kin = [row for row in rows if row["scientificName"] == named["scientificName"]]
        return sum(row.number("count") or 1 for row in kin) == 1

    named = [row for row in rows if row.value("individualID")]
    return people[:1] or [row for row in named if row.value("bboxWidth") or is_alone(row)]


def _stations(deployments: list[Row]) -> dict[str, str]:
    """Name each deployment's station. Where one name covers two places, each takes its own."""
    names, first = {}, dict[str, tuple[float, float]]()
    for row in deployments:
        identifier = row.need("deploymentID")
        name = row.value("locationName") or row.value("locationID") or identifier
        latitude, longitude = row.number("latitude"), row.number("longitude")
        if latitude is None or longitude is None:
            raise row.error("a deployment needs a latitude and a longitude")
        place = latitude, longitude
        known = first.setdefault(plain(name), place)
        moved = max(abs(a - b) for a, b in zip(place, known, strict=True)) > 0.0006  # about 65 m
        names[identifier] = f"{name} {identifier}" if moved else name
    return names


def _tag(text: str, key: str) -> str:
    found = re.search(rf"(?:^|\|) *{key}: *([^|]*)", text)
    return found[1].strip() if found else ""


def _described(label: Label, observation: Row, tag: str) -> Label:
    """`tag` is for codes that Pardus gave, since every project has its own A0001."""
    if plain(observation["observationType"]) == "human":
        return replace(label, content="person")
    x, y, width, height = box = [observation.number(column) for column in _BOX]
    if 0 < box.count(None) < len(box):
        raise observation.error(f"give all of {', '.join(_BOX)}, or none")
    name = observation.name("individualID")
    return replace(
        label,
        name=name + tag if re.fullmatch(r"A\d{4,}", name) else name,
        species=observation.value("scientificName"),
        of_event="" if observation.value("mediaID") else "yes",
        side=word(_tag(observation["observationTags"], "side"), "side") or "",
        sex=read_word(observation, "sex"),
        age_class=read_word(observation, "age_class"),
        x=x,
        y=y,
        width=width,
        height=height,
    )
