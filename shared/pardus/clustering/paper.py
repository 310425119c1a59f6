"""Guo, Miguel and Maciejewski's clustering from end to end, and its ablations.

"Automatic Identification of Individual African Leopards in Unlabeled Camera Trap Images",
IEEE Transactions on Automation Science and Engineering, 2024.
"""

from functools import partial
from typing import Any, Literal

import numpy as np

from pardus.arrays import Floats, Ints
from pardus.clustering.adaptive import adaptive_k_medoids
from pardus.clustering.silhouette import UNDECIDED, cluster_means, silhouette
from pardus.clustering.similarity import Similarity, renumber, similarity
from pardus.clustering.ternary import ternary_search
from pardus.clustering.verification import verify
from pardus.errors import PardusError

EVEN_SCORES = 0.1  # the least ratio of weakest to strongest score among images of one animal


def cluster_paper(
    scores: Any,
    *,
    seed: int = 0,
    algorithm: Literal["adaptive", "plain", "spectral"] = "adaptive",
    k: int | None = None,
    verification: bool = True,
    p: int = 4,
) -> Ints:
    """Return a cluster for each row, numbered from 0 in order of appearance.

    `scores` is a dense or sparse (N, N) matrix: row x holds query x's scores, 0 for no match,
    and the diagonal is ignored. A given `k` replaces the search; verification may still change
    the count. `p` is the number of neighbours in the spectral graph.
    """
    prepared = similarity(scores)
    n = len(prepared.own)
    if k is not None and not 1 <= k <= n:
        raise PardusError(f"k must be between 1 and the number of rows, {n}, not {k}")
    if n < 2 or k == 1:
        return np.zeros(n, np.int64)
    rng = np.random.default_rng(seed)
    if algorithm == "spectral":
        from pardus.clustering.spectral import embed, spectral

        cluster = partial(spectral, embed(prepared, p=p), rng=rng)
    else:
        cluster = partial(adaptive_k_medoids, prepared, rng=rng, adapt=algorithm == "adaptive")
    labels = cluster(k) if k else ternary_search(prepared, cluster)
    if verification:
        labels = verify(prepared, labels)
    if k is None and _one_animal(prepared, labels):
        return np.zeros(n, np.int64)
    return renumber(labels)


def silhouette_scores(scores: Any, labels: Ints) -> Floats:
    """Return each row's expanded silhouette, from -1 (surely misplaced) to 1 (surely right)."""
    if not len(labels):
        return np.zeros(0)
    return silhouette(similarity(scores), renumber(labels)).values


def _one_animal(scores: Similarity, labels: Ints) -> bool:
    """Decide k = 1, which the silhouette cannot: all pairs match evenly and no group stands out."""
    n, squares = len(labels), scores.rows.squares
    if len(squares) < n * (n - 1) or squares.min() < EVEN_SCORES**2:
        return False
    return bool(cluster_means(silhouette(scores, labels).values, labels).max() <= UNDECIDED)
