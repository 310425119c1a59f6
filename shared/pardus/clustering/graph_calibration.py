"""Probabilities from a bare score matrix, with no labels."""

from typing import Any

import numpy as np
from scipy import sparse

from pardus.arrays import Floats, Ints


def calibrate(matrix: Any) -> tuple[Ints, Floats]:
    scores = sparse.csr_array(matrix, dtype=np.float64)
    upper = sparse.triu(scores + scores.T, k=1).tocoo()
    if not upper.nnz:
        return np.zeros((0, 2), np.int64), np.zeros(0)
    ratio = (np.maximum(upper.data, 0) / np.quantile(abs(upper.data), 0.85)) ** 3
    return np.column_stack(upper.coords), ratio / (1 + ratio)
