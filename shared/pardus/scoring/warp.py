"""A smooth warp from one coat to another, fitted to places that are known to correspond.

The warp is a displacement at each knot of a square lattice, interpolated between knots. Fitting
is least squares with a thin plate's bending energy, which is one banded linear system.
"""

from functools import lru_cache

import numpy as np

from pardus.arrays import Floats
from pardus.compiled import compiled

SPACING = 24  # pixels between knots
STRETCHING = 0.01  # the cost of a stretch beside that of a bend; it only keeps the fit determined


def fit(
    size: tuple[int, int], places: Floats, targets: Floats, precisions: Floats, stiffness: float
) -> Floats:
    """Return the displacements (columns, rows, 2) that best carry `places` (n, 2) to `targets`.

    `precisions` (n, 2, 2) holds each target's inverse covariance, so a point on a stripe can say
    where it lies across the stripe and nothing about along it. Given plain weights (n,), x and y
    are fitted apart, in an eighth of the time.
    """
    columns, rows = (side // SPACING + 2 for side in size)
    axes = 1 if precisions.ndim == 1 else 2
    bands = _plate(columns, rows, axes) * stiffness
    points = places, targets, precisions.reshape(-1, axes, axes)
    pull = _add_points(bands, rows, *(np.ascontiguousarray(x, np.float32) for x in points))
    _solve(bands, pull.reshape(len(bands), -1))
    return pull.reshape(columns, rows, 2)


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
def _plate(columns: int, rows: int, axes: int) -> Floats:
    """Return the energy's matrix: row k holds its entries from the diagonal down, in column k."""
    knots = np.arange(columns * rows).reshape(columns, rows)
    bands = np.zeros((knots.size, axes * (2 * rows + 1)))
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
                        bands[corners + first, axes * (second - first)] += cost * a * b
    return bands.repeat(axes, axis=0)


@compiled
def _add_points(
    bands: Floats, rows: int, places: Floats, targets: Floats, precisions: Floats
) -> Floats:
    """Add the points' terms to the matrix, and return the pull on each knot in x and y."""
    axes = precisions.shape[1]
    pull = np.zeros((len(bands) // axes, 2))
    offsets = (0, 1, rows, rows + 1)
    for k in range(len(places)):
        xx, yy = precisions[k, 0, 0], precisions[k, -1, -1]
        xy = precisions[k, 0, 1] if axes == 2 else np.float32(0)
        if xx == yy == 0:
            continue
        x, y = places[k, 0] / SPACING, places[k, 1] / SPACING
        u, v = x - int(x), y - int(y)
        shares = ((1 - u) * (1 - v), (1 - u) * v, u * (1 - v), u * v)
        dx, dy = targets[k, 0] - places[k, 0], targets[k, 1] - places[k, 1]
        for a in range(4):
            knot = int(x) * rows + int(y) + offsets[a]
            pull[knot, 0] += shares[a] * (xx * dx + xy * dy)
            pull[knot, 1] += shares[a] * (xy * dx + yy * dy)
            for b in range(a, 4):
                both, gap = shares[a] * shares[b], axes * (offsets[b] - offsets[a])
                bands[axes * knot, gap] += both * xx
                if axes == 2:
                    bands[2 * knot, gap + 1] += both * xy
                    bands[2 * knot + 1, gap] += both * yy
                    if gap:
                        bands[2 * knot + 1, gap - 1] += both * xy
    return pull


@compiled
def _solve(bands: Floats, values: Floats) -> None:
    """Solve for each column of `values`, in place, by Cholesky's method.

    SciPy's banded solver holds the GIL, so that threads would take turns to compare their pairs.
    """
    column = np.empty(bands.shape[1])
    for k in range(len(bands)):
        reach = min(len(column), len(bands) - k)
        for i in range(reach):
            column[i] = bands[k, i]
        inverse = 1 / column[0]
        for gap in range(1, reach):
            share = column[gap] * inverse
            for i in range(np.uint64(reach - gap)):  # Unsigned indices let the loop vectorise.
                bands[k + gap, i] -= share * column[np.uint64(gap) + i]
        for side in range(values.shape[1]):
            values[k, side] *= inverse
            for gap in range(1, reach):
                values[k + gap, side] -= column[gap] * values[k, side]
    for k in range(len(bands) - 1, -1, -1):
        for side in range(values.shape[1]):
            known = 0.0
            for gap in range(1, min(bands.shape[1], len(bands) - k)):
                known += bands[k, gap] * values[k + gap, side]
            values[k, side] -= known / bands[k, 0]
