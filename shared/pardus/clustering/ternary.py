"""The search for the number of clusters: Guo et al., Algorithm 3."""

from collections.abc import Callable

from pardus.arrays import Ints
from pardus.clustering.silhouette import silhouette
from pardus.clustering.similarity import Similarity

FEW = 24  # With so few images the silhouette has several peaks, and every k can be tried.


def ternary_search(scores: Similarity, cluster: Callable[[int], Ints]) -> Ints:
    """Return the `cluster(k)` with the best mean silhouette, trying about 5 ln N values of k.

    k runs from 2 to N ≥ 2, since a lone cluster has no neighbour to be scored against.
    Of equally good clusterings, the one with more clusters wins.
    """
    tried: list[tuple[float, int, Ints]] = []

    def quality(k: int) -> float:
        labels = cluster(k)
        tried.append((silhouette(scores, labels).mean, k, labels))
        return tried[-1][0]

    left, right = 1, len(scores.own)
    if right <= FEW:
        for left in range(2, right):
            quality(left)
    while right - left > 1:
        third = round((right - left) / 3)
        lower, upper = left + third, right - third
        at_lower, at_upper = quality(lower), quality(upper)
        if at_lower <= at_upper:
            left = lower
        if at_lower >= at_upper:
            right = upper
    if right == len(scores.own):  # The thirds never reach the end: every image different.
        quality(right)
    return max(tried, key=lambda trial: trial[:2])[2]
