"""Writing a Camtrap DP 1.0.2 package."""

import json
import mimetypes
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache

from pardus.exchange.options import ExportOptions
from pardus.exchange.tables import write_csv
from pardus.survey.deployments import SHARED_DIGITS, Deployment
from pardus.survey.headcount import headcount
from pardus.survey.records import Animal, Copier, File, Observation, Shot, Survey

STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2/"
# The standard wants every column, used or not, in this order.
FIELDS = {
    "deployments": """deploymentID locationID locationName latitude longitude coordinateUncertainty
        deploymentStart deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight
        cameraDepth cameraTilt cameraHeading detectionDistance timestampIssues baitUse featureType
        habitat deploymentGroups deploymentTags deploymentComments""",
    "media": """mediaID deploymentID captureMethod timestamp filePath filePublic fileName
        fileMediatype exifData favorite mediaComments""",
    "observations": """observationID deploymentID mediaID eventID eventStart eventEnd
        observationLevel observationType cameraSetupType scientificName count lifeStage sex behavior
        individualID individualPositionRadius individualPositionAngle individualSpeed bboxX bboxY
        bboxWidth bboxHeight classificationMethod classifiedBy classificationTimestamp
        classificationProbability observationTags observationComments""",
}
_ROUNDING_ERROR = round(0.71 * 111_320 * 10.0**-SHARED_DIGITS)  # metres: half a cell's diagonal
_Record = Mapping[str, object]


@dataclass(frozen=True)
class _Stint:
    """A deployment in the standard's sense, which an outage ends."""

    id: str
    row: Deployment
    start: datetime
    end: datetime

    def stamp(self, moment: datetime) -> str:
        zone = timezone(self.row.utc_offset or timedelta())
        return moment.replace(tzinfo=zone).isoformat(timespec="seconds")


def write_camtrap_dp(
    survey: Survey, options: ExportOptions, copy: Copier
) -> tuple[Iterator[File], list[str]]:
    """Return the package's files, and notes on what it leaves out."""
    table = survey.deployments
    needs = {
        "a latitude and longitude": lambda row: row.latitude is not None,
        "a start and an end": lambda row: row.end,
        "a time zone": lambda row: row.utc_offset is not None,
        "some time at work": lambda row: row.periods,
    }
    table.require("Camtrap DP", needs)
    stints: dict[Deployment, list[_Stint]] = {}
    for number, row in enumerate(dict.fromkeys(table.rows), 1):
        periods = enumerate(row.periods, 1)
        stints[row] = [_Stint(f"d{number}-{part}", row, *period) for part, period in periods]
    placed = []
    for shot in survey.shots:
        rows = table.rows_for(shot.station, shot.camera, shot.serial)
        for stint in (s for row in rows or table.rows_for(shot.station, None) for s in stints[row]):
            if shot.taken and stint.start <= shot.taken <= stint.end:
                placed.append((shot, stint, shot.taken))
                break

    def files() -> Iterator[File]:
        everywhere = [stint for own in stints.values() for stint in own]
        yield (
            "datapackage.json",
            json.dumps(_package(survey, everywhere, options), indent=2).encode(),
        )
        yield _table("deployments", [_deployment(stint, options) for stint in everywhere])
        media, events = [], defaultdict(list)
        for shot, stint, taken in placed:
            path = shot.path
            if options.photos and _is_public(shot) and (data := copy(shot)):
                path = f"media/{shot.sha256}.jpg"
                yield path, data
            place = {"deploymentID": stint.id, "timestamp": stint.stamp(taken)}
            media.append({**place, **_medium(shot, path)})
            events[stint, shot.event].append((shot, taken))
        observations = [
            record
            for (stint, _), event in events.items()
            for record in _observations(survey, stint, event)
        ]
        yield _table("media", media)
        yield _table("observations", observations)

    notes = [f"Photos: {len(placed)}."]
    if lost := len(survey.shots) - len(placed):
        notes.append(f"Photos left out as having no time, or outside every deployment: {lost}.")
    return files(), notes


def _table(name: str, records: Sequence[_Record]) -> File:
    header = FIELDS[name].split()
    return f"{name}.csv", write_csv(header, (map(record.get, header) for record in records))


def _deployment(stint: _Stint, options: ExportOptions) -> _Record:
    row = stint.row
    latitude, longitude = row.degrees(exact=options.exact_coordinates) or (None, None)
    return {
        "deploymentID": stint.id,
        "locationID": row.name,
        "locationName": row.name,
        "latitude": latitude,
        "longitude": longitude,
        "coordinateUncertainty": None if options.exact_coordinates else _ROUNDING_ERROR,
        "deploymentStart": stint.stamp(stint.start),
        "deploymentEnd": stint.stamp(stint.end),
        "cameraID": row.camera,
        "deploymentGroups": row.session and f"session:{row.session}",
    }


def _is_public(shot: Shot) -> bool:
    return shot.status != "vehicle"  # Its driver or its number plate may show.


