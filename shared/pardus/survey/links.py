"""Which left and right flanks are one animal, judged from when and where they were seen."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

AT_ONCE = timedelta(seconds=5)
TOGETHER = timedelta(seconds=30)
NEARBY = timedelta(seconds=120)
SEPARATE = timedelta(hours=1)  # Meetings closer than this are one visit, and count once.
ENOUGH = 4  # the weight of the two best visits: more than any one has
HERD = 8  # An event with more flanks than this says nothing of which two are one animal.


def opposite(side: str, other: str) -> bool:
    """Whether one is a left and the other a right. An unknown side opposes neither."""
    return {side, other} == {"left", "right"}


@dataclass(frozen=True)
class Seen:
    """A sighting of a flank in an event."""

    sighting: int
    flank: int
    side: str
    event: int
    camera: str | None
    taken: datetime
    track: int | None = None  # shared by the sightings of an animal followed through a burst


@dataclass(frozen=True)
class Link:
    """Two flanks that may be one animal, with their two sightings that are closest in time."""

    left_flank_id: int
    right_flank_id: int
    left_sighting_id: int
    right_sighting_id: int
    events: int  # separate visits at which both were seen
    seconds: float
    reason: str
    strong: bool  # on its own evidence
    automatic: bool = False  # strong, and with no strong rival

    @property
    def flanks(self) -> tuple[int, int]:
        return self.left_flank_id, self.right_flank_id


@dataclass(frozen=True)
class _Meeting:
    left: Seen
    right: Seen
    alone: bool  # no third flank was in the event

    @property
    def gap(self) -> timedelta:
        return abs(self.left.taken - self.right.taken)

    @property
    def turned(self) -> bool:
        return self.left.track is not None and self.left.track == self.right.track

    @property
    def facing(self) -> bool:
        return self.left.camera != self.right.camera

    @property
    def weight(self) -> int:
        """One camera that shows both sides, with no turn between, may have seen two animals."""
        if not self.alone or not (self.facing or self.turned):
            return 0
        return 3 if self.gap <= AT_ONCE else 2 if self.turned or self.gap <= TOGETHER else 1

    @property
    def rank(self) -> tuple[int, timedelta, int, int]:
        return -self.weight, self.gap, self.left.sighting, self.right.sighting


def find_links(seen: Iterable[Seen], *, apart: Collection[tuple[int, int]] = ()) -> list[Link]:
    """Return the possible links, best first, leaving out the (left, right) flanks in `apart`.

    One meeting is no proof, since animals travel together. A link is automatic when the two
    flanks' best two visits weigh ENOUGH and neither has such a bond with a third, so no flank
    has two automatic links.
    """
    events = defaultdict(list)
    for sighting in seen:
        events[sighting.event].append(sighting)
    meetings = defaultdict(list)
    for event in events.values():
        closest: dict[tuple[int, int], _Meeting] = {}
        for meeting in _meetings(event):
            pair = meeting.left.flank, meeting.right.flank
            if pair not in closest or meeting.rank < closest[pair].rank:
                closest[pair] = meeting
        for pair, meeting in closest.items():
            meetings[pair].append(meeting)
    links = [_link(found) for pair, found in meetings.items() if pair not in apart]
    bonds = Counter(flank for link in links if link.strong for flank in link.flanks)
    links = [replace(k, automatic=k.strong and all(bonds[f] == 1 for f in k.flanks)) for k in links]
    return sorted(links, key=lambda k: (not k.automatic, -k.events, k.seconds, k.left_sighting_id))


def _meetings(event: list[Seen]) -> Iterator[_Meeting]:
    """Pair each sighting with the last one before it of each opposite flank by each camera."""
    flanks = len({sighting.flank for sighting in event})
    if not 2 <= flanks <= HERD:
        return
    latest: dict[tuple[int, str | None], Seen] = {}
    for new in sorted(event, key=lambda sighting: (sighting.taken, sighting.sighting)):
        for old in latest.values():
            if opposite(old.side, new.side) and new.taken - old.taken <= NEARBY:
                left, right = (old, new) if old.side == "left" else (new, old)
                yield _Meeting(left, right, alone=flanks == 2)
        latest[new.flank, new.camera] = new


def _visits(meetings: list[_Meeting]) -> list[int]:
    """Return the weight of each visit, heaviest first."""
    weights: list[int] = []
    previous = None
    for meeting in sorted(meetings, key=lambda meeting: meeting.left.taken):
        if previous is None or meeting.left.taken - previous > SEPARATE:
            weights.append(0)
        weights[-1], previous = max(weights[-1], meeting.weight), meeting.left.taken
    return sorted(weights, reverse=True)


def _link(meetings: list[_Meeting]) -> Link:
    best = min(meetings, key=lambda meeting: meeting.rank)
    left, right = best.left, best.right
    weights = _visits(meetings)
    seconds, visits, strong = best.gap.total_seconds(), len(weights), sum(weights[:2]) >= ENOUGH
    how = "as it turned" if best.turned else "by two cameras" if best.facing else "by one camera"
    reason = f"seen {seconds:.0f} s apart {how}; together on {visits} visit{'s' * (visits > 1)}"
    return Link(
        left.flank, right.flank, left.sighting, right.sighting, visits, seconds, reason, strong
    )
