"""Post-clustering verification: Guo et al., equations 18 to 20."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pardus.arrays import Ints
from pardus.clustering.silhouette import NONE, silhouette
from pardus.clustering.similarity import Similarity, renumber


def verify(scores: Similarity, labels: Ints) -> Ints:
    """Merge companions and then move outliers, for as long as the mean silhouette rises."""
    best = split_unconnected(scores, labels)
    while True:
        labels = split_unconnected(scores, move_outliers(scores, merge_companions(scores, best)))
        if not labels.any() or silhouette(scores, labels).mean <= silhouette(scores, best).mean:
            return best
        best = labels


def merge_companions(scores: Similarity, labels: Ints) -> Ints:
    """Equation 18, for one cluster after another. The last two clusters are never merged."""
    before = silhouette(scores, labels)
    for i in np.unique(labels):
        members = labels == i
        j = _majority(before.neighbours.cluster[members])
        if j == NONE or j != _majority(before.neighbours.image_cluster[members]):
            continue
        both = members | (labels == j)
        if members.sum() == 1 or (labels == j).sum() == 1 or both.all():
            continue
        merged = np.where(members, j, labels)
        after = silhouette(scores, merged)
        if after.values[both].mean() > before.values[both].mean():
            labels, before = merged, after
    return labels


def move_outliers(scores: Similarity, labels: Ints) -> Ints:
    """Equations 19 and 20, for one image after another, the worst first."""
    now = silhouette(scores, labels)
    for x in np.argsort(now.values, kind="stable")[: np.count_nonzero(now.values < 0)]:
        if now.values[x] < 0:
            moved = labels.copy()
            moved[x] = now.neighbours.cluster[x] if now.claimed[x] else labels.max() + 1
            labels = renumber(moved)
            now = silhouette(scores, labels)
    return labels


def split_unconnected(scores: Similarity, labels: Ints) -> Ints:
    """Part members that no chain of scores joins: only chance put them in one cluster."""
    starts, others, _ = scores.rows
    queries = np.repeat(np.arange(len(labels)), np.diff(starts).astype(int))
    inside = labels[queries] == labels[others]
    edges = np.ones(inside.sum()), (queries[inside], others[inside])
    graph = sparse.coo_array(edges, shape=(len(labels), len(labels)))
    return renumber(connected_components(graph, directed=False)[1])


def _majority(votes: Ints) -> int:
    values, counts = np.unique(votes, return_counts=True)
    return int(values[counts.argmax()]) if counts.max() > len(votes) / 2 else NONE
