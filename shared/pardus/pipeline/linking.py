"""Joining left and right flanks into individuals, and finding journeys that cannot be."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from pardus.catalogue.database import rows_in, values_in
from pardus.catalogue.individuals import assign_individuals
from pardus.catalogue.names import load_flanks
from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import Decision, Flank, Photo, Project, Sighting
from pardus.pipeline.bursts import load_tracks
from pardus.pipeline.placing import deployments
from pardus.survey.deployments import Deployments
from pardus.survey.links import Link, Seen, find_links, opposite
from pardus.survey.travel import Journey, Stop, impossible_journeys
from pardus.triage.species import profile

_First, _Second, _Partner = aliased(Sighting), aliased(Sighting), aliased(Flank)
_TWO_FLANKS = select(_First.flank_id, _Second.flank_id).where(_First.flank_id != _Second.flank_id)
_IN_ONE_FRAME = _TWO_FLANKS.join_from(_First, _Second, _First.photo_id == _Second.photo_id)
_DECIDED = (
    _TWO_FLANKS.add_columns(Decision.id, Decision.verdict)
    .join_from(Decision, _First, Decision.first_id == _First.id)
    .join(_Second, Decision.second_id == _Second.id)
    .where(Decision.standing, Decision.verdict.in_(("linked", "unlinked", "different")))
)
_PARTNERS = select(Flank.id, _Partner.id).where(
    _Partner.individual_id == Flank.individual_id, _Partner.id != Flank.id, _Partner.size > 0
)
_SEEN = (
    select(Sighting.id, Flank.id, Flank.side, Photo.event_id, Photo.camera, Photo.taken)
    .join(Sighting.flank)
    .join(Sighting.photo)
)
_VISITS = (
    select(Flank.id, Flank.individual_id, Sighting.id, Photo.station, Photo.taken)
    .select_from(Sighting)
    .join(Sighting.flank)
    .join(Sighting.photo)
)


@dataclass
class _Evidence:
    """Flanks, and all that bears on whom each is linked to."""

    flanks: dict[int, Flank] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)  # each has an end among the flanks
    vouched: dict[int, tuple[int, int]] = field(default_factory=dict)  # by the decision's ID


def relink(
    db: Session, project: Project, touched: Iterable[Flank], sightings: Iterable[Sighting]
) -> tuple[list[Flank], list[Link]]:
    """Work out the individuals of all flanks that a change to these can affect.

    People's links come first, the latest winning, and then the automatic ones. Returns the
    flanks that were looked at, and every proposed link that has an end among them.
    """
    found = _gather(db, {flank.id for flank in touched}, {s.photo.event_id for s in sightings})
    flanks = {number: flank for number, flank in sorted(found.flanks.items()) if flank.size}
    vouched = [pair for _, pair in sorted(found.vouched.items(), reverse=True)]
    automatic = [link.flanks for link in found.links if link.automatic]
    objections = _objections(db, project, flanks, automatic)
    free, animals = dict(flanks), []
    for a, b in vouched + [pair for pair in automatic if pair not in objections]:
        if a in free and b in free:
            animals.append([free.pop(a), free.pop(b)])
            _face_apart(db, *animals[-1])
    assign_individuals(db, project, animals + [[flank] for flank in free.values()])
    ends = {flank for link in found.links for flank in link.flanks}
    taken = {flank for flank, _ in rows_in(db, _PARTNERS, Flank.id, ends)}
    return list(flanks.values()), [
        replace(link, reason=link.reason + objections.get(link.flanks, ""))
        for link in found.links
        if taken.isdisjoint(link.flanks)
    ]


def impossible_travel(
    db: Session, project_id: str, individual_id: int | None = None
) -> list[Journey]:
    """Return the journeys too fast for the species. Each means a false match or a wrong clock."""
    table = deployments(db, project_id)
    if not (positions := table.positions[0]):
        return []
    query = _VISITS.where(Flank.project_id == project_id)
    if individual_id is not None:
        query = query.where(Flank.individual_id == individual_id)
    stops = [stop for _, stop in _stops(table, db.execute(query))]
    limit = profile(get_project(db, project_id).species).max_km_per_day
    return impossible_journeys(stops, positions, km_per_day=limit)


def _gather(db: Session, touched: set[int], stirred: set[int | None]) -> _Evidence:
    """Start from the touched flanks and those in the stirred events, and widen only by bonds.

    Having met is not a bond: that would chain most of a survey together.
    """
    found, events, apart = _Evidence(), set(stirred), set[tuple[int, int]]()
    seen = _seen(db, events)
    frontier = touched | {sighting.flank for sighting in seen}
    while frontier:
        found.flanks |= load_flanks(db, frontier)
        theirs = values_in(db, select(Photo.event_id).join(Sighting), Sighting.flank_id, frontier)
        unread = set(theirs) - events
        seen += _seen(db, unread)
        events |= unread
        for a, b in rows_in(db, _IN_ONE_FRAME, _First.flank_id, frontier):
            apart |= {(a, b), (b, a)}
        for end in (_First.flank_id, _Second.flank_id):
            for a, b, number, verdict in rows_in(db, _DECIDED, end, frontier):
                if verdict == "linked":
                    found.vouched[number] = a, b
                else:
                    apart |= {(a, b), (b, a)}
        links = find_links(seen, apart=apart)
        found.links = [link for link in links if not found.flanks.keys().isdisjoint(link.flanks)]
        bonds = [link.flanks for link in found.links if link.strong] + [*found.vouched.values()]
        bonds += [(a, b) for a, b in rows_in(db, _PARTNERS, Flank.id, frontier)]
        frontier = {flank for bond in bonds for flank in bond} - set(found.flanks)
    return found


def _seen(db: Session, events: set[int | None]) -> list[Seen]:
    seen = [Seen(*row) for row in rows_in(db, _SEEN, Photo.event_id, events - {None})]
    views = {(s.event, s.camera, s.side) for s in seen}
    may_turn = {
        s.sighting for s in seen if s.side == "left" and (s.event, s.camera, "right") in views
    }
    track = {sighting: track[0] for track in load_tracks(db, may_turn) for sighting in track}
    return [replace(s, track=track[s.sighting]) if s.sighting in track else s for s in seen]


def _objections(
    db: Session, project: Project, flanks: dict[int, Flank], pairs: list[tuple[int, int]]
) -> dict[tuple[int, int], str]:
    """Say why a pair cannot be one animal, by what people have said or where they were."""

    def agree(a: Flank, b: Flank) -> bool:
        traits = (a.individual.name, b.individual.name), (a.individual.sex, b.individual.sex)
        return all(one == other for one, other in traits if one and other)

    found = {
        (a, b): "; but their names or sexes differ"
        for a, b in pairs
        if not agree(flanks[a], flanks[b])
    }
    if not pairs or not (table := deployments(db, project.id)).positions[0]:
        return found
    pair_of = {flank: number for number, pair in enumerate(pairs) for flank in pair}
    flank_of, stops = {}, []
    for flank, stop in _stops(table, rows_in(db, _VISITS, Flank.id, pair_of)):
        flank_of[stop.sighting] = flank
        stops.append(stop._replace(individual=pair_of[flank]))
    limit = profile(project.species).max_km_per_day
    for journey in impossible_journeys(stops, table.positions[0], km_per_day=limit):
        if flank_of[journey.first_sighting_id] != flank_of[journey.second_sighting_id]:
            found[pairs[journey.individual_id]] = "; but once too far apart to be one animal"
    return found


def _stops(table: Deployments, visits: Iterable[Any]) -> Iterator[tuple[int, Stop]]:
    """Yield each flank's sightings at known stations, in one time zone."""
    for flank, individual, sighting, station, taken in visits:
        if taken and (rows := table.stations.get(station)):
            if len({row.utc_offset for row in rows}) > 1:
                rows = sorted(rows, key=lambda row: row.time_outside(taken))
            moment = taken - (rows[0].utc_offset or timedelta())
            yield flank, Stop(individual, moment, station, sighting)


def _face_apart(db: Session, *flanks: Flank) -> None:
    """Make a linked pair a left and a right. The flank whose side is less sure gives way."""
    if opposite(*(flank.side for flank in flanks)):
        return

    def sureness(flank: Flank) -> tuple[bool, int, float]:
        members = db.scalars(select(Sighting).filter_by(flank_id=flank.id)).all()
        seen = sum(s.side_confidence for s in members if s.seen_side == flank.side)
        return flank.side != "unknown", sum(s.overruled_side == flank.side for s in members), seen

    weaker, stronger = sorted(flanks, key=sureness)
    weaker.side = {"left": "right", "right": "left"}.get(stronger.side, "unknown")
