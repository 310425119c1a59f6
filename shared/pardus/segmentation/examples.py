"""A user's photos and masks, made ready for training a network."""

from collections.abc import Sequence

import numpy as np

from pardus.arrays import Image, Mask
from pardus.errors import PardusError
from pardus.photos.decoding import resize_mask, shrink
from pardus.segmentation.augment import Labelled
from pardus.segmentation.instances import separate

LONGEST = 1024


def label_animals(pairs: Sequence[tuple[Image, Mask]]) -> list[Labelled]:
    """Reduce each photo, and number the animals in its mask. Pieces that lie close are one."""
    if not any(mask.any() for _, mask in pairs):
        raise PardusError("training needs at least one mask with an animal in it")
    photos = []
    for image, mask in pairs:
        pixels = shrink(image, LONGEST)
        labels = separate(resize_mask(mask, pixels.shape[1], pixels.shape[0]), [], np.asarray)
        photos.append(Labelled(pixels, labels.clip(0, 100).astype(np.uint8)))
    return photos
