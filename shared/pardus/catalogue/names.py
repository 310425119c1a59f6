"""Stable names above clusters: groups inherit flanks, and merges leave redirects."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session, joinedload

from pardus.catalogue.database import values_in
from pardus.catalogue.tables import Change, Flank, Individual, Project, Sighting
from pardus.errors import NotFound

Group = Sequence[Sighting]
EDGE = 0.01  # of the frame's width
CUT_OFF = 0.8  # what a view that reaches the edge is worth, beside a whole one


def resolve[Named: (Flank, Individual)](
    db: Session, kind: type[Named], project_id: str, code: str
) -> Named:
    """Find a flank (F0007) or an individual (A0007), following merges to the present one."""
    letter = "F" if kind is Flank else "A"
    number = re.fullmatch(letter + r"([0-9]{1,9})", code, re.IGNORECASE)
    query = select(kind).filter_by(project_id=project_id)
    found = db.scalar(query.filter_by(number=int(number[1]))) if number else None
    while found is not None and found.merged_into_id is not None:
        found = db.get(kind, found.merged_into_id)
    if found is None:
        raise NotFound(f"there is no {kind.__name__.lower()} {code!r}")
    return found


def load_flanks(db: Session, ids: Iterable[int | None]) -> dict[int, Flank]:
    """Load flanks with their individuals, so that no sighting has to fetch its own."""
    query = select(Flank).options(joinedload(Flank.individual))
    return {flank.id: flank for flank in values_in(db, query, Flank.id, set(ids) - {None})}


def name_groups(
    db: Session, project: Project, groups: Sequence[Group], set_aside: Group
) -> list[Flank]:
    """Give each group a flank, and take it from those set aside. Return the flanks touched.

    Between them, the arguments must hold every sighting of each flank that they touch.
    """
    everyone = [*(sighting for group in groups for sighting in group), *set_aside]
    known = {s.flank_id for s in everyone} | {s.former_flank_id for s in everyone}
    flanks = load_flanks(db, known)
    before = {s.flank_id for s in everyone if s.flank_id is not None}
    heirs = _inherit(groups, flanks)
    born = _new_flanks(db, project, len(groups) - len(heirs))
    after = [heirs[index] if index in heirs else born.pop(0) for index in range(len(groups))]

    moves = Counter(
        (sighting.flank_id, flank)
        for group, flank in zip(groups, after, strict=True)
        for sighting in group
    )
    went_to = {old: flank for (old, flank), _ in reversed(moves.most_common())}
    emptied = [flanks[old] for old in sorted(before - {flank.id for flank in after})]
    changes: list[dict[str, Any]] = []
    for group, flank in zip(groups, after, strict=True):
        changes += _arrivals(flank, group, is_new=flank.id not in before)
        _fill(flank, group)
    for flank in emptied:
        flank.size, flank.best_sighting_id = 0, None
        if heir := went_to.get(flank.id):
            flank.merged_into_id = heir.id
            changes.append(_change("merge", heir, other=flank.id))
    for sighting in set_aside:
        _move(sighting, None)
    if changes:  # One statement for all, where the ORM makes one for each.
        db.connection().execute(insert(Change), changes)
    _settle_individuals(db, after, emptied)
    return [*after, *emptied]


def _inherit(groups: Sequence[Group], flanks: dict[int, Flank]) -> dict[int, Flank]:
    """Map groups to old flanks, each flank following most of its sightings.

    Where flanks meet in one group, one that a person has described survives, then the larger
    share, then the older. A group left without may take back the flank that it was merged from.
    """
    heirs: dict[int, Flank] = {}
    taken: set[int] = set()
    present = Counter((s.flank_id, i) for i, group in enumerate(groups) for s in group)
    former = Counter(
        (s.former_flank_id, i)
        for i, group in enumerate(groups)
        for s in group
        if s.former_flank_id in flanks and flanks[s.former_flank_id].size == 0
    )
    for shares in (present, former):
        most = {old: count for (old, _), count in reversed(shares.most_common())}
        claims = sorted(
            (not (count == most[old] and flanks[old].individual.is_described), -count, old, index)
            for (old, index), count in shares.items()
            if old is not None
        )
        for *_, old, index in claims:
            if index not in heirs and old not in taken:
                heirs[index] = flanks[old]
                taken.add(old)
    return heirs


def _new_flanks(db: Session, project: Project, count: int) -> list[Flank]:
    flanks = [
        Flank(
            project_id=project.id,
            number=number,
            individual=Individual(project_id=project.id, number=number),
        )
        for number in range(project.last_number + 1, project.last_number + count + 1)
    ]
    project.last_number += count
    db.add_all(flanks)
    db.flush()
    return flanks


def _arrivals(flank: Flank, group: Group, *, is_new: bool) -> Iterator[dict[str, Any]]:
    arrivals = [sighting for sighting in group if sighting.flank_id is None]
    if is_new:
        sources = Counter(s.flank_id for s in group if s.flank_id is not None)
        if sources:
            yield _change("split", flank, other=sources.most_common(1)[0][0])
        else:
            yield _change("new_flank", flank, sighting=arrivals.pop(0).id)
    for sighting in arrivals:
        yield _change("resighting", flank, sighting=sighting.id)


def _fill(flank: Flank, group: Group) -> None:
    for sighting in group:
        _move(sighting, flank)
    flank.size, flank.merged_into_id, flank.side = len(group), None, _side(group)
    flank.best_sighting_id = max(group, key=_worth_showing).id


def _worth_showing(sighting: Sighting) -> tuple[float, int]:
    """An animal that the frame's side cuts off is near and so clear, but makes a poor portrait."""
    is_whole = EDGE < sighting.x < 1 - EDGE - sighting.width
    return sighting.quality * (1 if is_whole else CUT_OFF), -sighting.id


def _move(sighting: Sighting, flank: Flank | None) -> None:
    if sighting.flank_id is not None and sighting.flank_id != (flank and flank.id):
        sighting.former_flank_id = sighting.flank_id
    if sighting.flank is not flank:
        sighting.flank = flank


def _side(group: Group) -> str:
    """Vote on a flank's side: people first, then the classifier by its confidence."""
    sign = {"left": -1, "right": 1}
    vote: float = sum(sign.get(s.overruled_side or "", 0) for s in group)
    vote = vote or sum(
        sign.get(s.seen_side, 0) * max(2 * s.side_confidence - 1, 0)
        for s in group
        if s.overruled_side is None
    )
    return "unknown" if vote == 0 else "left" if vote < 0 else "right"


def _change(
    kind: str, flank: Flank, *, other: int | None = None, sighting: int | None = None
) -> dict[str, Any]:
    about = {"flank_id": flank.id, "other_flank_id": other, "sighting_id": sighting}
    return {"project_id": flank.project_id, "kind": kind, **about}


def _settle_individuals(db: Session, filled: list[Flank], emptied: list[Flank]) -> None:
    """An individual lives while one of its flanks does, and otherwise follows that flank."""
    for flank in filled:
        flank.individual.live, flank.individual.merged_into_id = True, None
    for flank in emptied:
        others = select(Flank.id).where(Flank.individual_id == flank.individual_id, Flank.size > 0)
        if db.scalar(others.limit(1)) is None:
            heir = db.get(Flank, flank.merged_into_id) if flank.merged_into_id else None
            flank.individual.live = False
            flank.individual.merged_into_id = heir.individual_id if heir else None
