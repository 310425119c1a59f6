"""Matching keypoints again, near to where a warp expects them.

On a repetitive coat a keypoint's nearest is often on the wrong stripe. Close to the warp there is
little choice, so many more keypoints find their partners, and they in turn correct the warp.
"""

import numpy as np

from pardus.arrays import Floats, Ints
from pardus.compiled import compiled
from pardus.features.describe import UNIT, Features
from pardus.scoring import warp
from pardus.scoring.spots import FLOOR, Spots, explained

GATES = (16.0, 13.0, 10.0)  # pixels from the warp within which a partner is sought, round by round
STIFFNESS = 0.04
TRUST = 0.4  # in a match that the warp suggested, beside one that was found without it
COLUMN_BITS = 10  # enough to number a coat's keypoints

type Anchors = tuple[Floats, Floats, Floats]  # places, their targets, and weights


def partners(
    a: Features, b: Features, similarity: Floats, fitted: Floats, gate: float
) -> tuple[Floats, Floats]:
    """Return the best place on `b` for each keypoint of `a`, and its weight: 0 if none is alike."""
    carried = warp.carry(fitted, a.points)
    best = _best_nearby(similarity, carried, np.ascontiguousarray(b.points.T), gate)
    weights = (best >> COLUMN_BITS).astype(np.float32) * 4 / UNIT**2
    return b.points[best % 2**COLUMN_BITS], weights


def extend(
    a: Features, b: Features, similarity: Floats, spots: Spots, fitted: Floats
) -> tuple[Floats, Anchors]:
    """Return a better warp, and the matches that hold it."""
    for gate in GATES:
        found, alike = partners(a, b, similarity, fitted, gate)
        places, targets = np.vstack([spots.places, a.points]), np.vstack([spots.targets, found])
        weights = np.concatenate([explained(spots, fitted, 1.3 * gate), TRUST * alike**2])
        fitted = warp.fit(a.size, places, targets, weights, STIFFNESS * gate)
    held = weights > 0
    return fitted, (places[held], targets[held], weights[held])


@compiled
def _best_nearby(similarity: Floats, carried: Floats, others: Floats, gate: float) -> Ints:
    """Return each row's best score, with its column in the low bits so that the loop vectorises."""
    best = np.zeros(len(carried), np.int32)
    across, down = others[0], others[1]
    floor, inverse = np.float32(FLOOR * UNIT**2), np.float32(1 / gate**2)
    for i in range(len(carried)):
        x, y, row, most = carried[i, 0], carried[i, 1], similarity[i], np.int32(0)
        for j in range(len(row)):
            dx, dy = across[j] - x, down[j] - y
            near = max(np.float32(1) - (dx * dx + dy * dy) * inverse, np.float32(0))
            score = np.int32((row[j] - floor) * near * near)
            most = max(most, np.int32(score << COLUMN_BITS | j))
        best[i] = most
    return best
