"""Laying one coat's markings over another's, and measuring cell by cell how well they agree."""

import cv2
import numpy as np

from pardus.arrays import Floats
from pardus.compiled import compiled
from pardus.features.describe import CELL, CONTRAST, Features
from pardus.scoring import warp
from pardus.scoring.spots import Spots

ROUNDS = 4
STIFFNESS = 0.08
ANCHORING = 0.3  # the weight that matched keypoints keep beside the markings
MEASURES = 14


def refine(a: Features, b: Features, fitted: Floats, spots: Spots, weights: Floats) -> Floats:
    """Adjust the warp until the markings line up: Lucas and Kanade's method, on a thin plate."""
    anchors = spots.places, spots.targets, warp.even(weights * ANCHORING)
    for _ in range(ROUNDS):
        sums = _cell_sums(a.markings, a.depth, _warped(a, b, fitted))
        wishes = _wishes(sums, _correlation(_around(sums[..., :3], 3)), fitted)
        fitted = warp.fit(a.size, *map(np.vstack, zip(wishes, anchors, strict=True)), STIFFNESS)
    return fitted


def measure(a: Features, b: Features, fitted: Floats, spots: Spots) -> Floats:
    """Return a row of MEASURES for each cell of `a` that lands on `b`."""
    laid = _warped(a, b, fitted)
    sums = _cell_sums(a.markings, a.depth, laid)
    both = (a.depth > 1) & (laid[..., 3] > 1)
    own, other = a.markings / np.float32(CONTRAST), laid[..., 0]
    shared = sums[..., 3] >= 8
    near, wide = (_around(sums[..., :4], cells)[shared] for cells in (3, 7))
    strengths = np.sqrt(near[:, [0, 2]] / near[:, 3:])

    # A warp can slide any stripe onto another. What it cannot fake is the change along a stripe.
    along = _around(_slopes(own, other, both), 3)[shared].reshape(-1, 2, 3)
    xx, xy, yy = along[:, 0].T
    angle = np.arctan2(2 * xy, xx - yy)
    swing = (along[..., 0] - along[..., 2]) * np.cos(angle)[:, None] / 2
    swing += along[..., 1] * np.sin(angle)[:, None]
    mean = (along[..., 0] + along[..., 2]) / 2
    strong, weak = mean + swing, mean - swing

    centres = (np.argwhere(np.ones(shared.shape))[:, ::-1] * CELL + CELL / 2).astype(np.float32)
    carried = warp.carry(fitted, centres).reshape(*shared.shape, 2)
    down, across = np.gradient(carried / CELL, axis=(0, 1))
    area = across[..., 0] * down[..., 1] - across[..., 1] * down[..., 0]
    skew = np.hypot(across[..., 0] - down[..., 1], across[..., 1] + down[..., 0])
    slopes = np.dstack([across, down])
    bending = np.linalg.norm(slopes - cv2.blur(slopes, (7, 7)), axis=2)

    misses = ((warp.carry(fitted, spots.places) - spots.targets) ** 2).sum(axis=1)
    matched = np.zeros((*shared.shape, 1), np.float32)
    x, y = (spots.places // CELL).astype(int).T
    np.add.at(matched, (y, x, 0), spots.weights * np.exp(-misses / 18))
    depth = np.minimum(a.depth, laid[..., 3])[2::4, 2::4][shared]
    return np.column_stack(
        [
            _correlation(near),
            _correlation(wide),
            strengths.min(axis=1),
            strengths.max(axis=1),
            strong[:, 1] / (strong[:, 0] + 0.3),
            weak[:, 1] / (weak[:, 0] + 0.3),
            np.sqrt(np.maximum(weak[:, 0], 0) / (strong[:, 0] + 0.3)),
            np.sqrt(np.maximum(strong[:, 0], 0) / (near[:, 0] + near[:, 2] + 0.3)),
            np.minimum(depth / 20, 1),
            np.minimum(abs(np.log(np.maximum(area[shared], 0.1))), 1.5),
            np.minimum(skew / np.sqrt(np.maximum(area, 0.1)), 1.5)[shared],
            np.minimum(3 * _around(bending, 3)[shared], 1.5),
            np.sqrt(np.maximum(_around(matched, 3)[shared], 0)),
            np.sqrt(np.maximum(_around(matched, 9)[shared], 0)),
        ]
    ).astype(np.float32)


def _around(values: Floats, cells: int) -> Floats:
    return np.asarray(cv2.blur(values, (cells, cells), borderType=cv2.BORDER_CONSTANT))


def _correlation(sums: Floats) -> Floats:
    """Of sums that begin aa, ab, bb. It fades to 0 where there is nothing to see."""
    return np.asarray(sums[..., 1] / np.sqrt(sums[..., 0] * sums[..., 2] + 1))


def _warped(a: Features, b: Features, fitted: Floats) -> Floats:
    return _sample(a.depth, b.markings, b.depth, fitted)


@compiled
def _sample(wanted: Floats, markings: Floats, depth: Floats, fitted: Floats) -> Floats:
    """Return the other coat's marking, its slopes in x and y, and its depth, at wanted pixels."""
    laid = np.zeros((*wanted.shape, 4), np.float32)
    knots = 2 / warp.SPACING
    for y in range(wanted.shape[0]):
        row, lower = divmod((y + 0.25) * knots, 1)
        line = (fitted[:, int(row)] * (1 - lower) + fitted[:, int(row) + 1] * lower) / 2
        for x in range(wanted.shape[1]):
            if not wanted[y, x]:
                continue
            column = int((x + 0.25) * knots)
            right = (x + 0.25) * knots - column
            u = x + line[column, 0] * (1 - right) + line[column + 1, 0] * right
            v = y + line[column, 1] * (1 - right) + line[column + 1, 1] * right
            if 0 <= u < depth.shape[1] - 1 and 0 <= v < depth.shape[0] - 1:
                i, j = int(u), int(v)
                u, v = u - i, v - j
                corner = float(markings[j, i])
                east, south = markings[j, i + 1] - corner, markings[j + 1, i] - corner
                twist = markings[j + 1, i + 1] - corner - east - south
                laid[y, x, 0] = (corner + east * u + (south + twist * u) * v) * (1 / CONTRAST)
                laid[y, x, 1] = (east + twist * v) * (0.5 / CONTRAST)
                laid[y, x, 2] = (south + twist * u) * (0.5 / CONTRAST)
                laid[y, x, 3] = depth[j, i]
    return laid


@compiled
def _cell_sums(markings: Floats, depth: Floats, laid: Floats) -> Floats:
    """Sum aa, ab, bb, 1, the products of b's slopes, and those slopes times a - b."""
    sums = np.zeros((depth.shape[0] // 4, depth.shape[1] // 4, 9), np.float32)
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            if laid[y, x, 3]:
                a = markings[y, x] * np.float32(1 / CONTRAST)
                b, dx, dy = laid[y, x, 0], laid[y, x, 1], laid[y, x, 2]
                gap, one = a - b, np.float32(1)
                terms = (a * a, a * b, b * b, one, dx * dx, dx * dy, dy * dy, dx * gap, dy * gap)
                for k in range(9):
                    sums[y // 4, x // 4, k] += terms[k]
    return sums


@compiled
def _wishes(sums: Floats, correlation: Floats, fitted: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the cells that agree at all, where each would lie best, and how sure it is."""
    ys, xs = np.nonzero((correlation > -0.1) & (sums[..., 3] > 0))
    places = (np.column_stack((xs, ys)) * CELL + (CELL - 1) / 2).astype(np.float32)
    targets, precisions = warp.carry(fitted, places), np.empty((len(xs), 3), np.float32)
    for k in range(len(xs)):
        cell, trust = sums[ys[k], xs[k]], min(correlation[ys[k], xs[k]] + 0.1, 1) ** 2
        xx, xy, yy = cell[4] + 0.01, cell[5], cell[6] + 0.01
        stride = 1.3 / (xx * yy - xy * xy)  # The plain step is too short, as noise flattens it.
        targets[k, 0] += (yy * cell[7] - xy * cell[8]) * stride
        targets[k, 1] += (xx * cell[8] - xy * cell[7]) * stride
        precisions[k, 0], precisions[k, 1], precisions[k, 2] = trust * xx, trust * xy, trust * yy
    return places, targets, precisions


@compiled
def _slopes(a: Floats, b: Floats, both: Floats) -> Floats:
    """Sum over each cell the xx, xy and yy products of slopes: each with its own, then across."""
    sums = np.zeros((a.shape[0] // 4, a.shape[1] // 4, 6), np.float32)
    for y in range(1, a.shape[0] - 1):
        for x in range(1, a.shape[1] - 1):
            if both[y, x]:
                ax, ay = a[y, x + 1] - a[y, x - 1], a[y + 1, x] - a[y - 1, x]
                bx, by = b[y, x + 1] - b[y, x - 1], b[y + 1, x] - b[y - 1, x]
                own = ax * ax + bx * bx, ax * ay + bx * by, ay * ay + by * by
                across = ax * bx + bx * ax, ax * by + bx * ay, ay * by + by * ay
                for k in range(3):
                    sums[y // 4, x // 4, k] += own[k] / 4
                    sums[y // 4, x // 4, 3 + k] += across[k] / 4
    return sums
