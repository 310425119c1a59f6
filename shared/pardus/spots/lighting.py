"""Taking the light out of a coat, so that the paper's fixed costs hold in shade and in glare."""

import cv2
import numpy as np
from skimage.filters import threshold_otsu

from pardus.arrays import Floats, Image, Mask
from pardus.spots.field import WHITE

BLACK_LEVEL = 10  # added before taking ratios, which are noise in the deepest shadow
LEAST_CONTRAST = 0.2  # between spot and ground, as a share of the ground's brightness
CLEAR_MINORITY = 0.42
REACH = 3  # how far a pixel looks for the local spot and ground, in spot radii


def to_grey(image: Image) -> Floats:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.float32)


def spots_are_light(grey: Floats, inside: Mask) -> bool:
    """Spots cover less than the ground does. Where it is close, they are dark, as on most coats."""
    return bool(_lighter_part(grey + BLACK_LEVEL, inside)[inside].mean() < CLEAR_MINORITY)


def even_out(grey: Floats, inside: Mask, light: bool) -> tuple[Floats, float]:
    """Return a picture with the local ground at 0 and spots at WHITE, and the spots' radius."""
    lifted = grey + BLACK_LEVEL
    spots = inside & (_lighter_part(lifted, inside) == light)
    for _ in range(3):
        if not spots.any():
            return np.zeros_like(grey), 1.0
        radius = _radius(spots)
        # Spots count for a little, so that a wide shadow taken for one becomes ground again.
        ground = _local_mean(lifted, inside - np.float32(0.97) * spots, REACH * radius)
        excess = (lifted / ground - 1) * (1 if light else -1)
        even = excess / np.maximum(_local_mean(excess, spots, REACH * radius), LEAST_CONTRAST)
        spots = inside & (cv2.blur(even, (3, 3)) > 0.5)
    return inside * even.clip(0, 1) * WHITE, radius


def _lighter_part(lifted: Floats, inside: Mask) -> Mask:
    """Cut the coat in two against the broad light, and again against the light round each spot."""
    sigma, smooth = np.sqrt(inside.sum()) / 12, cv2.blur(lifted, (3, 3))
    for _ in range(2):
        flat = np.log(smooth / _local_mean(lifted, inside, sigma))
        lighter = flat > _split(flat[inside])
        fewer = min(inside & lighter, inside & ~lighter, key=np.count_nonzero)
        sigma = 2 * _radius(fewer) if fewer.any() else sigma
    return np.asarray(lighter)


def _local_mean(values: Floats, weights: Floats | Mask, sigma: float) -> Floats:
    """Average round each pixel. Where no weight is near, the overall mean stands in."""
    height, width = values.shape
    step = max(sigma / 2, 1)
    small = max(round(width / step), 1), max(round(height / step), 1)
    total, weight = (
        cv2.GaussianBlur(cv2.resize(x, small, interpolation=cv2.INTER_AREA), (0, 0), sigma / step)
        for x in (values * weights, weights.astype(np.float32))
    )
    mean = (total + total.mean() / 100) / (weight + weight.mean() / 100)
    return np.asarray(cv2.resize(mean, (width, height)))


def _split(values: Floats) -> float:
    """Otsu's threshold, deaf to glints."""
    return float(threshold_otsu(values.clip(*np.percentile(values[::7], [1, 99]))))


def _radius(spots: Mask) -> float:
    """Half of a disc's pixels lie within 0.29 radii of its edge."""
    depth = cv2.distanceTransform(np.pad(spots, 1).view(np.uint8), cv2.DIST_L2, 3)
    return max((float(np.median(depth[depth > 0])) - 0.5) / 0.29, 2)
