"""Reading a deployments table, in Pardus's column names or camtrapR's, Camtrap DP's and others'."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple

import pyproj

from pardus.errors import PardusError
from pardus.exchange.tables import (
    Row,
    Source,
    parse_number,
    plain,
    quoted,
    read_table,
    refuse_grouped,
    whole,
)
from pardus.exchange.times import Dates, read_duration, read_zone
from pardus.survey.deployments import Deployment, Period, name_key

MAX_ROWS = 20_000
MAX_YEARS = 30
SAME_PLACE = 100  # metres between the cameras of one station
DAY_END = time(23, 59, 59)
_UNITS = ("seconds", "s", "minutes", "min", "hours", "h", "days")
_OUTAGES = range(1, 10)
COLUMNS = {
    "station": [
        *("station id", "station name", "station no", "station number", "station code"),
        *("location name", "location id", "location", "placename"),
        *("trap", "trap id", "detector", "site", "site id", "site name", "deployment id"),
    ],
    "site": ["site id", "site name"],
    "camera": ["camera id", "camera name", "cam", "serial"],
    "latitude": ["lat", "decimal latitude", "lat dd", "latitude dd", "gps lat", "gps latitude"],
    "longitude": [
        *("lon", "long", "lng", "decimal longitude", "lon dd", "long dd", "longitude dd"),
        *("gps lon", "gps long", "gps longitude"),
    ],
    "x": ["utm x", "easting", "utm e"],
    "y": ["utm y", "northing", "utm n"],
    "epsg": ["epsg code", "crs"],
    "zone": ["utm zone"],
    "start": [
        *("start date", "date start", "deployment start", "deployment date", "date deployed"),
        *("setup", "setup date", "date setup", "date set", "deployed", "from"),
    ],
    "end": [
        *("end date", "date end", "deployment end", "retrieval", "retrieval date"),
        *("date retrieved", "retrieved", "removal date", "date removed", "stop", "to"),
    ],
    "start time": ["setup time"],
    "end time": ["retrieval time"],
    "timezone": ["tz", "utc offset"],
    "clock offset": [
        f"{name} {unit}"
        for name in ("clock offset", "clock correction", "time correction")
        for unit in ("", *_UNITS)
    ],
    "session": ["season"],
    "outages": ["outage"],
    **{
        f"outage {n} {edge}": [
            f"{word} {number} {end}"
            for word in ("outage", "problem")
            for number in ((n, "") if n == 1 else (n,))
            for end in (edge, other)
        ]
        for n in _OUTAGES
        for edge, other in (("start", "from"), ("end", "to"))
    },
}
_DATES = [column for column in COLUMNS if column.endswith(("start", "end"))]
_DEGREES = re.compile(
    r"([NSEW]?) ?(-?)([\d.,]+)[°º ]*(?:([\d.,]+)['\N{PRIME}\N{RIGHT SINGLE QUOTATION MARK} ]*)?"
    r"(?:([\d.,]+)[\"'\N{DOUBLE PRIME}\N{RIGHT DOUBLE QUOTATION MARK} ]*)?([NSEW]?)"
)


class Sheet(NamedTuple):
    rows: list[Deployment]
    notes: list[str]  # names the columns that were passed over, in case one mattered


def read_deployments(source: Source, *, name: str = "the deployments table") -> Sheet:
    """Return one deployment for each row, or refuse the whole table."""
    rows = read_table(source, COLUMNS, required=["station"], name=name)
    if not 0 < len(rows) <= MAX_ROWS:
        raise PardusError(f"{name} has {len(rows)} rows; it needs from 1 to {MAX_ROWS}")
    unused = [title for title in rows[0].header if title and title not in rows[0].titles.values()]
    for title in unused:
        if re.search("clock|drift|offset|correction", title, re.IGNORECASE):
            raise PardusError(
                f"{rows[0].table} has a column {title!r}, which would be ignored; name it 'clock "
                "offset' if it is to be added to the camera's clock, 'timezone' if it is one, "
                "or remove it"
            )
    rows = [_spread(row) for row in rows]
    dates = Dates(rows, _DATES)
    zones = {row.value("timezone"): row for row in rows}
    zone_named = {text: read_zone(row, "timezone") for text, row in zones.items()}
    if len(named := [zone for zone in zone_named.values() if zone]) == 1:
        zone_named[""] = named[0]  # People write it once.
    on_one_grid = _share_a_grid(rows)
    deployments = []
    first: dict[tuple[str, ...], tuple[Row, Deployment]] = {}
    for row in rows:
        new = _deployment(row, dates, zone_named[row.value("timezone")])
        new = new if on_one_grid else replace(new, x=None, y=None)
        earlier, old = first.setdefault(name_key(new.name), (row, new))
        if (apart := _metres(old, new)) > SAME_PLACE:
            raise row.error(
                f"station {new.name!r} is {apart:.0f} m from its place on line {earlier.line}; "
                "give a moved station a new name, or tell the two apart in a site column"
            )
        if old.x is None and old.latitude is None:
            first[name_key(new.name)] = row, replace(new, station=old.station, site=old.site)
        deployments.append(new)
    notes = [f"Columns that are not used: {quoted(unused, 30)}."] if unused else []
    return Sheet([placed_as(first[name_key(row.name)][1], row) for row in deployments], notes)


def placed_as(station: Deployment, row: Deployment) -> Deployment:
    """Give a row its station's spelling and position, which people write once."""
    shared = ("station", "site", "latitude", "longitude", "x", "y")
    return replace(row, **{key: getattr(station, key) for key in shared})


