"""Grouping sightings by their pair probabilities, with no count of groups given.

Links are taken best first, and two groups merge when the links between them, taken
together, are convincing. Only links that share no burst count as separate evidence, and groups
that had many chances to match and took few are held apart: so one false match, or one photo
with two animals in its mask, cannot chain two groups.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from pardus.arrays import Floats, Ints

type Link = tuple[float, int, int]  # log-odds above LINK's, and the two sightings

LINK = 0.2  # weaker pairs have no say, so components of stronger ones cluster independently
MERGE = 0.5  # what a lone link between two single sightings must reach
SURE = 5.0  # a stronger link is taken no sooner
WRONG_SIDE = 0.003  # the odds that a side is wrong, however sure it seems
MISSED = 0.7  # log-odds against a merge for each burst of the smaller group that has no link
ESTABLISHED = 3  # groups of this many bursts each must convince without their best link


def log_odds(probabilities: Floats | float) -> Floats:
    clipped = np.clip(np.asarray(probabilities, np.float64), 1e-9, 1 - 1e-9)
    return np.asarray(np.log(clipped / (1 - clipped)))


class _Groups:
    """A partition that keeps, for each group, its bursts, its links and whom it may not join."""

    def __init__(self, events: list[int]) -> None:
        self.events = events
        self.parent = list(range(len(events)))
        self.bursts = [{event} for event in events]
        self.links: list[dict[int, list[Link]]] = [{} for _ in events]
        self.barred: dict[int, set[int]] = defaultdict(set)

    def find(self, node: int) -> int:
        while self.parent[node] != node:
            self.parent[node] = self.parent[self.parent[node]]
            node = self.parent[node]
        return node

    def merge(self, a: int, b: int) -> None:
        if len(self.links[a]) + len(self.bursts[a]) < len(self.links[b]) + len(self.bursts[b]):
            a, b = b, a
        self.parent[b] = a
        self.bursts[a] |= self.bursts[b]
        for other, links in self.links[b].items():
            del self.links[other][b]
            if other != a:
                self.links[other][a] = self.links[a].setdefault(other, [])
                self.links[a][other].extend(links)
        for other in self.barred.pop(b, ()):
            self.bar(a, self.find(other))

    def bar(self, a: int, b: int) -> None:
        self.barred[a].add(b)
        self.barred[b].add(a)

    def convincing(self, a: int, b: int) -> bool:
        if b in self.barred.get(a, ()):
            return False
        used_a, used_b, weights = set(), set(), []
        for weight, i, j in sorted(self.links[a][b], reverse=True):
            if self.find(i) != a:
                i, j = j, i
            if self.events[i] not in used_a and self.events[j] not in used_b:
                used_a.add(self.events[i])
                used_b.add(self.events[j])
                weights.append(weight)
        chances = min(len(self.bursts[a]), len(self.bursts[b]))
        if chances >= ESTABLISHED and sum(weights[1:]) < _NEEDED:
            return False
        return sum(weights) - MISSED * (chances - len(weights)) >= _NEEDED


_NEEDED = float(log_odds(MERGE) - log_odds(LINK))


def cluster_graph(
    n: int,
    pairs: Ints,
    probabilities: Floats,
    *,
    must_link: Ints | None = None,
    cannot_link: Ints | None = None,
    events: Ints | None = None,
) -> Ints:
    """Label `n` sightings 0, 1, ... in order of each group's first member.

    `pairs` (m, 2) were compared and gave `probabilities` (m,). The constraints (k, 2) are hard,
    and a must-link outranks a cannot-link. `events` (n,) numbers each sighting's burst.
    """
    groups = _Groups(list(range(n)) if events is None else np.asarray(events).tolist())
    probabilities = np.asarray(probabilities, np.float64)
    strong = probabilities >= LINK
    weights = (log_odds(probabilities[strong]) - log_odds(LINK)).tolist()
    ends = _rows(np.sort(np.reshape(pairs, (-1, 2))[strong], axis=1))
    links = _best_first([(w, i, j) for w, (i, j) in zip(weights, ends, strict=True) if i != j])
    for weight, i, j in links:
        groups.links[j][i] = groups.links[i].setdefault(j, [])
        groups.links[i][j].append((weight, i, j))
    for i, j in _rows(cannot_link):
        groups.bar(i, j)
    for i, j in _rows(must_link):
        if groups.find(i) != groups.find(j):
            groups.merge(groups.find(i), groups.find(j))
    merged = True
    while merged:  # A merge can gather enough links for one that was refused before.
        merged, refused = False, set()
        for _, i, j in links:
            a, b = sorted((groups.find(i), groups.find(j)))
            if a == b or (state := (a, b, len(groups.links[a][b]))) in refused:
                continue
            if groups.convincing(a, b):
                groups.merge(a, b)
                merged = True
            else:
                refused.add(state)
    names: dict[int, int] = {}
    return np.array([names.setdefault(groups.find(i), len(names)) for i in range(n)], np.int64)


def _best_first(links: list[Link]) -> list[Link]:
    """Order links by strength and by the matches that their ends share.

    A false link has few such witnesses, so it waits until the groups that it would join exist.
    """
    known: dict[int, set[int]] = defaultdict(set)
    for weight, i, j in links:
        if weight >= _NEEDED:
            known[i].add(j)
            known[j].add(i)

    def merit(link: Link) -> tuple[float, Link]:
        weight, i, j = link
        ours, theirs = known[i] | {i, j}, known[j] | {i, j}
        return min(weight, SURE) * len(ours & theirs) / len(ours | theirs), link

    return sorted(links, key=merit, reverse=True)


def heed_sides(pairs: Ints, probabilities: Floats, lefts: Floats) -> Floats:
    """Doubt the pairs that seem to show opposite sides, which can match by the face they share.

    `lefts` (n,) is the chance that each sighting shows a left flank.
    """
    a, b = lefts[pairs.T]
    doubt = np.clip(2 * (a * b + (1 - a) * (1 - b)), WRONG_SIDE, 1)
    return np.asarray(probabilities * doubt / (1 - probabilities * (1 - doubt)))


def membership(n: int, pairs: Ints, probabilities: Floats, labels: Ints) -> Floats:
    """Return the confidence, from 0 to 1, that each sighting is where it belongs.

    The odds of its best link inside its group are set against those of its best link outside,
    and against its being new. For a sighting alone, this is the chance that it is new.
    """
    labels = np.asarray(labels, np.int64)
    first, second = np.reshape(pairs, (-1, 2)).astype(np.int64).T
    odds = np.exp(log_odds(probabilities))
    side = (labels[first] != labels[second]).astype(np.int64)
    best = np.zeros((2, n))
    np.maximum.at(best, (side, first), odds)
    np.maximum.at(best, (side, second), odds)
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    inside, outside = best
    alone = sizes[group] == 1
    return np.asarray(np.where(alone, 1 / (1 + outside), inside / (1 + inside + outside)))


def cluster_scores(matrix: Any) -> Ints:
    """Cluster a bare square matrix of scores, dense or sparse, where higher means more alike."""
    from pardus.clustering.graph_calibration import calibrate

    pairs, probabilities = calibrate(matrix)
    return cluster_graph(np.shape(matrix)[0], pairs, probabilities)


def _rows(pairs: Ints | None) -> list[list[int]]:
    return [] if pairs is None else list(np.reshape(pairs, (-1, 2)).astype(np.int64).tolist())
