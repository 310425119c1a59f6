"""Probabilities from a bare score matrix, with no labels and no knowledge of its scale.

Most scored pairs are of different animals, so the bulk of the scores shows what chance gives,
and a score is believed by how far it stands above that. Pairs that a first grouping puts together
are then left out of the bulk, and chance is measured again. Where most scored pairs are true, that
bar is too high; but then the pairs above some lower score close into triangles, as chance pairs
do not, and those are believed too.
"""

from typing import Any

import numpy as np
from scipy import sparse, special

from pardus.arrays import Floats, Ints, Mask
from pardus.clustering.graph import cluster_graph
from pardus.errors import PardusError

CHANCE_LINKS = 0.1  # for each row, above the score that is given even odds
SLOPE = 2.5  # log-odds for each standard deviation of chance scores
ROUNDS = 3
MAX_DEGREE = 200  # triangles are counted among at most this many pairs a row


def calibrate(matrix: Any) -> tuple[Ints, Floats]:
    """Return the scored pairs (m, 2) and their probabilities. A score of 0 means "not scored"."""
    shape = np.shape(matrix)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise PardusError(f"a score matrix must be square, and this one has shape {shape}")
    scores = sparse.csr_array(matrix, dtype=np.float64)
    upper = sparse.triu(scores / 2 + scores.T / 2, k=1).tocoo()
    upper.eliminate_zeros()
    if not np.isfinite(upper.data).all():
        raise PardusError("a score matrix must hold finite numbers off its diagonal")
    pairs = np.column_stack(upper.coords).astype(np.int64)
    if not upper.nnz:
        return pairs, np.zeros(0)
    values = upper.data / abs(upper.data).max()
    closed = values >= _transitive_level(pairs, values, shape[0])
    strangers = np.ones(len(pairs), bool)
    for _ in range(ROUNDS):
        probabilities = special.expit(SLOPE * _above_chance(values, strangers, shape[0]))
        probabilities = np.maximum(probabilities, closed * (0.9 + 0.1 * probabilities))
        first, second = cluster_graph(shape[0], pairs, probabilities)[pairs.T]
        strangers = first != second
        if strangers.sum() < shape[0]:  # Too few to measure chance by.
            break
    return pairs, probabilities


def _above_chance(values: Floats, strangers: Mask, n: int) -> Floats:
    """Return how many deviations each score lies above the best that chance usually gives."""
    shares = np.linspace(0.1, 0.7, 13)
    normal = special.ndtri(shares)
    if np.ptp(np.quantile(values[strangers], shares)) < 1e-9:  # Chance gives one score only.
        return np.where(values > np.median(values[strangers]).clip(0) + 1e-9, 3.0, -3.0)
    powers = (1.0, 0.5, 0.25, 0.0) if values.min() > 0 else ()
    scales = [special.boxcox(values, power) for power in powers] or [values]
    scaled = max(scales, key=lambda s: np.corrcoef(np.quantile(s[strangers], shares), normal)[0, 1])
    spread, centre = np.polyfit(normal, np.quantile(scaled[strangers], shares), 1)
    bar = -special.ndtri(min(CHANCE_LINKS * n / 2 / strangers.sum(), 0.1))
    excess = (scaled - centre) / spread - bar
    if len(above := excess[excess > 0]):  # Where matches stand far clear, cut well into the gap.
        excess -= max(np.median(above) - 3, 0) / 4
    return np.asarray(excess)


def _transitive_level(pairs: Ints, values: Floats, n: int) -> float:
    """Return the score above which a match of a match is most surely a match, or infinity."""
    ordered = np.sort(values[values > 0])[::-1][: MAX_DEGREE * n]
    if not len(ordered):
        return np.inf
    if len(ordered) == n * (n - 1) // 2 and ordered[0] - ordered[-1] < 1e-9:
        return float(ordered[-1])
    steps = np.geomspace(1, len(ordered), 30).round().astype(int) - 1
    gaps = np.argsort(np.diff(ordered))[:3]
    best, best_ratio = np.inf, 0.5
    for level in np.unique(ordered[np.concatenate([steps, gaps])]):
        i, j = pairs[values >= level].T
        density = len(i) / (n * (n - 1) / 2)
        if density == 1:
            continue
        graph = sparse.csr_array((np.ones(2 * len(i)), (np.r_[i, j], np.r_[j, i])), shape=(n, n))
        degrees = graph.sum(axis=1)
        wedges = (degrees * (degrees - 1)).sum() / 2
        unclosed = wedges - (graph @ graph * graph).sum() / 2
        by_chance = max(wedges, n * (n - 1) * (n - 2) / 2 * density**2) * (1 - density)
        # Picking among levels finds a few closed triangles in any noise; taking all does not.
        doubt = 1e-9 if len(i) == len(values) else 3
        ratio = (unclosed + doubt) / (by_chance + doubt)
        if ratio < best_ratio:
            best, best_ratio = float(level), ratio
    return best
