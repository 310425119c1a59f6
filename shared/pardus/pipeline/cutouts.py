"""An animal cut from its photo: what segmentation hands to the features stage."""

from dataclasses import dataclass

import cv2
import numpy as np

from pardus.arrays import Image
from pardus.features.describe import CHIP_SIZE, Features, describe
from pardus.photos.decoding import (
    MIN_SIDE,
    Picture,
    decode,
    decode_boxes,
    decode_mask,
    encode_jpeg,
    encode_mask,
    resize_mask,
    shrink,
)
from pardus.segmentation.base import Region


@dataclass(frozen=True)
class Cutout:
    chip: bytes  # a JPEG of the box
    mask: bytes  # a PNG of the chip's size

    def describe(self) -> Features:
        return describe(decode(self.chip).pixels, decode_mask(self.mask))


def _cut(boxed: Image, region: Region) -> Cutout:
    chip = shrink(boxed, CHIP_SIZE)
    if min(chip.shape[:2]) < MIN_SIDE:  # It could not be decoded again.
        chip = np.asarray(cv2.resize(chip, [max(side, MIN_SIDE) for side in chip.shape[1::-1]]))
    mask = resize_mask(region.mask, chip.shape[1], chip.shape[0])
    return Cutout(encode_jpeg(chip, quality=92), encode_mask(mask))


def cut_all(data: bytes, picture: Picture, regions: list[Region]) -> list[Cutout]:
    """Cut out each region, decoding `data` again where `picture` is too coarse for the chips."""
    if not regions:
        return []
    smallest = min(max(r.box.pixels(picture.width, picture.height)[2:]) for r in regions)
    needed = round(max(picture.width, picture.height) * min(CHIP_SIZE / smallest, 1))
    height, width = picture.pixels.shape[:2]
    if needed > max(height, width):
        parts = decode_boxes(data, [region.box for region in regions], at_least=needed)
    else:
        parts = [picture.pixels[region.box.slices(width, height)] for region in regions]
    return list(map(_cut, parts, regions, strict=True))
