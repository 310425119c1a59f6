"""Spectral clustering of the p-nearest-neighbour graph: the peer in Guo et al.'s appendix."""

import warnings

import numpy as np
from scipy import linalg
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from pardus.arrays import Floats, Ints
from pardus.clustering.similarity import Similarity
from pardus.errors import PardusError

EIGENVECTORS = 100
MAX_IMAGES = 5000  # The eigenvectors come from a dense matrix.


def embed(scores: Similarity, *, p: int) -> Floats:
    """Return the leading eigenvectors (N, ≤ 100) of the normalised graph, the first on the left."""
    n = len(scores.own)
    if n > MAX_IMAGES:
        raise PardusError(f"spectral clustering takes at most {MAX_IMAGES} rows, not {n}")
    starts, others, squares = scores.rows
    graph = np.zeros((n, n))
    for x in range(n):
        nearest = int(starts[x]) + np.argsort(-squares[starts[x] : starts[x + 1]], stable=True)[:p]
        graph[x, others[nearest]] = np.sqrt(squares[nearest])
    graph = np.maximum(graph, graph.T)
    graph[np.diag_indices(n)] = ~graph.any(axis=1)  # An image with no score is its own component.
    root = np.sqrt(graph.sum(axis=1))
    vectors: Floats = linalg.eigh(graph / root / root[:, None], driver="evd")[1]
    return vectors[:, ::-1][:, :EIGENVECTORS]


def spectral(embedding: Floats, k: int, rng: np.random.Generator) -> Ints:
    """Run k-means on the directions of the first k eigenvectors."""
    means = KMeans(k, n_init=1, random_state=int(rng.integers(2**31)))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(means.fit_predict(normalize(embedding[:, :k])), np.int64)
