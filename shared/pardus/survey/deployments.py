"""Which camera stood where and when, and how that places a photo."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache

import numpy as np
import pyproj
from scipy.spatial import KDTree

from pardus.errors import PardusError
from pardus.exchange.tables import quoted, whole

SHARED_DIGITS = 1  # of a degree: a grid of about 11 km
STRAY = 200_000  # metres
Period = tuple[datetime, datetime]
_Key = tuple[str, ...]


@dataclass(frozen=True)
class Deployment:
    """A station's camera, or all of its cameras, over one period. Times are true local times."""

    station: str
    camera: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    x: float | None = None  # projected metres, where the table gives them
    y: float | None = None
    start: datetime | None = None
    end: datetime | None = None
    outages: tuple[Period, ...] = ()
    utc_offset: timedelta | None = None  # at set-up: a camera keeps no summer time
    clock_offset: timedelta = timedelta()  # added to the camera's clock
    site: str | None = None
    session: str | None = None

    @property
    def name(self) -> str:
        return f"{self.site}/{self.station}" if self.site else self.station

    def degrees(self, *, exact: bool) -> tuple[float, float] | None:
        """Return the latitude and longitude, rounded for sharing unless `exact`."""
        if self.latitude is None or self.longitude is None:
            return None
        digits = 7 if exact else SHARED_DIGITS
        return round(self.latitude, digits), round(self.longitude, digits)

    @cached_property
    def periods(self) -> list[Period]:
        """The stretches between outages. A missing start or end leaves that side open."""
        periods, start, end = [], self.start or datetime.min, self.end or datetime.max
        for failed, mended in sorted(self.outages):
            periods.append((start, min(failed, end)))
            start = max(start, mended)
        return [(a, b) for a, b in (*periods, (start, end)) if a < b]

    def nights(self) -> set[date]:
        """Return the nights, named by their evening, on which it worked through midnight."""
        if self.end is None:
            return set()
        return {
            start.date() + timedelta(days)
            for start, end in self.periods
            for days in range((end.date() - start.date()).days)
        }

    def time_outside(self, moment: datetime) -> timedelta:
        return max((self.start or moment) - moment, moment - (self.end or moment), timedelta())


@dataclass(frozen=True)
class Place:
    station: str | None
    camera: str | None
    taken: datetime | None
    deployment: Deployment | None = None  # the row that set the clock


@lru_cache(maxsize=2**16)
def name_key(name: str) -> _Key:
    """Make `Station 03`, `station_3` and `3` one name, and keep `1.12` apart from `11.2`."""
    words = re.findall(r"\d+|[^\W\d_]+", whole(unicodedata.normalize("NFKC", name).casefold()))
    key = [word.lstrip("0") or "0" for word in words if word not in ("station", "camera", "cam")]
    return tuple(key or words or [name])