def _share_a_grid(rows: Sequence[Row]) -> bool:
    """Whether x and y can serve as they are. If not, every row has degrees to project afresh."""
    grids = {
        (row.name("epsg").upper().removeprefix("EPSG:"), re.sub(r"\D.*", "", row.value("zone")))
        if row.value("x") and not row.value("latitude")
        else None
        for row in rows
        if row.value("x") or row.value("latitude")
    }
    lacking = [r for r in rows if r.value("x") and not (r.value("latitude") or r.value("epsg"))]
    if len(grids) > 1 and lacking:
        raise lacking[0].error(
            "the table mixes zones, or metres and degrees, so x and y need an epsg column"
        )
    return len(grids) <= 1


def _spread(row: Row) -> Row:
    """Join dates to times given apart, and move a list of outages to the numbered columns."""
    cells = dict(row.cells)
    for edge in ("start", "end"):
        if row.value(edge) and row.value(f"{edge} time"):
            cells[edge] = f"{row[edge]} {row[f'{edge} time']}"
        elif row.value(f"{edge} time"):
            cells[edge] = row[f"{edge} time"]
    free = [n for n in _OUTAGES if not row.value(f"outage {n} start")]
    for text in filter(str.strip, re.split("[;|\n]", row.value("outages"))):
        edges = re.split(r"\.\.| to | - |\N{EN DASH}|(?<=-\d\d)/|(?<=:\d\d)/", text)
        if len(edges) != 2 or not free:
            raise row.error(f"write up to 9 outages as 2024-01-05..2024-01-09; not {text!r}")
        n = free.pop(0)
        cells[f"outage {n} start"], cells[f"outage {n} end"] = map(str.strip, edges)
    return replace(row, cells=cells)


def _deployment(row: Row, dates: Dates, zone: tzinfo | None) -> Deployment:
    station = whole(row.need("station"))
    if not plain(station):
        raise row.error(f"{station!r} cannot name a station; it has no letter or digit")
    if plain(station) in ("total", "totals", "grandtotal", "sum") and not row.value("start"):
        raise row.error("remove the row of totals")
    start, end = dates.read(row, "start"), dates.read(row, "end", clock=DAY_END)
    if end and not start:
        raise row.error("there is an end but no start")
    zone = zone or (start.tzinfo if start else None)
    utc_offset = None
    if zone and (start or isinstance(zone, timezone)):
        moment = start or datetime(2000, 1, 1)
        utc_offset = (
            moment.astimezone(zone).utcoffset() if moment.tzinfo else zone.utcoffset(moment)
        )

    def local(moment: datetime) -> datetime:
        if moment.tzinfo and utc_offset is not None:
            moment = moment.astimezone(timezone(utc_offset))
        return moment.replace(tzinfo=None)

    start, end = start and local(start), end and local(end)
    if start and end and not start <= end < start + timedelta(days=366 * MAX_YEARS):
        raise row.error(f"the end must follow the start, by less than {MAX_YEARS} years")
    outages: list[Period] = []
    for n in _OUTAGES:
        # Given as dates, an outage runs from noon to noon; one date alone is the night after it.
        failed, mended = (
            dates.read(row, f"outage {n} {e}", clock=time(12)) for e in ("start", "end")
        )
        if not failed and not mended:
            continue
        if not failed or not (mended := mended or end) or local(mended) < local(failed):
            raise row.error("an outage needs a start, and an end that follows it")
        outages.append((local(failed), local(mended) + timedelta(days=mended == failed)))
    latitude, longitude, x, y = _position(row)
    site = row.name("site") if row.title("site") != row.title("station") else ""
    return Deployment(
        station=station,
        camera=row.name("camera") or None,
        latitude=latitude,
        longitude=longitude,
        x=x,
        y=y,
        start=start,
        end=end,
        outages=tuple(outages),
        utc_offset=utc_offset,
        clock_offset=read_duration(row, "clock offset"),
        site=site or None,
        session=row.name("session") or None,
    )


