"""Variable-bandwidth mean shift (section 4.1)."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from scipy.special import softmax

from pardus.arrays import Floats, Ints

NEIGHBOUR = 3
MAX_STEPS = 30


def mean_shift(points: Floats) -> Ints:
    """Cluster (N, d) points by the mode that each climbs to.

    Each point spreads exp(-d²/h²), where h is the distance to its third-nearest neighbour.
    """
    nearest = np.sort(cdist(points, points))[:, min(NEIGHBOUR, len(points) - 1)]
    bandwidths = np.maximum(nearest, 1e-9)
    modes = points
    for _ in range(MAX_STEPS):
        spans = cdist(modes, points, "sqeuclidean") / bandwidths**2
        previous, modes = modes, softmax(-spans - 2 * np.log(bandwidths), axis=1) @ points
        if np.all(np.linalg.norm(modes - previous, axis=1) < bandwidths / 100):
            break
    together = cdist(modes, modes) < np.minimum.outer(bandwidths, bandwidths) / 2
    return np.asarray(connected_components(together, directed=False)[1])
