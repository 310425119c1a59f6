"""Adaptive k-medoids++: Guo et al., Algorithm 2."""

import numpy as np

from pardus.arrays import Ints
from pardus.clustering.kmedoids import k_medoids
from pardus.clustering.silhouette import cluster_means, silhouette
from pardus.clustering.similarity import Similarity

MAX_ITERATIONS = 200
PATIENCE = 50
LEAST_WEIGHT = 1e-100  # so that k medoids can always be drawn


def adaptive_k_medoids(
    scores: Similarity, k: int, rng: np.random.Generator, *, adapt: bool = True
) -> Ints:
    """Return the clustering into k with the best mean silhouette among repeated runs.

    Without `adapt` this is the paper's baseline: the best of 200 runs of k-medoids++.
    """
    weights = np.ones(len(scores.own))
    best_mean, best_iteration = -np.inf, 0
    for iteration in range(MAX_ITERATIONS):
        labels, medoids = k_medoids(scores, k, weights, rng)
        quality = silhouette(scores, labels)
        if quality.mean > best_mean:
            best, best_mean, best_iteration = labels, quality.mean, iteration
            if adapt:
                weights[medoids] *= cluster_means(quality.values, labels) + 1  # equation 15
                np.maximum(weights, LEAST_WEIGHT, out=weights)
        elif adapt and iteration - best_iteration >= PATIENCE:
            break
    return best
