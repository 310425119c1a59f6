"""Turning a sighting's chip into the descriptors that matching works on."""

from dataclasses import dataclass

import cv2
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from pardus.arrays import Floats, Image, Mask

CHIP_SIZE = 720
FINGERPRINT = "coat-0"


@dataclass(frozen=True, eq=False)
class Features:
    points: Floats
    descriptors: NDArray[np.uint8]
    size: Floats
    quality: float

    @property
    def usable(self) -> bool:
        return self.quality >= 0.1

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({k: np.asarray(v) for k, v in vars(self).items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Features":
        a = safetensors.numpy.load(data)
        return cls(a["points"], a["descriptors"], a["size"], float(a["quality"]))


def describe(chip: Image, mask: Mask) -> Features:
    scale = 450 / max(mask.shape)
    size = [max(round(side * scale), 8) for side in mask.shape[::-1]]
    grey = cv2.resize(cv2.cvtColor(chip, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    grey = cv2.createCLAHE(2.0, (4, 4)).apply(grey)
    sift = cv2.SIFT.create(contrastThreshold=0.02)
    found = sift.detect(grey, cv2.resize(mask.astype(np.uint8), size))
    keys = sorted({k.pt: k for k in found}.values(), key=lambda k: -k.response)[:600]
    for key in keys:
        key.angle = 0
    raw = sift.compute(grey, keys)[1] if keys else np.zeros((0, 128))
    root = np.sqrt(raw / (raw.sum(axis=1, keepdims=True) + 1e-6)) * 255
    points = np.array([k.pt for k in keys], np.float32).reshape(-1, 2)
    return Features(points, root.astype(np.uint8), np.array(size, np.float32), len(keys) / 600)
