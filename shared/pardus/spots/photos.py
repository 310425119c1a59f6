"""Where in a photo to look for spots: on its animals, or all over a close-up of a coat."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from pardus.arrays import Image, Mask
from pardus.photos.decoding import shrink
from pardus.segmentation.base import Segmenter, frame_mask
from pardus.spots.extraction import Spot, find_spots, list_spots, without_surround
from pardus.spots.field import WHITE
from pardus.spots.lighting import even_out, spots_are_light, to_grey

SCENE_SIZE, PATTERN_SIZE = 1024, 480
RIM = 0.012  # of the root of an animal's area. Its shaded edge would pass for one long spot.


class Spots(NamedTuple):
    mask: Mask
    spots: list[Spot]
    whole_picture: bool  # it was all taken as coat


class Pattern(NamedTuple):
    """Whether a whole picture is a spotted coat: many sharp marks, on more ground than marks."""

    possibly: bool
    plainly: bool


def spots_in_photo(
    image: Image,
    segmenter: Segmenter | None,
    *,
    polarity: str = "auto",
    experiment: int | None = None,
    inference: str = "cut",
) -> Spots:
    """Find the spots on the photo's animals. With no `segmenter`, the picture is all coat."""
    inside = coat_in(image, lambda: segmenter) if segmenter else None
    mask = find_spots(image, inside, polarity=polarity, experiment=experiment, inference=inference)
    return Spots(mask, list_spots(mask), inside is None)


def coat_in(image: Image, segmenter: Callable[[], Segmenter]) -> Mask | None:
    """Return the animals' coats, or None for a close-up, of which a segmenter finds only scraps."""
    scene = shrink(image, SCENE_SIZE)
    pattern = _pattern(shrink(scene, PATTERN_SIZE))
    if pattern.plainly:
        return None
    regions = segmenter().segment(scene)
    if not regions and pattern.possibly:
        return None
    animals = frame_mask(regions, image.shape[1], image.shape[0])
    depth = cv2.distanceTransform(animals.view(np.uint8), cv2.DIST_L2, 3)
    return np.asarray(depth > RIM * np.sqrt(animals.sum()))


def _pattern(image: Image) -> Pattern:
    grey, inside = to_grey(image), without_surround(image)
    even = cv2.blur(even_out(grey, inside, spots_are_light(grey, inside))[0], (3, 3))
    marks = inside & (even > WHITE / 2)
    areas = [spot.area for spot in list_spots(marks)]
    if not areas or sum(areas) > 0.4 * inside.sum():
        return Pattern(False, False)
    explained = np.corrcoef(even[inside], marks[inside])[0, 1] ** 2  # Otsu's separability
    marked, seen = (
        cv2.resize(mask.astype(np.float32), (4, 4), interpolation=cv2.INTER_AREA)
        for mask in (marks, inside)
    )
    shares = (marked / np.maximum(seen, 1e-9))[seen >= seen.max() / 2]
    many, spread = max(areas) <= 0.3 * sum(areas), shares.std() < 0.56 * shares.mean()
    sharp = bool(explained > (0.83 if many and spread else 0.88))
    return Pattern(possibly=many or sharp, plainly=many and sharp)
