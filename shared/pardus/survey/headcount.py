"""How many animals one event's photos prove, so that none is counted twice."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pardus.survey.records import Animal, Shot


class Headcount(NamedTuple):
    known: list[Animal]
    unknown: int  # further animals of the species
    others: int  # of other species


def headcount(shots: Sequence[Shot]) -> Headcount:
    """Of unlinked flanks that may be one animal's two sides, the most photographed is kept."""
    frames = [[seen.animal for seen in shot.observations if seen.is_target] for shot in shots]
    known: list[Animal] = []
    for animal, _ in Counter(animal for frame in frames for animal in frame).most_common():
        companions = {other for frame in frames if animal in frame for other in frame}
        if animal and all(other in companions or _coats_differ(animal, other) for other in known):
            known.append(animal)
    others = max(sum(not seen.is_target for seen in shot.observations) for shot in shots)
    return Headcount(known, max(max(map(len, frames)) - len(known), 0), others)


def _coats_differ(a: Animal, b: Animal) -> bool:
    """Whether two animals are known from one side. A linked animal is known from both."""
    return len(a.sides) > 1 or len(b.sides) > 1 or a.sides == b.sides != ("unknown",)
