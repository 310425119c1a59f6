"""Keeping the queue of questions in step with the flanks, at the cost of what changed.

A question's value is the chance that the present grouping is wrong there, times the bits of
the grouping that would change. Two flanks get one question, on their most alike sightings.
Inside a flank, the questions are the weak links of the strongest tree that holds it together.
A sighting too poor to match even its own flank gets one question, however unlikely it looks.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log2
from typing import Any, NamedTuple

from scipy.cluster.hierarchy import DisjointSet
from sqlalchemy import Select, delete, insert, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from pardus.catalogue.database import chunks, rows_in
from pardus.catalogue.tables import ACTIVE, Decision, Flank, Pair, Question, Sighting
from pardus.pipeline.bursts import SURE_OF_SIDE
from pardus.survey.links import Link, opposite

FLOOR = 0.01  # a less likely match is not worth a question
# A false merge is worse than a split, so a match that holds a flank together is asked about down
# to a smaller doubt, and its doubt is raised to a power below one.
SURE, CAUTION = 0.0001, 0.5
LINKED = 0.85  # about the share of proposed links that are right, in Guo et al.'s survey
LAST_RESORT = 0.05  # the value of asking about a poor sighting's best candidate
AFTER_UNSURE = 0.2  # what is left of two flanks' value each time that a person cannot tell

_DROP = delete(Question).execution_options(synchronize_session=False)
_SCORED = select(Pair.first_id, Pair.second_id, Pair.probability)
type _Rows = list[tuple[Any, ...]]  # two sightings, and a verdict or (best first) a score


class _Group(NamedTuple):
    """A flank, or under the negative of its ID a sighting too poor to have one."""

    key: int
    size: int
    side: str


class _Doubt(NamedTuple):
    kind: str
    first_id: int
    second_id: int
    probability: float
    value: float
    reason: str = ""


def bits(one: int, other: int) -> float:
    """The information needed to tell two groups of these sizes apart."""
    return one * log2(1 + other / one) + other * log2(1 + one / other)


def refresh(db: Session, project_id: str, changed: Sequence[Sighting]) -> None:
    """Replace the questions about these sightings, which must be whole flanks."""
    db.flush()
    ids = [sighting.id for sighting in changed]
    for chunk in chunks(ids):
        for end in (Question.first_id, Question.second_id):
            db.execute(_DROP.where(end.in_(chunk)))
    decided = select(Decision.first_id, Decision.second_id, Decision.verdict)
    pairs = _rows(db, _SCORED.where(Pair.probability >= FLOOR), ids, Pair.first_id, Pair.second_id)
    resorts = _last_resorts(db, changed)
    pairs |= resorts
    said = _rows(db, decided.where(Decision.standing), ids, Decision.first_id, Decision.second_id)
    frames = defaultdict(list)
    photo_ids = [sighting.photo_id for sighting in changed]
    in_frames = select(Sighting.photo_id, Sighting.id)
    for photo_id, sighting_id in _rows(db, in_frames, photo_ids, Sighting.photo_id):
        frames[photo_id].append(sighting_id)
    said |= {
        (a, b, "different") for frame in frames.values() for a in frame for b in frame if a < b
    }
    groups = _groups(db, {end for row in pairs | said for end in row[:2]})

    inside: _Rows = []
    across: _Rows = []
    for pair in sorted(pairs, key=lambda pair: (-pair[2], pair)):
        if pair[0] in groups and pair[1] in groups:
            (inside if groups[pair[0]] == groups[pair[1]] else across).append(pair)
    standing = [row for row in said if row[0] in groups and row[1] in groups]
    splits = _splits(inside, standing, groups, _rivals(across, standing, groups))
    _store(db, project_id, [*_merges(across, standing, groups, resorts), *splits])


def refresh_links(db: Session, project_id: str, flanks: Sequence[Flank], links: list[Link]) -> None:
    """Replace the proposed links with an end in these flanks. Each could make two animals one."""
    for chunk in chunks(flank.id for flank in flanks):
        theirs = select(Sighting.id).where(Sighting.flank_id.in_(chunk))
        for end in (Question.first_id, Question.second_id):
            db.execute(_DROP.where(Question.kind == "link", end.in_(theirs)))
    ends = {(link.left_sighting_id, link.right_sighting_id): link for link in links}
    decided = select(Decision.first_id, Decision.second_id).where(Decision.standing)
    asked = _rows(db, decided, [end for pair in ends for end in pair], Decision.first_id)
    doubts = [
        _Doubt("link", a, b, LINKED, LINKED * bits(k.events, k.events) - k.seconds / 1000, k.reason)
        for (a, b), k in ends.items()
        if not {(a, b), (b, a)} & asked
    ]
    _store(db, project_id, doubts)


def _last_resorts(db: Session, changed: Sequence[Sighting]) -> set[tuple[Any, ...]]:
    """Return the best pair of each unidentifiable sighting, where it has an end in `changed`."""
    ids, ends = {sighting.id for sighting in changed}, (Pair.first_id, Pair.second_id)
    poor = {sighting.id for sighting in changed if sighting.status == "unidentifiable"}
    for near, far in (ends, ends[::-1]):
        beside = select(far).join(Sighting, Sighting.id == far).filter_by(status="unidentifiable")
        poor.update(number for (number,) in rows_in(db, beside, near, ids))
    theirs = sorted(_rows(db, _SCORED, list(poor), *ends), key=lambda pair: (pair[2], pair))
    best = {end: pair for pair in theirs for end in pair[:2] if end in poor}
    return {pair for pair in best.values() if not ids.isdisjoint(pair[:2])}


def _store(db: Session, project_id: str, doubts: list[_Doubt]) -> None:
    if doubts:
        db.execute(insert(Question), [{"project_id": project_id, **d._asdict()} for d in doubts])


def _rows(
    db: Session,
    query: Select[*tuple[Any, ...]],
    ids: Sequence[int],
    *ends: InstrumentedAttribute[int],
) -> set[tuple[Any, ...]]:
    return {tuple(row) for end in ends for row in rows_in(db, query, end, ids)}


def _groups(db: Session, ids: set[int]) -> dict[int, _Group]:
    query = (
        select(Sighting.id, Flank.id, Flank.size, Flank.side)
        .add_columns(Sighting.overruled_side, Sighting.seen_side, Sighting.side_confidence)
        .outerjoin(Sighting.flank)
        .where(Sighting.status.in_(ACTIVE), Sighting.scored_with.is_not(None))
    )
    groups = {}
    for sighting, flank, size, side, told, seen, sure in _rows(db, query, list(ids), Sighting.id):
        if not flank or size == 1:
            side = told or (seen if sure >= SURE_OF_SIDE else "unknown")
        groups[sighting] = _Group(flank or -sighting, size or 1, side)
    return groups


def _merges(
    pairs: _Rows, said: _Rows, groups: dict[int, _Group], resorts: set[tuple[Any, ...]]
) -> Iterator[_Doubt]:
    """Ask about two groups unless their sides, a shared frame or a decision already part them."""
    worth: defaultdict[frozenset[_Group], float] = defaultdict(lambda: 1.0)
    for a, b, verdict in said:
        worth[frozenset((groups[a], groups[b]))] *= AFTER_UNSURE if verdict == "unsure" else 0
    asked = {frozenset(row[:2]) for row in said}
    odds: defaultdict[frozenset[_Group], float] = defaultdict(float)
    best: dict[frozenset[_Group], tuple[int, int]] = {}
    for a, b, probability in pairs:
        one, other = groups[a], groups[b]
        if not opposite(one.side, other.side):
            both = frozenset((one, other))
            # The mean over all their pairs: large groups have many chances of one lucky match.
            odds[both] += probability / max(1 - probability, 1e-9) / (one.size * other.size)
            if frozenset((a, b)) not in asked:
                best.setdefault(both, (a, b))
    least = {pair[:2]: LAST_RESORT for pair in resorts}
    for both, (a, b) in best.items():
        chance = odds[both] / (1 + odds[both])
        value = worth[both] * max(
            chance * bits(groups[a].size, groups[b].size), least.get((a, b), 0)
        )
        if value >= FLOOR * bits(1, 1):
            yield _Doubt("merge", a, b, chance, value)


def _rivals(pairs: _Rows, said: _Rows, groups: dict[int, _Group]) -> dict[int, float]:
    """For a sighting said to differ from another, give the other's best match to its flank mates.

    Where that is strong, the flank may have kept the wrong one of the two.
    """
    asked = {frozenset(row[:2]) for row in said}
    best: dict[tuple[int, _Group], float] = {}
    for a, b, probability in pairs:
        if frozenset((a, b)) not in asked:
            best.setdefault((a, groups[b]), probability)
            best.setdefault((b, groups[a]), probability)
    rivals: dict[int, float] = {}
    for a, b, verdict in said:
        for kept, parted in ((a, b), (b, a)) if verdict == "different" else ():
            rivals[kept] = max(rivals.get(kept, 0), best.get((parted, groups[kept]), 0))
    return rivals


def _splits(
    pairs: _Rows, said: _Rows, groups: dict[int, _Group], rivals: dict[int, float]
) -> Iterator[_Doubt]:
    trees = DisjointSet(groups)
    for a, b, verdict in said:
        if verdict == "same":
            trees.merge(a, b)
    asked = {frozenset(row[:2]) for row in said}
    for a, b, probability in pairs:
        rival = max(rivals.get(end, 0) if trees.subset_size(end) == 1 else 0 for end in (a, b))
        doubt = (1 - probability) / max(1 - probability * rival, 1e-9)
        value = doubt**CAUTION * bits(trees.subset_size(a), trees.subset_size(b))
        if trees.merge(a, b) and doubt >= SURE and frozenset((a, b)) not in asked:
            yield _Doubt("split", a, b, probability, value)
