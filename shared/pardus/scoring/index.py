"""Shortlisting the sightings that are worth comparing with a new one.

Each descriptor is filed under the nearest of a fixed set of words, with 64 bits that say where it
lies beside that word. A query's descriptors look under their nearest words, and each close entry
votes for its sighting and for the shift between the two places. A sighting scores by how far its
best shift stands out from chance. Nothing is fitted to the project, so the index works from the
first photo. In a large project a query looks only under its rarer words, which are the cheapest.
"""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from pardus.arrays import Floats, Ints, Mask
from pardus.compiled import compiled
from pardus.features.describe import Features

VOCABULARY = Path(__file__).with_name("vocabulary.safetensors")
# The best, and a few from further down: else a long burst's frames would meet only each other.
RANKS = np.array([*range(18), 26, 40, 60, 90, 135, 200, 300, 450])
PROBES = 8  # words that a query's descriptor looks under
BUDGET = 250_000_000  # entries that one query reads
CLOSE = 48  # bits that may differ in an entry that votes; those the query is sure of count thrice
SURE = 0.85  # of the mean offset from a word; about half of the bits lie further out
PLACES = 64  # steps across a frame, each way
SHIFTS = 4  # steps in a bin of shifts
BATCH = 48  # descriptors whose nearness to every word fits in the processor's cache
BINS = 2 * PLACES // SHIFTS
BACKGROUND = 30  # chance puts about one vote in this many into a block of four bins
SETTLED = 500  # votes added to every total, so that a handful cannot stand out


@dataclass(frozen=True, eq=False)
class Segment:
    """Some sightings' entries, in order of word."""

    ids: Ints
    words: NDArray[np.uint16]
    signatures: NDArray[np.uint64]
    owners: NDArray[np.int32]  # positions in `ids`
    places: NDArray[np.uint8]  # (entries, 2)

    @classmethod
    def build(cls, ids: Sequence[int], features: Sequence[Features]) -> Segment:
        parts = []
        for number, one in zip(ids, features, strict=True):
            words, offsets = _encode(one, 1)
            signatures = _pack(offsets > 0)
            owners = np.zeros(len(words), np.int32)
            parts.append(
                cls(np.array([number]), words[:, 0], signatures[:, 0], owners, _places(one))
            )
        return cls.merge(parts)

    @classmethod
    def merge(cls, segments: Sequence[Segment], drop: Collection[int] = ()) -> Segment:
        """Join segments, keeping one copy of each sighting that is not in `drop`."""
        segments = [*segments, _EMPTY]
        given, words, signatures, owners, places = map(
            np.concatenate, zip(*(vars(segment).values() for segment in segments), strict=True)
        )
        offsets = np.cumsum([0] + [len(segment.ids) for segment in segments[:-1]])
        owners = owners + np.repeat(offsets, [len(segment.words) for segment in segments])
        ids, first = np.unique(given, return_index=True)
        kept = ~np.isin(ids, list(drop))
        renumbered = np.full(len(given), -1, np.int32)
        renumbered[first[kept]] = np.arange(kept.sum())
        owners = renumbered[owners]
        order = np.lexsort((owners, words))
        order = order[owners[order] >= 0]
        return cls(ids[kept], words[order], signatures[order], owners[order], places[order])

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Segment:
        return cls(**safetensors.numpy.load(data))


_EMPTY = Segment(
    np.zeros(0, np.int64),
    np.zeros(0, np.uint16),
    np.zeros(0, np.uint64),
    np.zeros(0, np.int32),
    np.zeros((0, 2), np.uint8),
)


@dataclass(frozen=True, eq=False)
class _Shelf:
    segment: Segment
    starts: Ints  # where each word's entries begin
    live: Mask  # the sightings that are neither removed nor in a later segment


class Index:
    """The segments that a process has loaded. Threads may share it."""

    def __init__(self) -> None:
        self._shelves: dict[_Shelf, None] = {}
        self._homes: dict[int, tuple[_Shelf, int]] = {}
        self._removed: set[int] = set()
        self._lengths = np.zeros(len(_words()), np.int64)  # each word's entries, on all shelves
        self._lock = threading.Lock()

    def add(self, segment: Segment) -> None:
        """A sighting that is already here moves to this segment, and emptied segments go."""
        starts = np.searchsorted(segment.words, np.arange(len(_words()) + 1)).astype(np.int32)
        shelf = _Shelf(segment, starts, np.zeros(len(segment.ids), bool))
        with self._lock:
            for position, number in enumerate(segment.ids.tolist()):
                if number not in self._removed:
                    self._evict(number)
                    self._homes[number], self._shelves[shelf] = (shelf, position), None
                    shelf.live[position] = True
            if shelf in self._shelves:
                self._lengths += np.diff(starts)

    def remove(self, ids: Collection[int]) -> None:
        """Remove sightings for good, even from segments that are added later."""
        with self._lock:
            self._removed.update(ids)
            for number in ids:
                self._evict(number)

    def shortlist(self, features: Features, *, exclude: Collection[int] = ()) -> list[int]:
        """Return the sightings at RANKS by their votes, likeliest first."""
        words, offsets = _encode(features, PROBES)
        sure = abs(offsets) > SURE * abs(offsets).mean(axis=2, keepdims=True)
        with self._lock:
            lengths = self._lengths[words]
            shelves = [(shelf, shelf.live.copy()) for shelf in self._shelves]
        query = words, _pack(offsets > 0), _pack(sure), _affordable(lengths), _places(features)
        ids = [_EMPTY.ids]
        votes: list[Floats] = [np.zeros(0)]
        for shelf, live in shelves:
            part = shelf.segment
            entries = shelf.starts, part.signatures, part.owners, part.places
            ids.append(part.ids[live])
            votes.append(_standing_out(_vote(*query, *entries, len(live)))[live])
        found, scores = np.concatenate(ids), np.concatenate(votes)
        scores[np.isin(found, list(exclude))] = 0
        best = np.lexsort((found, -scores))[RANKS[len(found) > RANKS]]
        return list(found[best[scores[best] > 0]].tolist())

    def _evict(self, number: int) -> None:
        if number in self._homes:
            shelf, position = self._homes.pop(number)
            shelf.live[position] = False
            if not shelf.live.any():
                del self._shelves[shelf]
                self._lengths -= np.diff(shelf.starts)


