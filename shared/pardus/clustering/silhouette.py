"""The expanded silhouette, which also scores isolated images: Guo et al., equations 6 to 12."""

from typing import NamedTuple

import numpy as np

from pardus.arrays import Floats, Ints, Mask
from pardus.clustering.similarity import EPSILON, Similarity
from pardus.compiled import compiled

UNDECIDED = 0.5  # the score of an isolated image that no cluster clearly claims
NONE = -1


class Neighbours(NamedTuple):
    """For each image, mean squared scores (equation 6) and who is nearest; each of shape (N,)."""

    own: Floats  # Δo, with the image itself left out
    first: Floats  # Δnn
    second: Floats  # Δnn2
    cluster: Ints  # Cnn, or NONE if the image has no score outside its cluster
    image_cluster: Ints  # the cluster of Inn, the nearest image outside its own; or NONE


class Silhouette(NamedTuple):
    values: Floats  # s, for each image
    threshold: float  # T
    claimed: Mask  # s' ≥ T and Inn ∈ Cnn: the test of equations 10 and 20
    neighbours: Neighbours

    @property
    def mean(self) -> float:
        """Equation 8."""
        return float(self.values.mean())


def silhouette(scores: Similarity, labels: Ints) -> Silhouette:
    """Score a clustering whose labels lie in 0..N-1, in one pass over the scores."""
    near = neighbours(scores, labels)
    isolated = np.bincount(labels)[labels] == 1
    values = (near.own - near.first) / (np.maximum(near.own, near.first) + EPSILON)  # equation 7
    threshold = 1.0 if isolated.all() else float(values[~isolated].mean())  # equation 11
    # Equation 19, which is equation 9 for an isolated image, whose Δo is 0.
    margin = (near.first - np.maximum(near.second, near.own)) / (near.first + EPSILON)
    claimed = (margin >= threshold) & (near.image_cluster == near.cluster) & (near.cluster != NONE)
    values[isolated] = np.where(claimed, -margin, UNDECIDED)[isolated]  # equation 10
    return Silhouette(values, threshold, claimed, near)


def cluster_means(values: Floats, labels: Ints) -> Floats:
    """Equation 12."""
    return np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)


@compiled
def neighbours(scores: Similarity, labels: Ints) -> Neighbours:
    starts, others, squares = scores.rows
    n = len(labels)
    near = Neighbours(np.zeros(n), np.zeros(n), np.zeros(n), np.full(n, NONE), np.full(n, NONE))
    sizes = np.bincount(labels)
    sums = np.zeros(len(sizes))  # of row x, by cluster; emptied again as it is read
    for x, home in enumerate(labels):
        first = second = nearest = 0.0
        for j in range(starts[x], starts[x + 1]):
            cluster = labels[others[j]]
            sums[cluster] += squares[j]
            if squares[j] > nearest and cluster != home:
                nearest, near.image_cluster[x] = squares[j], cluster
        near.own[x], sums[home] = sums[home] / max(sizes[home] - 1, 1), 0.0
        for j in range(starts[x], starts[x + 1]):
            cluster = labels[others[j]]
            mean, sums[cluster] = sums[cluster] / sizes[cluster], 0.0
            if mean > first:
                first, second, near.cluster[x] = mean, first, cluster
            elif mean > second:
                second = mean
        near.first[x], near.second[x] = first, second
    return near
