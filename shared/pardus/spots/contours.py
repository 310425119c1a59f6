"""Active contours seeded by the random field (section 3.3)."""

import cv2
import numpy as np

from pardus.arrays import Floats, Mask

STIFFNESS = 1.5  # the length, in pixels, over which a contour is smoothed at each step
PULL = 0.33  # With any bias up to 0.5 this stays below a half, so no spot starts from nothing.


def active_contours(grey: Floats, seeds: Mask, inside: Mask, *, bias: float, steps: int) -> Mask:
    """Move the seeds' outlines, about a pixel a step, to lower Chan and Vese's energy.

    The image pulls each point towards the side whose mean it is nearer. Blurring and cutting
    again shortens the contour, which is the internal force. A negative `bias` expands it.
    """
    spots = seeds & inside
    for _ in range(steps):
        ground = inside & ~spots
        if not spots.any() or not ground.any():
            break
        high, low = (cv2.mean(grey, part.view(np.uint8))[0] for part in (spots, ground))
        force = np.clip((2 * grey - (high + low)) / max(high - low, 1), -1, 1) - bias
        smooth = cv2.GaussianBlur(spots.astype(np.float32), (0, 0), STIFFNESS)
        previous, spots = spots, (smooth + PULL * force > 0.5) & inside
        if np.array_equal(spots, previous):
            break
    return spots
