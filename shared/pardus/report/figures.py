"""The geometry of the report's three figures. No coordinate reaches the page."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise

from pardus.survey.histories import night_of
from pardus.survey.records import Animal, Survey

WIDTH, HEIGHT = 600, 300  # of a figure's drawing area
MAX_COLUMNS, MAX_ROWS, MAX_BLOCKS, MAX_MOVES = 60, 150, 6, 1000
BREAK = timedelta(days=30)  # A longer time with no effort and no capture is cut from the grid.
BLUR = 500  # metres: stations are drawn to the nearest multiple, so that none can be walked to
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
    blocks: list[list[date]]  # each column's first night, in unbroken runs
    working: list[int]  # stations, in each column; empty if the dates are unknown
    rows: list[tuple[Animal, list[list[str]]]]  # the stations that saw it, in each column
    animals: int


@dataclass(frozen=True)
class Plot:
    stations: list[tuple[str, Point, int]]  # name, place and number of animals
    moves: list[tuple[Point, Point]]
    bar: float  # the length of the scale bar
    bar_km: float
    blur: float  # in metres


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
    points = list(dict.fromkeys([*points, (WIDTH, 0)]))
    return Curve(points, len(captures), len(first), lately, all(captures.values()))


def history_grid(survey: Survey) -> Grid | None:
    """Lay out captures by night. A wrong clock or a year's gap does not squeeze the rest."""
    seen = _stops(survey)
    worked = [(row.name, row.nights()) for row in survey.deployments.rows]
    nights = {night_of(taken) for stops in seen.values() for taken, _ in stops}
    if not nights:
        return None
    runs = _runs(sorted(nights.union(*(own for _, own in worked))))
    step = math.ceil(sum(length for _, length in runs) / MAX_COLUMNS)
    blocks = [[first + timedelta(n) for n in range(0, length, step)] for first, length in runs]
    starts = [start for block in blocks for start in block]

    def column(night: date) -> int:
        return bisect_right(starts, night) - 1

    active = Counter(c for _, c in {(name, column(n)) for name, own in worked for n in own})
    working = [active[c] for c in range(len(starts))] if active else []
    rows = []
    for animal in sorted(seen, key=lambda a: (-len(seen[a]), a.code))[:MAX_ROWS]:
        cells: list[set[str]] = [set() for _ in starts]
        for taken, station in seen[animal]:
            cells[column(night_of(taken))].add(station or "no station")
        rows.append((animal, [sorted(cell) for cell in cells]))
    return Grid(step, blocks, working, rows, len(seen))


def _runs(nights: list[date]) -> list[tuple[date, int]]:
    """Cut sorted nights at their longest gaps. Return each run's first night and length."""
    gaps = sorted((b - a, a, b) for a, b in pairwise(nights) if b - a > BREAK)[1 - MAX_BLOCKS :]
    edges = sorted([nights[0], nights[-1], *(edge for gap in gaps for edge in gap[1:])])
    return [(a, (b - a).days + 1) for a, b in zip(edges[::2], edges[1::2], strict=True)]


def station_plot(survey: Survey) -> Plot | None:
    """Place the stations relative to one another, north up."""
    positions = survey.deployments.positions[0]
    if len(set(positions.values())) < 2:
        return None
    easts, norths = zip(*positions.values(), strict=True)
    metres: float = max((max(easts) - min(easts)) / WIDTH, (max(norths) - min(norths)) / HEIGHT)
    east, north = (max(easts) + min(easts)) / 2, (max(norths) + min(norths)) / 2
    blur: float = min(BLUR, metres * HEIGHT / 10)

    def pixels(distance: float) -> int:
        return round(round(distance / blur) * blur / metres)

    place: dict[str, Point] = {
        name: (WIDTH // 2 + pixels(x - east), HEIGHT // 2 - pixels(y - north))
        for name, (x, y) in positions.items()
    }
    animals: dict[str, set[Animal]] = defaultdict(set)
    for shot in survey.shots:
        animals[shot.station or ""].update(s.animal for s in shot.observations if s.animal)
    moves = Counter[tuple[Point, Point]]()
    for stops in _stops(survey).values():
        route = [place[station] for _, station in sorted(stops) if station in place]
        moves.update((min(a, b), max(a, b)) for a, b in pairwise(route) if a != b)
    bar = 10 ** math.floor(math.log10(metres * WIDTH / 2))
    stations = [(name, place[name], len(animals[name])) for name in sorted(place)]
    lines = [move for move, _ in moves.most_common(MAX_MOVES)]
    return Plot(stations, lines, round(bar / metres, 1), bar / 1000, blur)


def _stops(survey: Survey) -> dict[Animal, list[tuple[datetime, str]]]:
    stops = defaultdict(list)
    for shot in survey.shots:
        for seen in shot.observations:
            if seen.animal and shot.taken:
                stops[seen.animal].append((shot.taken, shot.station or ""))
    return stops
