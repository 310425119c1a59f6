"""Writing a Camtrap DP 1.0.2 package."""

import json
import mimetypes
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache

from pardus.exchange.options import ExportOptions
from pardus.exchange.tables import write_csv
from pardus.survey.deployments import SHARED_DIGITS, Deployment
from pardus.survey.records import Copier, File, Observation, Shot, Survey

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
                placed.append((shot, stint, stint.stamp(shot.taken)))
                break

    def files() -> Iterator[File]:
        everywhere = [stint for own in stints.values() for stint in own]
        yield (
            "datapackage.json",
            json.dumps(_package(survey, everywhere, options), indent=2).encode(),
        )
        yield _table("deployments", [_deployment(stint, options) for stint in everywhere])
        media, observations = [], []
        for shot, stint, stamp in placed:
            path = shot.path
            if options.photos and _is_public(shot) and (data := copy(shot)):
                path = f"media/{shot.sha256}.jpg"
                yield path, data
            common = {"deploymentID": stint.id, "mediaID": shot.sha256}
            media.append({**common, "timestamp": stamp, **_medium(shot, path)})
            common |= {"eventStart": stamp, "eventEnd": stamp, "observationLevel": "media"}
            observations += [
                {**common, **_observation(survey, shot, seen)}
                for seen in shot.observations or [None]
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


def _observation(survey: Survey, shot: Shot, seen: Observation | None) -> _Record:
    record: dict[str, object] = {
        "observationID": f"s{seen.id}" if seen else f"p{shot.id}",
        "eventID": shot.event and f"e{shot.event}",
        "observationType": "animal" if seen else "vehicle" if shot.status == "vehicle" else "blank",
        "classificationMethod": "human" if seen and seen.confirmed else "machine",
        "classifiedBy": None if seen and seen.confirmed else "Pardus",
    }
    if seen:
        box = (min(max(round(value, 6), 1e-6), 1) for value in seen.box)
        record |= zip(("bboxX", "bboxY", "bboxWidth", "bboxHeight"), box, strict=True)
        tags = {"side": seen.is_target and seen.side, "flank": seen.flank}
        record |= {
            "count": 1,
            "scientificName": survey.scientific_name if seen.is_target else None,
            "observationTags": " | ".join(f"{key}:{value}" for key, value in tags.items() if value),
        }
    if seen and (animal := seen.animal):
        record |= {"individualID": animal.name or animal.code, "sex": animal.sex}
        record["lifeStage"] = animal.life_stage
    return record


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
            "observationLevel": ["media"],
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
