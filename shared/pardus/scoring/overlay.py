"""Laying one coat's markings over another's, and measuring cell by cell how well they agree."""

import cv2
import numpy as np

from pardus.arrays import Floats, Ints, Mask
from pardus.compiled import compiled
from pardus.features.describe import CELL, CONTRAST, Features
from pardus.scoring import warp
from pardus.scoring.guided import Anchors
from pardus.scoring.spots import Spots

ROUNDS = 3
STIFFNESS = 0.08
ANCHORING = 0.3  # the weight that matched keypoints keep beside the markings


def refine(a: Features, b: Features, fitted: Floats, matched: Anchors) -> Floats:
    """Adjust the warp until the markings line up: Lucas and Kanade's method, on a thin plate."""
    anchors = matched[0], matched[1], np.multiply.outer(matched[2] * ANCHORING, np.eye(2))
    for _ in range(ROUNDS):
        sums = _cell_sums(a.markings, _sample(a.depth, b.markings, b.depth, fitted))
        wishes = _wishes(sums, _correlation(_around(sums[..., :3], 3)), fitted)
        places, targets, precisions = map(np.vstack, zip(wishes, anchors, strict=True))
        fitted = warp.fit(a.size, places, targets, precisions, STIFFNESS)
    return fitted


def measure(a: Features, b: Features, fitted: Floats, spots: Spots, alike: Floats) -> Floats:
    """Return a row of measures, each of about unit size, for each cell of `a` that lands on `b`.

    `alike` says, for each keypoint of `a`, how like it is to the best one where it lands.
    """
    laid = _sample(a.depth, b.markings, b.depth, fitted)
    sums = _cell_sums(a.markings, laid)[..., :4]
    shared = sums[..., 3] >= 8
    near, wide = (_around(sums, cells)[shared] for cells in (3, 7))
    strengths = np.sqrt(abs(near[:, [0, 2]] / near[:, 3:]))
    centres = (np.argwhere(np.ones(shared.shape))[:, ::-1] * CELL + CELL / 2).astype(
        np.float32, order="C"
    )
    carried = warp.carry(fitted, centres).reshape(*shared.shape, 2)
    outlying = _off_centre(a, centres[shared.ravel()]) + _off_centre(b, carried[shared])

    misses = ((warp.carry(fitted, spots.places) - spots.targets) ** 2).sum(axis=1)
    matched = _tally(spots.places, spots.weights * np.exp(-misses / 18), shared)
    tried, *found = (_around(_tally(a.points, alike**k, shared), 5)[shared] for k in (0, 1, 3))
    columns = [
        _correlation(near),
        _correlation(wide),
        strengths.min(axis=1),
        strengths.max(axis=1),
        *_stripes(a, laid, shared, near[:, 0] + near[:, 2]),
        np.minimum(np.minimum(a.depth, laid[..., 3])[2::4, 2::4][shared] / 20, 1),
        *(np.minimum(strain[shared], 1.5) for strain in _strains(carried)),
        *(np.sqrt(abs(_around(matched, cells)[shared])) for cells in (3, 9)),
        np.sqrt(abs(tried)),
        *(total / (tried + 0.08) for total in found),
        np.minimum(outlying / 400, 1.5),  # Faces are alike, and seen from both sides.
    ]
    return np.column_stack(columns).astype(np.float32)


def _wishes(sums: Floats, correlation: Floats, fitted: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the cells that agree at all, where each would lie best, and how sure it is."""
    agreeing = (correlation > -0.1) & (sums[..., 3] > 0)
    places = (np.argwhere(agreeing)[:, ::-1] * CELL + (CELL - 1) / 2).astype(np.float32, order="C")
    xx, xy, yy, x, y = (sums[agreeing][:, 4:] + np.array([0.01, 0, 0.01, 0, 0], np.float32)).T
    stride = 1.3 / (xx * yy - xy * xy)  # The plain step is too short, as noise flattens it.
    steps = np.column_stack([yy * x - xy * y, xx * y - xy * x]) * stride[:, None]
    trust = np.minimum(correlation[agreeing, None] + 0.1, 1) ** 2
    precisions = (np.column_stack([xx, xy, xy, yy]) * trust).reshape(-1, 2, 2)
    return places, warp.carry(fitted, places) + steps, precisions


def _stripes(a: Features, laid: Floats, shared: Mask, power: Floats) -> list[Floats]:
    """Return the agreement across stripes and along them, how spotted, and how fine the coat is.

    A warp can slide any stripe onto another. What it cannot fake is the change along a stripe.
    """
    both = (a.depth > 1) & (laid[..., 3] > 1)
    slopes = _slopes(a.markings / np.float32(CONTRAST), laid[..., 0], both)
    xx, xy, yy = _around(slopes, 3)[shared].reshape(-1, 2, 3).T
    angle = np.arctan2(2 * xy[0], xx[0] - yy[0])
    swing = (xx - yy) / 2 * np.cos(angle) + xy * np.sin(angle)
    across, along = (xx + yy) / 2 + swing, (xx + yy) / 2 - swing
    return [
        across[1] / (across[0] + 0.3),
        along[1] / (along[0] + 0.3),
        np.sqrt(abs(along[0]) / (across[0] + 0.3)),
        np.sqrt(abs(across[0]) / (power + 0.3)),
    ]


def _strains(carried: Floats) -> list[Floats]:
    """Return how much the warp changes each cell's area and shape, and how much it bends."""
    down, across = np.asarray(np.gradient(carried / CELL, axis=(0, 1)))
    area = np.maximum(across[..., 0] * down[..., 1] - across[..., 1] * down[..., 0], 0.1)
    skew = np.hypot(across[..., 0] - down[..., 1], across[..., 1] + down[..., 0])
    slopes = np.dstack([across, down])
    bending = np.linalg.norm(slopes - cv2.blur(slopes, (7, 7)), axis=2)
    return [abs(np.log(area)), skew / np.sqrt(area), 3 * _around(bending, 3)]


def _off_centre(features: Features, places: Floats) -> Floats:
    moments = cv2.moments(features.depth)
    centre = 2 * np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1)
    return np.asarray(np.hypot(*(places - centre).T))


