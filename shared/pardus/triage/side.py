"""Which flank an animal shows: the one towards the way it faces."""

import math
from pathlib import Path

import cv2
import numpy as np

from pardus.arrays import Floats
from pardus.networks.dino import CHANNELS
from pardus.networks.hub import read_linear
from pardus.segmentation.base import Region, frame_mask
from pardus.segmentation.head import FINE, View
from pardus.segmentation.windows import to_window
from pardus.triage.verdicts import Side

WEIGHTS = Path(__file__).with_name("side.safetensors")
MIN_CONFIDENCE = 0.65


def trend(region: Region, view: View) -> Floats:
    """Return how each of DINOv2's features changes across the animal, from left to right.

    A mirror reverses the sign, and the head has no constant term, so it favours neither side.
    """
    rows, columns = view.patches.shape[:2]
    inner = Region(to_window(region.box, view.window), region.mask, region.score)
    mask = frame_mask([inner], columns * FINE, rows * FINE).astype(np.float32)
    weight = cv2.resize(mask, (columns, rows), interpolation=cv2.INTER_AREA) + 1e-6
    weight /= weight.sum()
    across = np.arange(columns) - weight.sum(axis=0) @ np.arange(columns)
    across /= math.sqrt(weight.sum(axis=0) @ across**2 + 0.25)
    patches = view.patches.float().cpu().numpy()
    return np.tensordot((weight * across).astype(np.float32), patches, 2)


class SideHead:
    def __init__(self, weights: Path) -> None:
        self._rightward, _ = read_linear(weights, CHANNELS)

    def __call__(self, region: Region, view: View) -> tuple[Side, float]:
        """Return the side and the chance that it is right."""
        logit = float(trend(region, view) @ self._rightward)
        confidence = 1 / (1 + math.exp(-abs(logit)))
        if confidence < MIN_CONFIDENCE:
            return "unknown", 0.0
        return "right" if logit > 0 else "left", confidence
