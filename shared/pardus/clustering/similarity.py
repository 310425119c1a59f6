"""The score matrix in the form that Guo et al.'s compiled algorithms read."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from pardus.arrays import Floats, Ints
from pardus.errors import PardusError

# Scores are scaled to at most 1, so this only ever matters beside a score of zero.
EPSILON = 1e-60


class Rows(NamedTuple):
    """Compressed rows: row x holds `others[i]` and `squares[i]` for i in starts[x]:starts[x+1]."""

    starts: Ints
    others: Ints
    squares: Floats


class Similarity(NamedTuple):
    """Squared scores Δ(x, y)² between different images. They need not be symmetric."""

    rows: Rows  # by query x
    columns: Rows  # by y
    own: Floats  # Δ(x, x)², equation 17


def checked_scores(scores: Any) -> sparse.csr_array:
    """Copy a dense or sparse square matrix, less its diagonal, refusing what is not a score."""
    if np.ndim(scores) != 2 or np.shape(scores)[0] != np.shape(scores)[1]:
        raise PardusError(f"the score matrix must be square, not of shape {np.shape(scores)}")
    given = sparse.coo_array(scores, dtype=np.float64)
    kept = (given.row != given.col) & (given.data != 0)
    rows, columns, values = given.row[kept], given.col[kept], given.data[kept]
    for i in np.flatnonzero(~np.isfinite(values) | (values < 0))[:1]:
        raise PardusError(
            f"the score in row {rows[i] + 1}, column {columns[i] + 1} is {values[i]}; "
            "scores must be finite and not negative"
        )
    return sparse.csr_array((values, (rows, columns)), shape=given.shape)


def similarity(scores: Any) -> Similarity:
    """Prepare an (N, N) matrix whose row x holds the scores Δ(x, ·) of query x."""
    matrix = checked_scores(scores)
    matrix.data /= matrix.data.max(initial=0.0)
    return Similarity(_squared(matrix), _squared(matrix.T.tocsr()), matrix.sum(axis=1) ** 2)


def _squared(matrix: sparse.csr_array) -> Rows:
    # Unsigned indices spare the compiled loops a test for negative ones.
    return Rows(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data**2)


def renumber(labels: Ints) -> Ints:
    """Number clusters 0, 1, 2... in order of their first row."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
