"""A smooth warp from one coat to another, fitted to places that are known to correspond.

The warp is a displacement at each knot of a square lattice, interpolated between knots. Fitting
is least squares with a thin plate's bending energy, which is one banded linear system.
"""

from functools import lru_cache

import numpy as np
from scipy.linalg import solveh_banded

from pardus.arrays import Floats
from pardus.compiled import compiled

SPACING = 24  # pixels between knots
STRETCHING = 0.01  # the cost of a stretch beside that of a bend; it only keeps the fit determined


def fit(
    size: tuple[int, int], places: Floats, targets: Floats, precisions: Floats, stiffness: float
) -> Floats:
    """Return the displacements (columns, rows, 2) that best carry `places` (n, 2) to `targets`.

    `precisions` (n, 3) holds the xx, xy and yy terms of each target's inverse covariance, so a
    point on a stripe can say where it lies across the stripe and nothing about along it.
    """
    columns, rows = (side // SPACING + 2 for side in size)
    bands = _plate(columns, rows) * stiffness
    points = np.hstack([places, targets, precisions]).astype(np.float32, order="C")
    pull = _add_points(bands, rows, points)
    solved = solveh_banded(bands.T, pull, overwrite_ab=True, lower=True, check_finite=False)
    return np.asarray(solved.reshape(columns, rows, 2))


def even(weights: Floats) -> Floats:
    """Return the precisions of points that are equally sure in every direction."""
    return np.outer(weights, [1, 0, 1]).astype(np.float32)


@compiled
def carry(warp: Floats, places: Floats) -> Floats:
    """Return where the warp takes `places` (n, 2), which must lie in the picture."""
    carried = np.empty((len(places), 2), np.float32)
    for k in range(len(places)):
        x, y = places[k, 0] / SPACING, places[k, 1] / SPACING
        i, j = int(x), int(y)
        u, v = x - i, y - j
        for axis in range(2):
            left = warp[i, j, axis] * (1 - v) + warp[i, j + 1, axis] * v
            right = warp[i + 1, j, axis] * (1 - v) + warp[i + 1, j + 1, axis] * v
            carried[k, axis] = places[k, axis] + left * (1 - u) + right * u
    return carried


@lru_cache(256)
def _plate(columns: int, rows: int) -> Floats:
    """Return the energy's matrix: row k holds its entries from the diagonal down, in column k."""
    knots = np.arange(columns * rows).reshape(columns, rows)
    bands = np.zeros((knots.size, 4 * rows + 2))
    bands[:, 0] = 1e-7
    bend, twist, stretch = [[1, -2, 1]], [[1, -1], [-1, 1]], [[1, -1]]
    for shape, cost in ((bend, 1), (twist, 1), (stretch, STRETCHING)):
        for stencil in (np.array(shape), np.array(shape).T):
            wide, high = stencil.shape
            corners = knots[: columns - wide + 1, : rows - high + 1].ravel()
            taps = list(
                zip(
                    np.add.outer(np.arange(wide) * rows, np.arange(high)).flat,
                    stencil.flat,
                    strict=True,
                )
            )
            for first, a in taps:
                for second, b in taps:
                    if second >= first:
                        bands[corners + first, 2 * (second - first)] += cost * a * b
    return bands.repeat(2, axis=0)


@compiled
def _add_points(bands: Floats, rows: int, points: Floats) -> Floats:
    """Add the points' terms to the matrix, and return the system's right-hand side."""
    pull = np.zeros(len(bands))
    offsets = (0, 2, 2 * rows, 2 * rows + 2)
    for k in range(len(points)):
        x, y = points[k, 0] / SPACING, points[k, 1] / SPACING
        u, v = x - int(x), y - int(y)
        corner = 2 * (int(x) * rows + int(y))
        shares = ((1 - u) * (1 - v), (1 - u) * v, u * (1 - v), u * v)
        xx, xy, yy = points[k, 4], points[k, 5], points[k, 6]
        dx, dy = points[k, 2] - points[k, 0], points[k, 3] - points[k, 1]
        for a in range(4):
            knot = corner + offsets[a]
            pull[knot] += shares[a] * (xx * dx + xy * dy)
            pull[knot + 1] += shares[a] * (xy * dx + yy * dy)
            for b in range(a, 4):
                both, gap = shares[a] * shares[b], offsets[b] - offsets[a]
                bands[knot, gap] += both * xx
                bands[knot, gap + 1] += both * xy
                bands[knot + 1, gap] += both * yy
                if gap:
                    bands[knot + 1, gap - 1] += both * xy
    return pull