def _medium(shot: Shot, path: str) -> _Record:
    """A path that the standard forbids is changed, and then kept whole as the file's name."""
    allowed = re.sub(r"^[./~]+|\.(?=\.)|[\r\n]", "_", path)
    return {
        "mediaID": shot.sha256,
        "captureMethod": "activityDetection",
        "filePath": allowed,
        "filePublic": str(_is_public(shot)).lower(),
        "fileName": shot.path.rpartition("/")[2] if allowed == shot.path else shot.path,
        "fileMediatype": _media_type(path.rpartition(".")[2]),
        "mediaComments": shot.camera and f"camera:{shot.camera}",
    }


@lru_cache
def _media_type(suffix: str) -> str:
    known = mimetypes.guess_type(f"x.{suffix}")[0] or ""
    return known if known.startswith("image/") else "image/jpeg"


def _observations(
    survey: Survey, stint: _Stint, event: Sequence[tuple[Shot, datetime]]
) -> Iterator[_Record]:
    """Yield one deployment's share of an event: as a whole, then photo by photo."""
    shots, times = zip(*event, strict=True)
    name = f"{stint.id}-e{shots[0].event}"

    def heading(level: str, start: datetime, end: datetime) -> _Record:
        return {
            "deploymentID": stint.id,
            "eventID": name,
            "eventStart": stint.stamp(start),
            "eventEnd": stint.stamp(end),
            "observationLevel": level,
            "classificationMethod": "machine",
            "classifiedBy": "Pardus",
        }

    whole = heading("event", min(times), max(times))
    for number, record in enumerate(_in_event(survey, shots), 1):
        yield {**whole, "observationID": f"{name}-{number}", **record}
    for shot, taken in event:
        frame = {**heading("media", taken, taken), "mediaID": shot.sha256}
        yield from ({**frame, **_sighting(survey, seen)} for seen in shot.observations)
        if not shot.observations:
            yield {**frame, "observationID": f"p{shot.id}", **_no_animal([shot])}


def _in_event(survey: Survey, shots: Sequence[Shot]) -> list[_Record]:
    """Event-level rows are summed, so no two may be of one animal."""
    known, unknown, others = headcount(shots)
    records = [_animals(survey.scientific_name, 1, animal) for animal in known]
    records += [_animals(s, n) for s, n in ((survey.scientific_name, unknown), ("", others)) if n]
    if not records or any(shot.status == "vehicle" for shot in shots):
        records.append(_no_animal(shots))
    return records


def _sighting(survey: Survey, seen: Observation) -> _Record:
    box = (min(max(round(value, 6), 1e-6), 1) for value in seen.box)
    tags = {"side": seen.is_target and seen.side, "flank": seen.flank}
    return {
        "observationID": f"s{seen.id}",
        **_animals(survey.scientific_name if seen.is_target else "", 1, seen.animal),
        **dict(zip(("bboxX", "bboxY", "bboxWidth", "bboxHeight"), box, strict=True)),
        **({"classificationMethod": "human", "classifiedBy": None} if seen.confirmed else {}),
        "observationTags": " | ".join(f"{key}:{value}" for key, value in tags.items() if value),
    }


def _animals(species: str, count: int, animal: Animal | None = None) -> _Record:
    return {
        "observationType": "animal",
        "scientificName": species,
        "count": count,
        "individualID": animal and (animal.name or animal.code),
        "sex": animal and animal.sex,
        "lifeStage": animal and animal.life_stage,
    }


def _no_animal(shots: Sequence[Shot]) -> _Record:
    has_vehicle = any(shot.status == "vehicle" for shot in shots)
    return {"observationType": "vehicle" if has_vehicle else "blank"}


def _package(survey: Survey, stints: list[_Stint], options: ExportOptions) -> _Record:
    points = (stint.row.degrees(exact=options.exact_coordinates) or () for stint in stints)
    latitudes, longitudes = zip(*points, strict=True)
    west, south, east, north = min(longitudes), min(latitudes), max(longitudes), max(latitudes)
    corners = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return {
        "profile": f"{STANDARD}camtrap-dp-profile.json",
        "name": survey.project.lower(),
        "id": f"pardus-{survey.tag}",
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "contributors": [{"title": survey.project, "role": "contributor"}],
        "sources": [{"title": "Pardus"}],
        "project": {
            "title": survey.project,
            "samplingDesign": "targeted",
            "captureMethod": ["activityDetection"],
            "individualAnimals": True,
            "observationLevel": ["media", "event"],
        },
        **({} if options.exact_coordinates else {"coordinatePrecision": 10.0**-SHARED_DIGITS}),
        "spatial": {
            "type": "Polygon",
            "bbox": [west, south, east, north],
            "coordinates": [corners],
        },
        "temporal": {
            "start": min(stint.start for stint in stints).date().isoformat(),
            "end": max(stint.end for stint in stints).date().isoformat(),
        },
        "taxonomic": [{"scientificName": name} for name in [survey.scientific_name] if name],
        "resources": [
            {
                "name": name,
                "path": f"{name}.csv",
                "profile": "tabular-data-resource",
                "format": "csv",
                "mediatype": "text/csv",
                "encoding": "utf-8",
                "schema": f"{STANDARD}{name}-table-schema.json",
            }
            for name in FIELDS
        ],
    }
