"""Journeys that no animal could make, which mean a false match or a wrong clock."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

TOP_SPEED = 20 / 3.6  # metres a second, kept up between two stations
CLOCK_SLACK = 300  # seconds by which two stations' clocks may differ
DAY = 86_400


class Stop(NamedTuple):
    individual: int
    taken: datetime  # in one time zone throughout
    station: str
    sighting: int


@dataclass(frozen=True)
class Journey:
    individual_id: int
    first_sighting_id: int
    second_sighting_id: int
    metres: float
    seconds: float


def impossible_journeys(
    stops: Iterable[Stop], positions: Mapping[str, tuple[float, float]], *, km_per_day: float
) -> list[Journey]:
    """Return each individual's consecutive sightings that are too far apart for the time."""
    journeys = []
    for a, b in pairwise(sorted(stop for stop in stops if stop.station in positions)):
        metres = math.dist(positions[a.station], positions[b.station])
        seconds = (b.taken - a.taken).total_seconds()
        reach = min(TOP_SPEED * (seconds + CLOCK_SLACK), 1000 * km_per_day * max(seconds / DAY, 1))
        if a.individual == b.individual and metres > reach:
            journeys.append(Journey(a.individual, a.sighting, b.sighting, metres, seconds))
    return journeys
