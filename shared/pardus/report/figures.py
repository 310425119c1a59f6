"""The geometry of the report's three figures. No coordinate reaches the page."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise

from pardus.survey.histories import night_of
from pardus.survey.records import Animal, Survey

WIDTH, HEIGHT = 600, 300  # of a figure's drawing area
MAX_COLUMNS, MAX_ROWS = 60, 150
Point = tuple[float, float]


@dataclass(frozen=True)
class Curve:
    points: list[Point]
    captures: int
    flanks: int
    new_lately: int  # in the last quarter of the captures
    in_time_order: bool


@dataclass(frozen=True)
class Grid:
    nights: int  # in a column
    starts: list[date]
    working: list[int]  # stations, in each column; empty if the dates are unknown
    rows: list[tuple[Animal, list[list[str]]]]  # the stations that saw it, in each column
    animals: int


@dataclass(frozen=True)
class Plot:
    stations: list[tuple[str, Point, int]]  # name, place and number of animals
    moves: list[tuple[Point, Point]]
    bar: float  # the length of the scale bar
    bar_km: float


def discovery_curve(survey: Survey) -> Curve | None:
    """Count flanks found against captures, where a burst is one capture."""
    shots = sorted(survey.shots, key=lambda shot: (shot.taken or datetime.max, shot.sha256))
    captures = {
        (seen.flank, shot.event or -shot.id): shot.taken
        for shot in shots
        for seen in shot.observations
        if seen.flank
    }
    first: dict[str, int] = {}
    for number, (flank, _) in enumerate(captures, 1):
        first.setdefault(flank, number)
    if not first:
        return None
    points: list[Point] = [(0, HEIGHT)]
    for found, number in enumerate(first.values(), 1):
        x = round(WIDTH * number / len(captures), 1)
        points += [(x, points[-1][1]), (x, round(HEIGHT * (1 - found / len(first)), 1))]
    lately = sum(number > 0.75 * len(captures) for number in first.values())
    return Curve([*points, (WIDTH, 0)], len(captures), len(first), lately, all(captures.values()))


def history_grid(survey: Survey) -> Grid | None:
    seen = _stops(survey)
    worked = [(row.name, row.nights()) for row in survey.deployments.rows]
    nights = {night_of(taken) for stops in seen.values() for taken, _ in stops}
    if not nights:
        return None
    nights = nights.union(*(own for _, own in worked))
    first, span = min(nights), (max(nights) - min(nights)).days + 1
    step = math.ceil(span / MAX_COLUMNS)
    columns = range(math.ceil(span / step))
    active = {(name, (night - first).days // step) for name, own in worked for night in own}
    working = [sum(column == c for _, c in active) for column in columns] if active else []
    rows = []
    for animal in sorted(seen, key=lambda a: (-len(seen[a]), a.code))[:MAX_ROWS]:
        cells: list[set[str]] = [set() for _ in columns]
        for taken, station in seen[animal]:
            cells[(night_of(taken) - first).days // step].add(station or "no station")
        rows.append((animal, [sorted(cell) for cell in cells]))
    return Grid(step, [first + timedelta(step * c) for c in columns], working, rows, len(seen))


def station_plot(survey: Survey) -> Plot | None:
    """Place the stations relative to one another, north up."""
    positions = survey.deployments.positions[0]
    if len(set(positions.values())) < 2:
        return None
    easts, norths = zip(*positions.values(), strict=True)
    metres = max((max(easts) - min(easts)) / WIDTH, (max(norths) - min(norths)) / HEIGHT)
    east, north = (max(easts) + min(easts)) / 2, (max(norths) + min(norths)) / 2
    place: dict[str, Point] = {
        name: (round(WIDTH / 2 + (x - east) / metres), round(HEIGHT / 2 - (y - north) / metres))
        for name, (x, y) in positions.items()
    }
    animals: dict[str, set[Animal]] = defaultdict(set)
    for shot in survey.shots:
        animals[shot.station or ""].update(s.animal for s in shot.observations if s.animal)
    moves = set()
    for stops in _stops(survey).values():
        route = [place[station] for _, station in sorted(stops) if station in place]
        moves |= {(min(a, b), max(a, b)) for a, b in pairwise(route) if a != b}
    bar = 10 ** math.floor(math.log10(metres * WIDTH / 2))
    stations = [(name, place[name], len(animals[name])) for name in sorted(place)]
    return Plot(stations, sorted(moves), round(bar / metres, 1), bar / 1000)


def _stops(survey: Survey) -> dict[Animal, list[tuple[datetime, str]]]:
    stops = defaultdict(list)
    for shot in survey.shots:
        for seen in shot.observations:
            if seen.animal and shot.taken:
                stops[seen.animal].append((shot.taken, shot.station or ""))
    return stops
