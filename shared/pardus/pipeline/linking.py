"""Joining left and right flanks into individuals, and finding journeys that cannot be."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased, joinedload

from pardus.catalogue.database import chunks
from pardus.catalogue.individuals import assign_individuals
from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import Decision, Flank, Photo, Project, Sighting
from pardus.pipeline.bursts import load_tracks
from pardus.pipeline.placing import deployments
from pardus.survey.links import Link, Seen, find_links
from pardus.survey.travel import Journey, Stop, impossible_journeys
from pardus.triage.species import profile

_First, _Second = aliased(Sighting), aliased(Sighting)
_DECIDED = (
    select(_First.flank_id, _Second.flank_id, Decision.verdict)
    .join_from(Decision, _First, Decision.first_id == _First.id)
    .join(_Second, Decision.second_id == _Second.id)
    .where(Decision.standing, Decision.verdict.in_(("linked", "unlinked", "different")))
    .where(_First.flank_id != _Second.flank_id)
)


def relink(
    db: Session, project: Project, touched: Iterable[Flank], sightings: Iterable[Sighting]
) -> tuple[list[Flank], list[Link]]:
    """Work out the individuals of all flanks that a change to these can affect.

    People's links come first, the latest winning, and then the automatic ones. Returns the
    flanks that were looked at, and all proposed links between them.
    """
    decided = _decided(db, project.id)
    events = {sighting.photo.event_id for sighting in sightings}
    flanks = _reach(db, {flank.id for flank in touched}, events, decided)
    vouched = [(a, b) for a, b, verdict in decided if verdict == "linked" and {a, b} <= set(flanks)]
    links = _links(db, flanks, decided)
    automatic = [
        (link.left_flank_id, link.right_flank_id)
        for link in links
        if link.automatic
        and _is_plausible(db, flanks[link.left_flank_id], flanks[link.right_flank_id])
    ]
    free, animals = dict(flanks), []
    for a, b in vouched + automatic:
        if a in free and b in free:
            animals.append([free.pop(a), free.pop(b)])
            _face_apart(db, *animals[-1])
    assign_individuals(db, project, animals + [[flank] for flank in free.values()])
    return list(flanks.values()), _open(links, flanks)


def proposed_links(
    db: Session, project_id: str, flank_ids: Collection[int] | None = None
) -> list[Link]:
    """Return the links for a person to judge, likeliest first: all, or those of some flanks."""
    decided = _decided(db, project_id)
    if flank_ids is None:
        query = select(Flank).filter_by(project_id=project_id).where(Flank.size > 0)
        flanks = {flank.id: flank for flank in db.scalars(query)}
    else:
        flanks = _reach(db, set(flank_ids), set(), decided)
    wanted = set(flanks if flank_ids is None else flank_ids)
    links = _open(_links(db, flanks, decided), flanks)
    return [link for link in links if {link.left_flank_id, link.right_flank_id} & wanted]


def impossible_travel(
    db: Session, project_id: str, individual_id: int | None = None
) -> list[Journey]:
    """Return the journeys too fast for the species. Each means a false match or a wrong clock."""
    which = Flank.project_id == project_id
    if individual_id is not None:
        which &= Flank.individual_id == individual_id
    return _journeys(db, project_id, which)


def _face_apart(db: Session, *flanks: Flank) -> None:
    """Make a linked pair a left and a right. The flank whose side is less sure gives way."""
    if {flank.side for flank in flanks} == {"left", "right"}:
        return

    def sureness(flank: Flank) -> tuple[bool, int, float]:
        query = select(Sighting).filter_by(flank_id=flank.id)
        members = db.scalars(query).all()
        seen = sum(s.side_confidence for s in members if s.seen_side == flank.side)
        return flank.side != "unknown", sum(s.overruled_side == flank.side for s in members), seen

    weaker, stronger = sorted(flanks, key=sureness)
    weaker.side = {"left": "right", "right": "left"}.get(stronger.side, "unknown")


def _open(links: list[Link], flanks: dict[int, Flank]) -> list[Link]:
    """Keep the links whose flanks have no partner yet."""
    sides = Counter(flank.individual_id for flank in flanks.values())
    return [
        replace(link, automatic=False)
        for link in links
        if all(
            sides[flanks[f].individual_id] == 1 for f in (link.left_flank_id, link.right_flank_id)
        )
    ]


def _journeys(
    db: Session, project_id: str, which: ColumnElement[bool], *, as_one: bool = False
) -> list[Journey]:
    table = deployments(db, project_id)
    if not (positions := table.positions[0]):
        return []
    query = select(Flank.individual_id, Photo.taken, Photo.station, Sighting.id)
    query = query.select_from(Sighting).join(Sighting.flank).join(Sighting.photo).where(which)
    stops = []
    for individual, taken, station, sighting in db.execute(query):
        if taken and station in positions:
            row = min(table.stations[station], key=lambda row: row.time_outside(taken))
            moment = taken - (row.utc_offset or timedelta())
            stops.append(Stop(0 if as_one else individual, moment, station, sighting))
    species = profile(get_project(db, project_id).species)
    return impossible_journeys(stops, positions, km_per_day=species.max_km_per_day)


def _is_plausible(db: Session, left: Flank, right: Flank) -> bool:
    """Whether what people have said of two flanks, and where they were, allows one animal."""
    for trait in ("name", "sex"):
        a, b = getattr(left.individual, trait), getattr(right.individual, trait)
        if a and b and a != b:
            return False
    both = _journeys(db, left.project_id, Flank.id.in_((left.id, right.id)), as_one=True)
    ends = ((j.first_sighting_id, j.second_sighting_id) for j in both)
    return all(len({db.get_one(Sighting, end).flank_id for end in pair}) == 1 for pair in ends)


def _decided(db: Session, project_id: str) -> list[tuple[int, int, str]]:
    query = _DECIDED.where(Decision.project_id == project_id).order_by(Decision.id.desc())
    return [(a, b, verdict) for a, b, verdict in db.execute(query) if a and b]


def _reach(
    db: Session, seeds: set[int], events: set[int | None], decided: Sequence[tuple[int, int, str]]
) -> dict[int, Flank]:
    """Load the live flanks that the seeds reach through events, individuals and people's links."""

    def flanks_by(column: InstrumentedAttribute[int | None], values: set[int | None]) -> set[int]:
        query = select(Flank.id).join(Sighting, Sighting.flank_id == Flank.id).join(Sighting.photo)
        return {f for c in chunks(values - {None}) for f in db.scalars(query.where(column.in_(c)))}

    partners = defaultdict(set)
    for a, b, verdict in decided:
        if verdict == "linked":
            partners[a].add(b)
            partners[b].add(a)
    found: dict[int, Flank] = {}
    frontier = seeds | flanks_by(Photo.event_id, events)
    while frontier:
        new: list[Flank] = []
        theirs: set[int | None] = set()
        for chunk in chunks(frontier):
            new += db.scalars(
                select(Flank).where(Flank.id.in_(chunk)).options(joinedload(Flank.individual))
            )
            theirs.update(
                db.scalars(
                    select(Photo.event_id).join(Sighting).where(Sighting.flank_id.in_(chunk))
                )
            )
        found |= {flank.id: flank for flank in new}
        frontier = flanks_by(Photo.event_id, theirs - events)
        frontier |= flanks_by(Flank.individual_id, {flank.individual_id for flank in new})
        frontier = frontier.union(*(partners[flank.id] for flank in new)) - set(found)
        events |= theirs
    return {flank_id: found[flank_id] for flank_id in sorted(found) if found[flank_id].size}


def _links(
    db: Session, flanks: dict[int, Flank], decided: Collection[tuple[int, int, str]]
) -> list[Link]:
    query = select(
        *(Sighting.id, Sighting.flank_id, Photo.id, Photo.event_id, Photo.camera, Photo.taken)
    ).join(Sighting.photo)
    seen = [
        Seen(sighting, flank, flanks[flank].side, photo, event, camera, taken)
        for chunk in chunks(flanks)
        for sighting, flank, photo, event, camera, taken in db.execute(
            query.where(Sighting.flank_id.in_(chunk))
        )
        if flank and event and taken
    ]
    views = {(s.event, s.camera, s.side) for s in seen}
    may_turn = {
        s.sighting for s in seen if s.side == "left" and (s.event, s.camera, "right") in views
    }
    track = {sighting: track[0] for track in load_tracks(db, may_turn) for sighting in track}
    apart = {pair for a, b, verdict in decided if verdict != "linked" for pair in ((a, b), (b, a))}
    return find_links((replace(s, track=track.get(s.sighting)) for s in seen), apart=apart)