class Deployments:
    """A project's deployments, indexed by station."""

    def __init__(self, rows: Iterable[Deployment] = ()) -> None:
        self.rows = list(rows)
        self.stations: dict[str, list[Deployment]] = defaultdict(list)
        self._by_key: dict[_Key, set[str]] = defaultdict(set)
        self._by_bare_key: dict[_Key, set[str]] = defaultdict(set)
        self._by_camera: dict[_Key, list[Deployment]] = defaultdict(list)
        for row in self.rows:
            self.stations[row.name].append(row)
            self._by_key[name_key(row.name)].add(row.name)
            self._by_bare_key[name_key(row.station)].add(row.name)
            if row.camera:
                self._by_camera[name_key(row.camera)].append(row)
        self.stations = dict(self.stations)
        self._find = lru_cache(maxsize=2**16)(self._search)

    def place(
        self, station: str | None, camera: str | None, clock: datetime | None, serial: str | None
    ) -> Place:
        """Give a photo the table's name for its station, and correct its camera's clock."""
        if listed := self._find(station, camera):
            station, camera = listed
        elif serial and clock and not station:
            rows = self._by_camera.get(name_key(serial), [])
            names = {row.name for row in rows if not row.time_outside(clock + row.clock_offset)}
            station = names.pop() if len(names) == 1 else None
        rows = self.rows_for(station, camera, serial)
        if clock is None or not rows:
            return Place(station, camera or serial, clock)
        outside = [row.time_outside(clock + row.clock_offset) for row in rows]
        nearest = [row for row, gap in zip(rows, outside, strict=True) if gap == min(outside)]
        if len({row.clock_offset for row in nearest}) > 1:
            return Place(station, camera or serial, None)  # Two corrections fit: it is unknown.
        return Place(station, camera or serial, clock + nearest[0].clock_offset, nearest[0])

    def rows_for(self, station: str | None, *names: str | None) -> list[Deployment]:
        """Return the rows that may be of a station's camera, which goes by any of `names`."""
        rows = self.stations.get(station or "", [])
        keys = {name_key(name) for name in names if name}
        own = [row for row in rows if row.camera and name_key(row.camera) in keys]
        shared = [row for row in rows if not row.camera]
        return own or shared or (rows if not names[0] else [])

    def worked_at(self, station: str | None, moment: datetime) -> bool:
        rows = self.stations.get(station or "", [])
        return any(start <= moment <= end for row in rows for start, end in row.periods)

    def require(self, purpose: str, needs: Mapping[str, Callable[[Deployment], object]]) -> None:
        """Refuse unless every row has each thing that is needed."""
        if not self.rows:
            raise PardusError(f"{purpose} needs a deployments table; see `pardus deployments`")
        for what, has in needs.items():
            if lacking := [row.name for row in self.rows if not has(row)]:
                raise PardusError(
                    f"{purpose} needs {what}, which the deployments table does not give for "
                    + quoted(lacking)
                )

    def _search(self, station: str | None, camera: str | None) -> tuple[str, str | None] | None:
        """Find the longest run of a photo's folder levels that names a listed station."""
        if not station:
            return None
        levels = station.split("/")
        ends = list(range(len(levels), 0, -1))
        if camera:  # Last, as `site/station/` folders look like `station/camera/`.
            levels.append(camera)
            ends.append(len(levels))
        for end in ends:
            for start in range(end):
                key = name_key("/".join(levels[start:end]))
                names = self._by_key.get(key) or (start == 0 and self._by_bare_key.get(key))
                is_camera = end == ends[-1] and camera and camera.casefold().startswith("cam")
                if names and len(names) == 1 and not is_camera:
                    return min(names), levels[end] if end < len(levels) else None
        return None

    @cached_property
    def positions(self) -> tuple[dict[str, tuple[float, float]], str]:
        """Return each located station's east and north in metres, and the projection's name."""
        if given := {r.name: (r.x, r.y) for r in self.rows if r.x is not None and r.y is not None}:
            return given, "as in the deployments table"
        degrees = {
            row.name: (row.longitude, row.latitude)
            for row in self.rows
            if row.longitude is not None and row.latitude is not None
        }
        if not degrees:
            return {}, ""
        crs = _projection(list(degrees.values()))
        project = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform
        return {name: project(*point) for name, point in degrees.items()}, crs

    @cached_property
    def strays(self) -> list[str]:
        """The stations that are so far from all others that their position may be mistyped."""
        if len(positions := self.positions[0]) < 3:
            return []
        points = np.nan_to_num(list(positions.values()), posinf=1e9)
        nearest = KDTree(points).query(points, k=2)[0][:, 1]
        return [name for name, metres in zip(positions, nearest, strict=True) if metres > STRAY]


def _projection(points: Sequence[tuple[float, float]]) -> str:
    """Choose the UTM zone, or for a survey much wider than one, an equidistant projection."""
    longitudes, latitudes = zip(*points, strict=True)
    east, north = ((min(values) + max(values)) / 2 for values in (longitudes, latitudes))
    if max(longitudes) - min(longitudes) > 6:
        return f"+proj=aeqd +lon_0={round(east)} +lat_0={round(north)} +datum=WGS84"
    return f"EPSG:{(32601 if north >= 0 else 32701) + math.floor((east + 180) / 6) % 60}"
