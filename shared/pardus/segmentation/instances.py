"""Parting a frame's animal pixels into animals.

One animal in two parts would become two individuals, so parts are joined unless the detector
is sure of two animals or they lie well apart.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from pardus.arrays import Floats, Ints, Mask
from pardus.geometry import Box
from pardus.segmentation.base import Region
from pardus.segmentation.windows import share_inside

SURE = 0.9  # the detector's score for a second animal that touches the first
# The widest gap within one animal, as a share of the root of its area, and to the tip of a tail.
GAP, TAIL_GAP = 0.25, 0.7
CROWDED = 0.025  # the share of an animal's pixels that seem to be another's


def is_crowded(labels: Ints, owned: Callable[[Box], Floats]) -> bool:
    """Whether any of the numbered animals may be two, which only the detector can settle."""
    for number in np.unique(labels[labels > 0]):
        animal = labels == number
        if animal.mean() > 0.005:
            logits = owned(Region.from_frame_mask(animal, 1).box)[animal]
            if np.mean(0.5 - np.tanh(logits / 2) / 2) > CROWDED:
                return True
    return False


def separate(
    mask: Mask, boxes: Sequence[tuple[Box, float]], owned: Callable[[Box], Floats]
) -> Ints:
    """Number the animals in `mask` from 1.

    `boxes` are the detector's, surest first. `owned` gives each pixel's logit of being the
    animal in a box.
    """
    labels = np.zeros(mask.shape, np.int32)
    best = np.zeros(mask.shape, np.float32)
    kept: list[Box] = []
    for box, score in boxes:
        crowding = max((max(share_inside(box, b), share_inside(b, box)) for b in kept), default=0)
        if crowding > 0 and score < (SURE if crowding < 0.8 else 0.98):
            continue
        logits = owned(box)
        claimed = mask & (logits > 0)
        if (claimed & (labels == 0)).sum() > 0.5 * claimed.sum():
            kept.append(box)
            labels[claimed & (logits > best)] = len(kept)
            best = np.maximum(best, logits)

    count, pieces, stats, _ = cv2.connectedComponentsWithStats(
        (mask & (labels == 0)).astype(np.uint8)
    )
    for index in 1 + np.argsort(-stats[1:count, cv2.CC_STAT_AREA], kind="stable"):
        piece = pieces == index
        labels[piece] = _host(piece, labels) or labels.max() + 1
    return labels


def _host(piece: Mask, labels: Ints) -> int:
    """Return the animal that a piece in no box is part of, or 0."""
    if not labels.any():
        return 0
    distances = distance_to(piece)[labels > 0]
    nearest = int(labels[labels > 0][distances.argmin()])
    area = (labels == nearest).sum()
    gap = TAIL_GAP if piece.sum() < 0.12 * area else GAP
    near = distances.min() <= gap * np.sqrt(max(area, piece.sum()))
    return nearest if near else 0


def distance_to(mask: Mask) -> Floats:
    return np.asarray(cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3))


def territories(labels: Ints) -> Ints:
    """Give every pixel the number of the nearest animal."""
    _, nearest = cv2.distanceTransformWithLabels(
        (labels == 0).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(labels[labels > 0][nearest - 1])
