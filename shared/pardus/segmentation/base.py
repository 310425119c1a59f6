"""What every segmentation method provides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from pardus.arrays import Image, Ints, Mask
from pardus.geometry import Box
from pardus.photos.decoding import resize_mask


@dataclass(frozen=True)
class Region:
    """One animal. `mask` covers `box` exactly, at any resolution."""

    box: Box
    mask: Mask
    score: float

    @classmethod
    def from_frame_mask(cls, mask: Mask, score: float) -> Region:
        """Crop a mask of the whole frame, which must not be empty, to its box."""
        rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
        top, bottom = int(rows[0]), int(rows[-1]) + 1
        left, right = int(columns[0]), int(columns[-1]) + 1
        height, width = mask.shape
        box = Box(left / width, top / height, (right - left) / width, (bottom - top) / height)
        return cls(box, mask[top:bottom, left:right].copy(), score)


class Segmenter(Protocol):
    @property
    def fingerprint(self) -> str:
        """Changes whenever the method, its model or its settings would change a result."""

    def segment(self, frame: Image) -> list[Region]:
        """Return the frame's animals."""


def number_pieces(mask: Mask) -> Ints:
    """Number a mask's connected pieces from 1."""
    return np.asarray(cv2.connectedComponents(mask.astype(np.uint8))[1])


def frame_mask(regions: Sequence[Region], width: int, height: int) -> Mask:
    """Paint regions into one mask of the whole frame."""
    mask = np.zeros((height, width), dtype=bool)
    for region in regions:
        window = mask[region.box.slices(width, height)]
        window |= resize_mask(region.mask, window.shape[1], window.shape[0])
    return mask


def label_regions(regions: Sequence[Region], width: int, height: int) -> NDArray[np.uint8]:
    """Paint regions as the numbers 1, 2 and so on, earlier ones in front."""
    labels = np.zeros((height, width), dtype=np.uint8)
    for number, region in enumerate(regions[:255], 1):
        labels[frame_mask([region], width, height) & (labels == 0)] = number
    return labels
