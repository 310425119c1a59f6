"""Whether an animal is of the project's species, by a classifier that nothing was fitted to."""

from typing import Literal

import cv2

from pardus.arrays import Image
from pardus.networks.convnext import convnext
from pardus.photos.decoding import resize_mask, shrink
from pardus.segmentation.base import Region
from pardus.segmentation.windows import around, brighten, crop
from pardus.triage.species import Species

CELLS = 35
# Far below a half: look-alikes share the vote, and missing a target is the costlier error.
MIN_SHARE = 0.1
BLACK, WHITE = 8, 240


def is_species(frame: Image, region: Region, species: Species) -> Literal["yes", "no", "unseen"]:
    """Answer "unseen" for a silhouette or a coat burnt out by the flash, which could be either."""
    if not species.classes:
        return "yes"
    chances = convnext()(brighten(crop(frame, around(region.box, frame, 0.05))), CELLS)
    if chances[list(species.classes)].sum() >= MIN_SHARE:
        return "yes"
    grey = cv2.cvtColor(shrink(crop(frame, region.box), 200), cv2.COLOR_RGB2GRAY)
    coat = grey[resize_mask(region.mask, grey.shape[1], grey.shape[0])]
    lost = (coat <= BLACK).sum() > 0.5 * len(coat) or (coat >= WHITE).sum() > 0.75 * len(coat)
    return "unseen" if lost else "no"
