"""Capture histories: who was seen at which station on which occasion, and the effort behind it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import pairwise

from pardus.errors import PardusError
from pardus.exchange.options import ExportOptions
from pardus.exchange.tables import quoted
from pardus.survey.deployments import Deployments
from pardus.survey.records import Animal, Shot, Survey

MAX_OCCASIONS = 20_000


@dataclass
class Session:
    name: str
    first_night: date
    occasions: int
    usage: dict[str, list[bool]]  # whether each station worked on each occasion
    captures: set[tuple[Animal, int, str]] = field(default_factory=set)  # occasions from 1


@dataclass(frozen=True)
class History:
    sessions: list[Session]
    occasion_days: int
    notes: list[str]
    left_out: dict[str, list[tuple[Shot, Animal | None]]]  # sightings, by the reason


@dataclass(frozen=True)
class _Scope:
    """The deployments, and the nights of theirs, that make one session."""

    name: str
    table: Deployments
    first: date = date.min
    last: date = date.max
    stated: bool = False  # The user chose the dates, so occasions count from `first`.


def night_of(moment: datetime) -> date:
    """Return the date of the evening that begins the noon-to-noon day holding a moment."""
    return (moment - timedelta(hours=12)).date()


def capture_history(survey: Survey, options: ExportOptions) -> History:
    """Tally linked animals and the unlinked flanks of one side, so that none can count twice."""
    located = survey.deployments.positions[0]
    needs = {
        "a position": lambda row: row.name in located,
        "a start and an end": lambda row: row.end,
    }
    survey.deployments.require("a capture history", needs)
    scopes = _scopes(survey.deployments, options.sessions)
    left_out: dict[str, list[tuple[Shot, Animal | None]]] = defaultdict(list)
    caught: dict[str, list[tuple[Animal, date, Shot]]] = defaultdict(list)
    for shot in survey.shots:
        for animal in (seen.animal for seen in shot.observations if seen.is_target):
            why = _unfit(survey, shot, animal, options)
            scope = None if why else next((s for s in scopes if _holds(s, shot)), None)
            if scope and animal and shot.taken:
                caught[scope.name].append((animal, night_of(shot.taken), shot))
            else:
                left_out[why or "outside every session"].append((shot, animal))

    sides = Counter(a.sides for a in {animal for found in caught.values() for animal, *_ in found})
    side = options.side
    if side == "auto":
        side = "right" if sides["right",] > sides["left",] else "left"
    sessions = []
    for scope in scopes:
        captures = []
        for animal, night, shot in caught[scope.name]:
            if len(animal.sides) > 1 or side in animal.sides:
                captures.append((animal, night, shot.station or ""))
            else:
                seen = "an unknown side" if "unknown" in animal.sides else f"the {animal.sides[0]}"
                why = f"seen only from {seen}, so perhaps counted already"
                left_out[why].append((shot, animal))
        if session := _session(scope, captures, options.occasion_days):
            sessions.append(session)
    if not sessions:
        raise PardusError("no station worked through a night of any session")
    return History(sessions, options.occasion_days, _notes(sessions, side, left_out), left_out)


def _unfit(survey: Survey, shot: Shot, animal: Animal | None, options: ExportOptions) -> str:
    if animal is None:
        return "not identified"
    if not options.cubs and animal.life_stage == "juvenile":
        return "of cubs"
    if shot.taken is None:
        return "with no time"
    if shot.station not in survey.deployments.stations:
        return "whose station is not in the deployments table"
    if not survey.deployments.worked_at(shot.station, shot.taken):
        return "outside their station's dates or in an outage, as when a clock is wrong"
    return ""


def _holds(scope: _Scope, shot: Shot) -> bool:
    taken = shot.taken
    return (
        taken is not None
        and scope.first <= night_of(taken) <= scope.last
        and scope.table.worked_at(shot.station, taken)
    )


def _scopes(table: Deployments, wanted: Sequence[str]) -> list[_Scope]:
    rows = table.rows
    if list(wanted) == ["year"]:
        years = sorted({night.year for row in rows for night in row.nights()})
        return [_Scope(str(year), table, date(year, 1, 1), date(year, 12, 31)) for year in years]
    if not wanted:
        names = {row.session for row in rows}
        if len(names) > 1 and None in names:
            raise PardusError("give every row of the deployments table a session, or none")
        return [
            _Scope(name or "1", Deployments(row for row in rows if row.session == name))
            for name in sorted(names, key=str)
        ]
    scopes = sorted((_stated(text, table) for text in wanted), key=lambda scope: scope.first)
    if len({scope.name for scope in scopes}) < len(scopes) or any(
        later.first <= earlier.last for earlier, later in pairwise(scopes)
    ):
        raise PardusError("sessions must not overlap or share a name")
    return scopes


def _stated(text: str, table: Deployments) -> _Scope:
    if found := re.fullmatch(r"(?:(.+)=)?([\d-]+)\.\.([\d-]+)", text.strip()):
        with suppress(ValueError):
            first, last = date.fromisoformat(found[2]), date.fromisoformat(found[3])
            if first <= last:
                return _Scope(found[1] or found[2], table, first, last, stated=True)
    raise PardusError(f"write a session as dry=2024-05-01..2024-07-30, or `year`; not {text!r}")


def _session(scope: _Scope, captures: list[tuple[Animal, date, str]], days: int) -> Session | None:
    worked: dict[str, set[date]] = defaultdict(set)
    for row in scope.table.rows:
        worked[row.name] |= {n for n in row.nights() if scope.first <= n <= scope.last}
    for _, night, station in captures:  # On the day of set-up or retrieval, a part of a night.
        worked[station].add(night)
    nights = set[date]().union(*worked.values())
    if not nights:
        if scope.stated:
            raise PardusError(f"no station worked in session {scope.name!r}")
        return None
    first = scope.first if scope.stated else min(nights)

    def occasion(night: date) -> int:
        return (night - first).days // days + 1

    count = occasion(max(nights))
    if count > MAX_OCCASIONS:
        raise PardusError(f"session {scope.name!r} has more than {MAX_OCCASIONS} occasions")
    usage = {}
    for station, own in sorted(worked.items()):
        if used := set(map(occasion, own)):
            usage[station] = [number in used for number in range(1, count + 1)]
    found = {(animal, occasion(night), station) for animal, night, station in captures}
    return Session(scope.name, first, count, usage, found)


def _notes(
    sessions: list[Session], side: str, left_out: dict[str, list[tuple[Shot, Animal | None]]]
) -> list[str]:
    animals = {animal for session in sessions for animal, *_ in session.captures}
    linked = sum(len(animal.sides) > 1 for animal in animals)
    notes = [
        f"Animals: {len(animals)} ({linked} linked, {len(animals) - linked} seen from the {side} "
        f"only). Captures: {sum(len(session.captures) for session in sessions)}."
    ]
    for why, lost in sorted(left_out.items()):
        note = f"Left out {len(lost)} sighting{'s' * (len(lost) > 1)} {why}"
        if "station" in why and (stations := {shot.station for shot, _ in lost if shot.station}):
            note += f" ({quoted(stations)})"
        if gone := {animal.code for _, animal in lost if animal and animal not in animals}:
            note += f"; not in the history: {quoted(gone)}"
        notes.append(f"{note}.")
    return notes
