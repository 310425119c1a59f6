"""k-medoids++ on similarity scores: Guo et al. (2024), Algorithm 1 with equations 13, 14, 16."""

import numpy as np

from pardus.arrays import Floats, Ints
from pardus.clustering.similarity import EPSILON, Similarity
from pardus.compiled import compiled

MAX_ROUNDS = 20  # With unsymmetric scores the medoids can go round in a cycle.


@compiled
def k_medoids(
    scores: Similarity, k: int, weights: Floats, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return each image's cluster (N,) and each cluster's medoid (k,).

    A round takes time in proportion to the number of scores that are not zero.
    """
    medoids = seed_medoids(scores, k, weights, rng)
    fallback = (rng.random(len(weights)) * k).astype(np.int64)
    for _ in range(MAX_ROUNDS):
        labels = assign(scores, medoids, fallback)
        previous, medoids = medoids, select_medoids(scores, labels, k)
        if (medoids == previous).all():
            break
    return labels, medoids


@compiled
def seed_medoids(scores: Similarity, k: int, weights: Floats, rng: np.random.Generator) -> Ints:
    """Lines 1 to 7: draw k medoids, each likely to be unlike those before it."""
    starts, others, squares = scores.columns
    n = len(weights)
    nearest = np.zeros(n)  # Δ(x, its nearest medoid)²
    odds = np.zeros(2 * n)  # a tree of sums: node i has children 2i and 2i + 1; x is at n + x
    for x in range(n):
        _set_odds(odds, x, weights[x] / EPSILON)  # equation 13
    medoids = np.empty(k, np.int64)
    for i in range(k):
        medoid = medoids[i] = _draw(odds, rng.random())
        nearest[medoid] = np.inf
        _set_odds(odds, medoid, 0.0)
        for j in range(starts[medoid], starts[medoid + 1]):
            y = others[j]
            if squares[j] > nearest[y]:
                nearest[y] = squares[j]
                _set_odds(odds, y, weights[y] / (nearest[y] + EPSILON))  # equation 14
    return medoids


@compiled
def assign(scores: Similarity, medoids: Ints, fallback: Ints) -> Ints:
    """Lines 10 to 12: join the nearest medoid, or the `fallback` cluster if none scores."""
    starts, others, squares = scores.columns
    labels = fallback.copy()
    nearest = np.zeros(len(labels))
    for i, medoid in enumerate(medoids):
        labels[medoid], nearest[medoid] = i, np.inf
        for j in range(starts[medoid], starts[medoid + 1]):
            if squares[j] > nearest[others[j]]:
                labels[others[j]], nearest[others[j]] = i, squares[j]
    return labels


@compiled
def select_medoids(scores: Similarity, labels: Ints, k: int) -> Ints:
    """Equation 16: the member of each cluster that is most like its members."""
    starts, others, squares = scores.rows
    medoids, best = np.empty(k, np.int64), np.full(k, -1.0)
    for x, cluster in enumerate(labels):
        total = scores.own[x]
        for j in range(starts[x], starts[x + 1]):
            total += squares[j] * (labels[others[j]] == cluster)
        if total > best[cluster]:
            medoids[cluster], best[cluster] = x, total
    return medoids


@compiled
def _set_odds(odds: Floats, x: int, value: float) -> None:
    node = len(odds) // 2 + x
    odds[node] = value
    while node > 1:
        node //= 2
        odds[node] = odds[2 * node] + odds[2 * node + 1]


@compiled
def _draw(odds: Floats, uniform: float) -> int:
    n, node, target = len(odds) // 2, 1, uniform * odds[1]
    while node < n:
        node *= 2
        if target >= odds[node] and odds[node + 1] > 0:
            target -= odds[node]
            node += 1
    return node - n
