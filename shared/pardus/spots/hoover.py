"""Comparing spots region by region: the five classes of Hoover et al. (1996)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pardus.arrays import Ints, Mask
from pardus.errors import PardusError
from pardus.segmentation.base import number_pieces

TOLERANCE = 0.7


class Hoover(NamedTuple):
    correct: int  # a true spot and a found one that cover each other
    over: int  # a true spot found as several
    under: int  # several true spots found as one
    missed: int  # true spots in none of the above
    noise: int  # found spots in none of the above


def hoover(found: Mask, truth: Mask, tolerance: float = TOLERANCE) -> Hoover:
    """Count the classes. `tolerance` is the share of a region that must be covered.

    Where a spot fits two classes, the one with the higher mean of its two shares takes it.
    """
    if not 0.5 < tolerance <= 1:
        raise PardusError(f"the tolerance must be above 0.5 and at most 1, not {tolerance}")
    true, seen = number_pieces(truth).ravel(), number_pieces(found).ravel()
    true_areas, seen_areas = np.bincount(true), np.bincount(seen)
    both = (true > 0) & (seen > 0)
    shape = len(true_areas), len(seen_areas)
    overlaps = sparse.csr_array((np.ones(both.sum()), (true[both], seen[both])), shape=shape)
    candidates = [
        (score, "correct" if len(parts) == 1 else "over", {whole}, parts)
        for score, whole, parts in _covers(overlaps, true_areas, seen_areas, tolerance)
    ] + [
        (score, "under", parts, {whole})
        for score, whole, parts in _covers(overlaps.T.tocsr(), seen_areas, true_areas, tolerance)
        if len(parts) > 1
    ]
    missed, noise = set(range(1, shape[0])), set(range(1, shape[1]))
    counts = dict.fromkeys(("correct", "over", "under"), 0)
    for _, kind, true_spots, seen_spots in sorted(candidates, key=lambda c: (-c[0], c[1])):
        if true_spots <= missed and seen_spots <= noise:
            counts[kind] += 1
            missed -= true_spots
            noise -= seen_spots
    return Hoover(**counts, missed=len(missed), noise=len(noise))


def _covers(
    overlaps: sparse.csr_array, areas: Ints, part_areas: Ints, tolerance: float
) -> Iterator[tuple[float, int, set[int]]]:
    """Yield each row's region with the one, or the several, that lie in it and fill it."""
    for whole in range(1, len(areas)):
        row = slice(*overlaps.indptr[whole : whole + 2])
        parts, shared = overlaps.indices[row], overlaps.data[row]
        within = np.flatnonzero(shared / part_areas[parts] >= tolerance)
        for chosen in [*within[:, None], within]:
            if (filled := shared[chosen].sum() / areas[whole]) >= tolerance:
                contained = shared[chosen].sum() / part_areas[parts[chosen]].sum()
                yield (filled + contained) / 2, whole, set(parts[chosen].tolist())