@cache
def _words() -> Floats:
    return safetensors.numpy.load_file(VOCABULARY)["words"].astype(np.float32)


def _encode(features: Features, probes: int) -> tuple[NDArray[np.uint16], Floats]:
    """Return each descriptor's nearest words (n, probes), and its offset from each."""
    vocabulary, descriptors = _words(), features.descriptors.astype(np.float32)
    halves = (vocabulary**2).sum(axis=1) / 2
    words = np.empty((len(descriptors), probes), np.uint16)
    for start in range(0, len(words), BATCH):
        nearness = descriptors[start : start + BATCH] @ vocabulary.T
        nearness -= halves
        for column in words[start : start + BATCH].T:
            column[:] = nearness.argmax(axis=1)
            nearness[np.arange(len(column)), column] = -np.inf
    return words, descriptors[:, None] - vocabulary[words]


def _pack(bits: Mask) -> NDArray[np.uint64]:
    return np.packbits(bits, axis=2).view(np.uint64)[..., 0]


def _affordable(lengths: Ints) -> Mask:
    """Choose the words to look under, within BUDGET: short lists, and each descriptor's nearest."""
    order = np.argsort(lengths * np.arange(1, PROBES + 1), axis=None, kind="stable")
    chosen = np.zeros(lengths.shape, bool)
    chosen.flat[order] = lengths.flat[order].cumsum() <= BUDGET
    return chosen


def _places(features: Features) -> NDArray[np.uint8]:
    return np.asarray(features.points * PLACES // features.size, np.uint8)


@compiled
def _vote(
    words: Ints,
    asked: Ints,
    sure: Ints,
    chosen: Mask,
    places: Ints,
    starts: Ints,
    signatures: Ints,
    owners: Ints,
    filed_places: Ints,
    count: int,
) -> Floats:
    """Return each sighting's votes for each shift, (count, BINS, BINS)."""
    shifts = np.zeros((count, BINS, BINS), np.float32)
    voter, given = np.full(count, -1), np.zeros(count, np.float32)
    close, margins = np.empty(len(owners) + 1, np.uint32), np.empty(len(owners) + 1, np.float32)
    for i in range(len(words)):
        x, y = np.uint64(PLACES - places[i, 0]), np.uint64(PLACES - places[i, 1])
        found = np.uint64(0)
        for probe in range(words.shape[1]):
            if chosen[i, probe]:
                word, signature, thrice = words[i, probe], asked[i, probe], sure[i, probe]
                for entry in range(np.uint64(starts[word]), np.uint64(starts[word + 1])):
                    differing = signature ^ signatures[entry]
                    margin = CLOSE - _ones(differing) - 2 * _ones(differing & thrice)
                    close[found], margins[found] = entry, margin
                    found += np.uint64(margin > 0)  # A branch here would often be mispredicted.
        for k in range(found):
            entry = close[k]
            owner = np.uint32(owners[entry])
            # A repetitive coat is no likelier for offering a descriptor many matches.
            given[owner] = given[owner] * np.float32(voter[owner] == i) + np.float32(1)
            voter[owner] = i
            u, v = filed_places[entry, 0] + x, filed_places[entry, 1] + y
            step = np.uint64(SHIFTS)
            shifts[owner, u // step, v // step] += margins[k] / (given[owner] * given[owner])
    return shifts


@compiled
def _standing_out(shifts: Floats) -> Floats:
    """Score each sighting's best block of four shifts against the spread that chance gives."""
    scores, best = np.zeros(len(shifts)), np.empty(BINS - 1, np.float32)
    totals = np.empty(BINS - 1, np.float32)
    for owner in range(len(shifts)):
        best[:], totals[:] = 0, 0
        for u in range(BINS - 1):
            row, below = shifts[owner, u], shifts[owner, u + 1]
            for v in range(BINS - 1):
                best[v] = max(best[v], row[v] + row[v + 1] + below[v] + below[v + 1])
                totals[v] += row[v]
        total = totals.sum()
        scores[owner] = (best.max() - total / BACKGROUND) / np.sqrt(total + SETTLED)
    return scores


@compiled
def _ones(bits: np.uint64) -> np.int64:
    """Count the set bits. The compiler knows this idiom, and uses one instruction."""
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))
