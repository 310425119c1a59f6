"""The paper's preprocessing (section 3.1): even out the light, then strengthen colour."""

import cv2
import numpy as np

from pardus.arrays import Image

SATURATION = 1.5


def preprocess(image: Image) -> Image:
    return correct_saturation(equalise_lightness(image))


def equalise_lightness(image: Image) -> Image:
    """Apply CLAHE to L*, leaving a* and b* as they are."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2LAB)
    lab[..., 0] = cv2.createCLAHE(clipLimit=2.56, tileGridSize=(8, 8)).apply(lab[..., 0])
    return np.asarray(cv2.cvtColor(lab, cv2.COLOR_LAB2RGB))


def correct_saturation(image: Image, gain: float = SATURATION) -> Image:
    """Multiply the S of HSI, which is to move each colour away from the grey of its intensity."""
    return np.asarray(cv2.transform(image, gain * np.eye(3) + (1 - gain) / 3))
