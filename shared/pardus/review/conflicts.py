"""Finding the earlier decisions that a new one contradicts, directly or through others.

"same" and "linked" join sightings into animals, and each "linked" on the way from one sighting
to another changes the side. Whatever that implies has to agree with everything else said.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations

from scipy.cluster.hierarchy import DisjointSet
from sqlalchemy import select
from sqlalchemy.orm import Session

from pardus.catalogue.database import values_in
from pardus.catalogue.tables import ACTIVE, Decision, Sighting
from pardus.errors import Conflict
from pardus.pipeline.neighbourhood import load_sightings

JOINS = ("same", "linked")


@dataclass(frozen=True)
class Earlier:
    action_id: int | None  # none for an imported decision
    who: str
    made: datetime
    summary: str

    def __str__(self) -> str:
        return f"{self.summary} ({self.who}, {self.made:%Y-%m-%d %H:%M} UTC)"


class Contradiction(Conflict):
    """Repeating the call with `replace=token` withdraws `earlier`. A blank token cannot."""

    def __init__(self, message: str, earlier: Sequence[Earlier] = (), token: str = "") -> None:
        told = "; ".join(map(str, earlier[:5]))
        super().__init__(f"{message}: {told}" if told else message)
        self.message, self.earlier, self.token = message, list(earlier), token


def touching(db: Session, ids: Collection[int]) -> set[Decision]:
    """Return the standing decisions about any of these sightings."""
    standing, ends = (
        select(Decision).where(Decision.standing),
        (Decision.first_id, Decision.second_id),
    )
    return {decision for end in ends for decision in values_in(db, standing, end, ids)}


def contradicted(
    db: Session, claims: Sequence[Decision], withdrawn: Collection[Decision] = ()
) -> set[Decision]:
    """Return the decisions that must go, besides `withdrawn`, for `claims` to stand.

    Raises Contradiction where withdrawing decisions cannot help.
    """
    reached: set[int] = set()
    earlier: set[Decision] = set()
    frontier = {end for claim in claims for end in claim.ends}
    while frontier:
        reached |= frontier
        found = touching(db, frontier).difference(withdrawn)
        earlier |= found
        frontier = {end for d in found if d.verdict in JOINS for end in d.ends} - reached
    sightings = [s for s in load_sightings(db, reached) if s.status in ACTIVE]
    new = set(claims)
    culprits: set[Decision] = set()
    while True:
        standing = sorted(earlier - culprits, key=lambda decision: decision.id)
        before = len(culprits)
        for chain, why in _absurdities([*claims, *standing], sightings):
            if chain <= new:
                raise Contradiction(why)
            if chain & new:
                culprits |= chain - new
        if len(culprits) == before:
            return culprits


class _Animals:
    """A spanning forest of the joining decisions, which takes those listed first."""

    def __init__(self, decisions: Iterable[Decision]) -> None:
        self.sets = DisjointSet()
        edges = defaultdict(list)
        for decision in decisions:
            first, second = decision.ends
            self.sets.add(first)
            self.sets.add(second)
            if decision.verdict in JOINS and self.sets.merge(first, second):
                edges[first].append((second, decision))
                edges[second].append((first, decision))
        self.up: dict[int, tuple[int, Decision]] = {}
        self.turned: dict[int, bool] = {}
        for root in self.sets:
            stack = [] if root in self.turned else [root]
            self.turned.setdefault(root, False)
            while stack:
                near = stack.pop()
                for far, decision in edges[near]:
                    if far not in self.turned:
                        self.up[far] = near, decision
                        self.turned[far] = self.turned[near] != (decision.verdict == "linked")
                        stack.append(far)

    def implied(self, first: int, second: int) -> str | None:
        if not self.sets.connected(first, second):
            return None
        return "same" if self.turned[first] == self.turned[second] else "linked"

    def chain(self, first: int, second: int) -> set[Decision]:
        path: set[Decision] = set()
        for node in (first, second):
            while node in self.up:
                node, decision = self.up[node]
                path ^= {decision}
        return path


RULES_OUT = {
    "same": ("linked",),
    "linked": ("same",),
    "different": ("same",),
    "unlinked": JOINS,
    "unsure": (),
}


def _absurdities(
    decisions: Sequence[Decision], sightings: Sequence[Sighting]
) -> Iterator[tuple[set[Decision], str]]:
    """Yield sets of decisions that cannot all be true, each with the reason."""
    animals = _Animals(decisions)
    for decision in decisions:
        if animals.implied(*decision.ends) in RULES_OUT[decision.verdict]:
            yield animals.chain(*decision.ends) | {decision}, "this contradicts itself"
    frames, sided = defaultdict(list), defaultdict(list)
    for sighting in sightings:
        if sighting.id in animals.sets:
            animal = animals.sets[sighting.id]
            frames[animal, sighting.photo_id].append(sighting.id)
            if sighting.overruled_side in ("left", "right"):
                sided[animal].append(sighting)
    for frame in frames.values():
        for a, b in combinations(frame, 2):
            why = f"sightings {a} and {b} are in one photo, so they are two animals"
            yield animals.chain(a, b), why
    for group in sided.values():
        for one, other in combinations(group, 2):
            alike = one.overruled_side == other.overruled_side
            if alike != (animals.implied(one.id, other.id) == "same"):
                why = (
                    f"sighting {one.id} was marked as a {one.overruled_side} side and sighting "
                    f"{other.id} as a {other.overruled_side} side; change one of them first"
                )
                yield animals.chain(one.id, other.id), why
