"""Finding the places on a coat that can be found again: spots, forks and the ends of stripes."""

import cv2
import numpy as np

from pardus.arrays import Floats

PATCH = 24  # samples along a patch's side
STEP = 1.35  # pixels between samples
FAINTEST = 0.015  # of a keypoint's curvature


def smooth(values: Floats, width: int) -> Floats:
    """Average under a tent that reaches `width` pixels each way; `width` is odd."""
    for _ in range(2):
        values = np.asarray(cv2.blur(values, (width, width), borderType=cv2.BORDER_CONSTANT))
    return values


def even_out(grey: Floats, mask: Floats) -> Floats:
    """Remove exposure and broad shading. Pixels outside the mask have no effect, and become 0."""
    area = mask.sum() + 1e-6
    light = np.log(grey + 0.15 * (grey * mask).sum() / area + 1) * mask
    cover = smooth(mask, 17) + 1e-6
    detail = (light - smooth(light, 17) / cover) * mask
    power = detail * detail
    local = smooth(power, 17) / cover
    return np.asarray(np.clip(detail / np.sqrt(local + 0.2 * power.sum() / area + 1e-5), -4, 4))


def find_keypoints(evened: Floats, mask: Floats, most: int) -> Floats:
    """Return x and y of the peaks of the Hessian's determinant, blobs and saddles, best first.

    The trunk is preferred to the legs, tail and outline, which move and look alike on all.
    """
    blurred = cv2.GaussianBlur(evened, (0, 0), 1.5)
    xx, xy, yy = (cv2.Sobel(blurred, -1, 2 - k, k, scale=0.25) for k in range(3))
    curvature = abs(xx * yy - xy * xy)
    inside = cv2.erode(mask, np.ones((5, 5)), borderValue=0) > 0
    peaks = (curvature == cv2.dilate(curvature, np.ones((5, 5)))) & (curvature > FAINTEST**2)
    y, x = np.nonzero(peaks & inside)
    central = smooth(mask, int(mask.sum() ** 0.5 / 14) * 2 + 1)[y, x]
    best = np.argsort(-curvature[y, x] * central**4, kind="stable")[:most]
    return np.column_stack([x[best], y[best]]).astype(np.float32)


def cut_patches(evened: Floats, points: Floats) -> Floats:
    """Return the upright patch (PATCH, PATCH) around each point."""
    if not len(points):
        return np.zeros((0, PATCH, PATCH), np.float32)
    ticks = (np.arange(PATCH, dtype=np.float32) - (PATCH - 1) / 2) * STEP
    across, down = (axis.ravel() for axis in np.meshgrid(ticks, ticks))
    blurred = cv2.GaussianBlur(evened, (0, 0), 0.6)
    samples = cv2.remap(blurred, points[:, :1] + across, points[:, 1:] + down, cv2.INTER_LINEAR)
    return np.asarray(samples.reshape(-1, PATCH, PATCH))
