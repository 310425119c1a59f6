"""Bursts: photos close together in time, and one animal followed through their frames."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from pardus.geometry import Box

EVENT_GAP = timedelta(seconds=120)  # allows for the drift between a station's two clocks
FRAME_GAP = timedelta(seconds=10)
MIN_OVERLAP = 0.3
MAX_GROWTH = 2.0  # in area; a cub has well under half its mother's


@dataclass(frozen=True)
class Frame:
    """A photo from one camera, and the box of each sighting in it by the sighting's ID."""

    taken: datetime
    boxes: dict[int, Box]


def split_events(photos: Iterable[tuple[datetime, int]]) -> list[list[int]]:
    """Group one station's (time, ID) pairs into events, parted by more than EVENT_GAP."""
    events: list[list[int]] = []
    previous = None
    for taken, photo in sorted(photos):
        if previous is None or taken - previous > EVENT_GAP:
            events.append([])
        events[-1].append(photo)
        previous = taken
    return events


def tracks(frames: Iterable[Frame]) -> list[list[int]]:
    """Follow each animal through one camera's frames, given in the order they were taken.

    A track goes on only while that is plain: the next frame is moments later, holds as many
    animals, and has one box of about the same size in about the same place, with no rival.
    """
    frames = list(frames)
    first = {sighting: sighting for frame in frames for sighting in frame.boxes}
    for before, after in pairwise(frames):
        if after.taken - before.taken <= FRAME_GAP and len(before.boxes) == len(after.boxes):
            for old, new in _continued(before.boxes, after.boxes):
                first[new] = first[old]
    found = defaultdict(list)
    for sighting, origin in first.items():
        found[origin].append(sighting)
    return list(found.values())


def _continued(before: dict[int, Box], after: dict[int, Box]) -> Iterator[tuple[int, int]]:
    near = [(a, b) for a in before for b in after if before[a].overlap(after[b]) >= MIN_OVERLAP]
    for a, b in near:
        small, large = sorted((before[a].area, after[b].area))
        if sum(a == c or b == d for c, d in near) == 1 and large <= MAX_GROWTH * small:
            yield a, b
