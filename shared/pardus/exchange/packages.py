"""Reading a Camtrap DP package. Standard library only. Media at URLs are never fetched."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path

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
        f"eventStart eventEnd individualID sex observationTags {' '.join(_BOX)}",
    ),
}


def read_package(descriptor: Path, folder: Path | None = None) -> Import:
    """Read datapackage.json and its tables. The photos are in `folder`, or else in the package."""
    try:
        package = json.loads(descriptor.read_bytes())
        paths = {r["name"]: Path(r["path"]) for r in package["resources"] if r["name"] in _TABLES}
        is_coarse = float(package.get("coordinatePrecision") or 0) > COARSEST
        deployments, media, observations = (_read(descriptor, n, paths[n]) for n in _TABLES)
    except KeyError as error:
        raise PardusError(
            f"{descriptor} is not a Camtrap DP 1.0 package: it lacks {error}"
        ) from None
    except (ValueError, TypeError, AttributeError) as error:
        raise PardusError(f"{descriptor} is not a Camtrap DP 1.0 package: {error}") from None
    stations = _stations(deployments)
    cameras = {row["deploymentID"]: row.value("cameraID") for row in deployments}
    of_medium: dict[str, list[Row]] = defaultdict(list)
    of_deployment: dict[str, list[Row]] = defaultdict(list)
    known = {row.need("mediaID") for row in media}
    for row in observations:
        if not row.value("individualID") and plain(row.need("observationType")) != "human":
            continue
        if row.value("mediaID") and row["mediaID"] not in known:
            raise row.error(f"medium {row['mediaID']!r} is not in the media table")
        if row.value("mediaID"):
            of_medium[row["mediaID"]].append(row)
        else:
            of_deployment[row["deploymentID"]].append(row)

    photos = list_photos(folder or descriptor.parent)
    finder, dates = Finder(photos), Dates([], [])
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
        during = [
            event
            for event in of_deployment[deployment]
            if _moment(dates, event, "eventStart") <= taken <= _moment(dates, event, "eventEnd")
        ]
        own = of_medium[row.need("mediaID")]
        said = own + [event for event in during if not own or not event.value("individualID")]
        labels += [_described(label, observation) for observation in said] or [label]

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


def _stations(deployments: list[Row]) -> dict[str, str]:
    """Name each deployment's station. Where one name covers two places, each takes its own."""
    names, first = {}, dict[str, tuple[float, float]]()
    for row in deployments:
        identifier = row.need("deploymentID")
        name = row.value("locationName") or row.value("locationID") or identifier
        place = row.number("latitude") or 0.0, row.number("longitude") or 0.0
        known = first.setdefault(plain(name), place)
        moved = max(abs(a - b) for a, b in zip(place, known, strict=True)) > 0.0006  # about 65 m
        names[identifier] = f"{name} {identifier}" if moved else name
    return names


def _tag(text: str, key: str) -> str:
    found = re.search(rf"(?:^|\|) *{key}: *([^|]*)", text)
    return found[1].strip() if found else ""


def _described(label: Label, observation: Row) -> Label:
    if plain(observation["observationType"]) == "human":
        return replace(label, content="person")
    x, y, width, height = map(observation.number, _BOX)
    return replace(
        label,
        name=observation["individualID"],
        side=word(_tag(observation["observationTags"], "side"), "side") or "",
        sex=read_word(observation, "sex"),
        age_class=read_word(observation, "age_class"),
        x=x,
        y=y,
        width=width,
        height=height,
    )
