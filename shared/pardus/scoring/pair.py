"""The chance that two sightings show the same flank. It depends on those two alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pardus.arrays import Floats, Ints
from pardus.features.describe import Features
from pardus.scoring import guided, judge, overlay
from pardus.scoring.spots import Spots, grow, match_spots, resemblance

FINGERPRINT = "pair-2"
HOPELESS = 14.0  # support below which laying the coats over each other is not worth its time
UNLIKELY = -5.5  # the log-odds of a pair with that support
PROMISING = 150.0  # support above which a rough overlay is often enough
CERTAIN = 7.0  # the log-odds at which it is
REACH = 12.0  # pixels from the finished warp within which a keypoint's partner may lie
SHOWN = 200  # matched places


@dataclass(frozen=True)
class Match:
    probability: float
    score: float  # the log-odds, which still rank pairs whose probability rounds to 1


class Evidence(NamedTuple):
    cells: Floats  # a row of measures for each cell where the coats overlap
    overall: Floats


def compare(a: Features, b: Features) -> Match:
    a, b = in_order(a, b)
    similarity = resemblance(a, b)
    spots = match_spots(a, b, similarity)
    if spots.support < HOPELESS:
        score = UNLIKELY + (spots.support - HOPELESS) / 2
    else:
        for evidence in gather(a, b, similarity, spots):
            if (score := judge.log_odds(*evidence)) >= CERTAIN:
                break
    return Match((1 + math.tanh(score / 2)) / 2, score)


def matched_places(a: Features, b: Features) -> Floats:
    """Return rows of xa, ya, xb, yb as fractions of each chip. Any first few are spread."""
    if in_order(a, b)[0] is not a:
        return matched_places(b, a)[:, [2, 3, 0, 1]]
    spots = match_spots(a, b, resemblance(a, b))
    places = np.hstack([spots.places / a.size, spots.targets / b.size])
    if spots.support < HOPELESS:
        return places[:0]
    return np.asarray(places[_spread(spots.places, grow(spots, a.size)[1])])


def in_order(a: Features, b: Features) -> tuple[Features, Features]:
    """Choose by content which coat is laid over which, so that the order given has no effect."""
    return (b, a) if a.descriptors.tobytes() > b.descriptors.tobytes() else (a, b)


def gather(a: Features, b: Features, similarity: Floats, spots: Spots) -> Iterator[Evidence]:
    """Lay `b` over `a` and measure how they agree: roughly if that may do, and last with care."""
    rough, weights = grow(spots, a.size)

    def measured(fitted: Floats) -> Evidence:
        _, alike = guided.partners(a, b, similarity, fitted, REACH)
        cells = overlay.measure(a, b, fitted, spots, alike)
        amounts = np.array([spots.support / 20, weights.sum() / 20, len(cells) / 500])
        return Evidence(cells, np.log1p(amounts))

    if spots.support >= PROMISING:
        yield measured(rough)
    yield measured(overlay.refine(a, b, *guided.extend(a, b, similarity, spots, rough)))


def _spread(places: Floats, weights: Floats) -> Ints:
    """Order the good matches: the best of each neighbourhood, then each one's second best..."""
    best = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0.15 * weights.max())]
    squares = places[best] // 32 @ np.array([1, 1000])
    ranks = np.tril(squares[:, None] == squares).sum(axis=1)
    return np.asarray(best[np.argsort(ranks, kind="stable")[:SHOWN]])