def _tally(places: Floats, values: Floats, shared: Mask) -> Floats:
    """Sum the values that lie in each shared cell."""
    x, y = (places // CELL).astype(int).T
    sums = np.bincount(y * shared.shape[1] + x, values, shared.size).reshape(shared.shape)
    return np.asarray(sums * shared, np.float32)


def _around(values: Floats, cells: int) -> Floats:
    return np.asarray(cv2.blur(values, (cells, cells), borderType=cv2.BORDER_CONSTANT))


def _correlation(sums: Floats) -> Floats:
    """Of sums that begin aa, ab, bb. It fades to 0 where there is nothing to see."""
    return np.asarray(sums[..., 1] / np.sqrt(sums[..., 0] * sums[..., 2] + 1))


@compiled
def _sample(wanted: Ints, markings: Ints, depth: Ints, fitted: Floats) -> Floats:
    """Return the other coat's marking, its slopes in x and y, and its depth, at wanted pixels."""
    laid = np.zeros((*wanted.shape, 4), np.float32)
    knots, unit = 2 / warp.SPACING, np.float32(1 / CONTRAST)
    along = (np.arange(wanted.shape[1]) + 0.25) * knots
    columns, rights = along.astype(np.uint32), (along % 1).astype(np.float32)
    line = np.empty((len(fitted), 2), np.float32)
    for y in range(wanted.shape[0]):
        row = int((y + 0.25) * knots)
        lower = (y + 0.25) * knots - row
        for column in range(len(fitted)):
            for axis in range(2):
                above, below = fitted[column, row, axis], fitted[column, row + 1, axis]
                line[column, axis] = (above + (below - above) * lower) / 2
        for x in range(wanted.shape[1]):
            if not wanted[y, x]:
                continue
            k, right = columns[x], rights[x]
            u = np.float32(x) + line[k, 0] + (line[k + 1, 0] - line[k, 0]) * right
            v = np.float32(y) + line[k, 1] + (line[k + 1, 1] - line[k, 1]) * right
            if 0 <= u < depth.shape[1] - 1 and 0 <= v < depth.shape[0] - 1:
                i, j = np.uint32(u), np.uint32(v)
                u, v = u - np.float32(i), v - np.float32(j)
                corner = np.float32(markings[j, i])
                east, south = markings[j, i + 1] - corner, markings[j + 1, i] - corner
                twist = markings[j + 1, i + 1] - corner - east - south
                laid[y, x, 0] = (corner + east * u + (south + twist * u) * v) * unit
                laid[y, x, 1] = (east + twist * v) * (unit / np.float32(2))
                laid[y, x, 2] = (south + twist * u) * (unit / np.float32(2))
                laid[y, x, 3] = depth[j, i]
    return laid


@compiled
def _cell_sums(markings: Ints, laid: Floats) -> Floats:
    """Sum aa, ab, bb, 1, the products of b's slopes, and those slopes times a - b."""
    sums = np.zeros((laid.shape[0] // 4, laid.shape[1] // 4, 9), np.float32)
    for y in range(laid.shape[0]):
        for x in range(laid.shape[1]):
            if laid[y, x, 3]:
                a = markings[y, x] * np.float32(1 / CONTRAST)
                b, dx, dy = laid[y, x, 0], laid[y, x, 1], laid[y, x, 2]
                gap, one = a - b, np.float32(1)
                terms = (a * a, a * b, b * b, one, dx * dx, dx * dy, dy * dy, dx * gap, dy * gap)
                for k in range(9):
                    sums[y // 4, x // 4, k] += terms[k]
    return sums


@compiled
def _slopes(a: Floats, b: Floats, both: Mask) -> Floats:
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
