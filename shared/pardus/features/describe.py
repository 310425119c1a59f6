"""Turning a sighting's chip into the keypoints, descriptors and markings that matching works on."""

from dataclasses import dataclass

import cv2
import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError

from pardus.arrays import Floats, Image, Ints, Mask
from pardus.errors import PardusError
from pardus.features import network
from pardus.features.keypoints import cut_patches, even_out, find_keypoints

CHIP_SIZE = 720
FINGERPRINT = "coat-2"
AREA = 75_000  # pixels that every animal is scaled to cover, in its "frame"
LONGEST = 800  # a frame's side is no longer than this
CELL = 8  # and is a multiple of this
KEYPOINTS = (420, 260, 140)  # at most, in the frame and at each half of its area
UNIT = 127  # the length of a stored descriptor
CONTRAST = 40  # the stored value of a marking of usual strength
LUMA = np.array([0.299, 0.587, 0.114])
BURNT = 250
USABLE = 0.25  # the least quality at which matching nothing means a new flank


@dataclass(frozen=True, eq=False)
class Features:
    points: Floats  # (n, 2): x and y in the frame
    levels: NDArray[np.uint8]  # (n,): how often the frame's area was halved to find each point
    descriptors: NDArray[np.int8]  # (n, DIMENSIONS)
    markings: NDArray[np.int8]  # the coat without shading or fur, at half the frame's size
    depth: NDArray[np.uint8]  # like `markings`: how far inside the mask, and 0 outside
    quality: float  # from 0 to 1

    @property
    def usable(self) -> bool:
        """Whether the sighting would match another clear photo of its flank."""
        return self.quality >= USABLE

    @property
    def size(self) -> tuple[int, int]:
        """The frame's width and height."""
        return 2 * self.depth.shape[1], 2 * self.depth.shape[0]

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({k: np.asarray(v) for k, v in vars(self).items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> Features:
        """The bytes may be a caller's, and compiled loops trust what passes these checks."""
        try:
            arrays = safetensors.numpy.load(data)
            count, (height, width) = len(arrays["points"]), arrays["depth"].shape
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise PardusError("these bytes are not a description of a coat") from error
        layout = {
            "points": ("float32", (count, 2)),
            "levels": ("uint8", (count,)),
            "descriptors": ("int8", (count, network.DIMENSIONS)),
            "markings": ("int8", (height, width)),
            "depth": ("uint8", (height, width)),
            "quality": ("float64", ()),
        }
        if not (
            {name: (array.dtype.name, array.shape) for name, array in arrays.items()} == layout
            and count <= sum(KEYPOINTS)
            and all(2 * side in range(2 * CELL, LONGEST + 1, CELL) for side in (height, width))
            and ((arrays["points"] >= 0) & (arrays["points"] < (2 * width, 2 * height))).all()
            and (arrays["levels"] < len(KEYPOINTS)).all()
            and 0 <= arrays["quality"] <= 1
        ):
            raise PardusError("this description of a coat is damaged")
        quality = float(arrays.pop("quality"))
        return cls(**arrays, quality=quality)


def describe(chip: Image, mask: Mask) -> Features:
    """Describe the coat inside `mask`, which has the chip's size."""
    scale = min((AREA / max(int(mask.sum()), 1)) ** 0.5, LONGEST / max(mask.shape))
    size = np.maximum(np.rint(np.multiply(mask.shape[::-1], scale / CELL)), 2).astype(int) * CELL
    grey = _grey(chip, mask)
    resampling = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    grey = np.maximum(cv2.resize(grey, size, interpolation=resampling), 0)
    cover = cv2.resize(mask.astype(np.float32), size)

    pictures, points, patches = [], [], []
    for level, most in enumerate(KEYPOINTS):
        smaller = np.rint(size * 0.5 ** (level / 2)).astype(int)
        inside = (cv2.resize(cover, smaller) > 0.5).astype(np.float32)
        pictures.append(even_out(_resize(grey, smaller), inside))
        found = find_keypoints(pictures[-1], inside, most)
        points.append((found + 0.5) * size / smaller - 0.5)
        patches.append(cut_patches(pictures[-1], found))
    descriptors = network.describe_patches(np.concatenate(patches))

    half = np.pad(cv2.resize(cover, size // 2) > 0.5, 1).astype(np.uint8)
    depth = np.minimum(np.ceil(cv2.distanceTransform(half, cv2.DIST_L2, 3)[1:-1, 1:-1]), 255)
    band = cv2.GaussianBlur(pictures[0], (0, 0), 0.8) - cv2.GaussianBlur(pictures[0], (0, 0), 4)
    markings = _resize(band, size // 2) * (depth > 0)
    return Features(
        np.concatenate(points).astype(np.float32),
        np.repeat(np.arange(len(points), dtype=np.uint8), [len(found) for found in points]),
        np.rint(descriptors * UNIT).astype(np.int8),
        np.rint(markings * CONTRAST).clip(-127, 127).astype(np.int8),
        depth.astype(np.uint8),
        _quality(_resize(grey, size // 2), markings, depth > 4, int(mask.sum())),
    )


def _grey(chip: Image, mask: Mask) -> Floats:
    """Mix the colours by their brightness to the eye, but leave out one that is burnt out."""
    burnt = np.array(cv2.mean((chip >= BURNT).view(np.uint8), mask.astype(np.uint8))[:3])
    weights = LUMA * (1.01 - burnt) ** 3
    return np.asarray(cv2.transform(chip.astype(np.float32), weights[None] / weights.sum()))


def _resize(picture: ArrayLike, size: Ints) -> Floats:
    return np.asarray(cv2.resize(np.asarray(picture), size.tolist()))


def _quality(grey: Floats, markings: Floats, trunk: Mask, pixels: int) -> float:
    """Multiply what a match needs: contrast, markings that stand out of the grain, and pixels."""
    if not trunk.any():
        return 0.0
    detail = abs(cv2.GaussianBlur(grey, (0, 0), 0.5) - cv2.GaussianBlur(grey, (0, 0), 2))
    # Each is measured against the value at which it halves the quality.
    contrast = np.quantile(detail[trunk], 0.7) / 2.5
    boldness = abs(markings[trunk]).mean() / 0.25
    needs = np.array([contrast**2, boldness**4, pixels / 90**2], np.float64)
    return float(np.prod(needs / (1 + needs)))