def _position(row: Row) -> tuple[float | None, float | None, float | None, float | None]:
    latitude, longitude = _degrees(row, "latitude", 90, "NS"), _degrees(row, "longitude", 180, "EW")
    if (latitude is None) != (longitude is None):
        raise row.error("give both latitude and longitude, or neither")
    if latitude == longitude == 0:
        raise row.error("0, 0 is what a camera with no GPS writes; give the position or a blank")
    if latitude is not None:
        return latitude, longitude, None, None
    x, y = row.number("x"), row.number("y")
    if x is None and y is None:
        return None, None, None, None
    if x is None or y is None:
        raise row.error("give both x and y, or neither")
    if abs(x) <= 180 and abs(y) <= 90 and not (x.is_integer() and y.is_integer()):
        raise row.error("x and y are for metres; name columns of degrees longitude and latitude")
    if unit := re.search(r"\b(km|ft|feet|miles?)\b", row.title("x").lower()):
        raise row.error(f"x and y are for metres, not {unit[0]}")
    refuse_grouped(row, "x")
    refuse_grouped(row, "y")
    if code := row.name("epsg").upper().removeprefix("EPSG:"):
        try:
            crs = pyproj.CRS.from_epsg(code)
            if crs.axis_info[0].unit_name != "metre":
                raise row.error(f"EPSG:{code} is not in metres")
            longitude, latitude = pyproj.Transformer.from_crs(
                crs, "EPSG:4326", always_xy=True
            ).transform(x, y, errcheck=True)
        except pyproj.exceptions.ProjError:
            raise row.error(f"x and y cannot be placed with EPSG code {code!r}") from None
    return latitude, longitude, x, y


def _degrees(row: Row, column: str, limit: int, poles: str) -> float | None:
    """Read decimal degrees, or degrees, minutes and seconds with a compass letter."""
    if not (text := row.value(column)):
        return None
    value = parse_number(text)
    if value is None and (found := _DEGREES.fullmatch(text.upper())):
        pole = found[1] + found[6]
        parts = [parse_number(part or "0") for part in found.group(3, 4, 5)]
        degrees, minutes, seconds = (math.nan if part is None else part for part in parts)
        if pole in ("", *poles) and (pole or "°" in text) and minutes < 60 and seconds < 60:
            sign = -1 if found[2] or pole in ("S", "W") else 1
            value = sign * (degrees + minutes / 60 + seconds / 3600)
    if value is None or not abs(value) <= limit:
        raise row.error(f"{column} {text!r} is not in degrees from -{limit} to {limit}")
    titled = re.search(r"[(\[]\W*(s|south|w|west)\W*$", row.title(column), re.IGNORECASE)
    return -abs(value) if titled and not re.search("[NE]", text) else value


def _metres(a: Deployment, b: Deployment) -> float:
    if a.x is not None and a.y is not None and b.x is not None and b.y is not None:
        return math.dist((a.x, a.y), (b.x, b.y))
    if a.latitude is None or b.latitude is None:
        return 0
    geod = pyproj.Geod(ellps="WGS84")
    return float(geod.inv(a.longitude, a.latitude, b.longitude, b.latitude)[2])
