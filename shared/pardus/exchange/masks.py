"""Reading masks as people save them, and finding each photo's mask in a folder."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageOps

from pardus.arrays import Floats, Image, Mask
from pardus.errors import PardusError, UnreadablePhoto
from pardus.photos.decoding import Picture, decode, open_photo, resize_mask, shrink
from pardus.photos.files import PHOTO_SUFFIXES, Listing, list_photos, read_photo

TRAINING_SIZE = 1024
MAX_LABELS = 32  # A file with more levels has soft edges.
_TAG = re.compile(r"[-_. ]mask$")


def read_picture(path: Path, *, at_least: int | None = None) -> Picture:
    return decode(read_photo(path), at_least=at_least)


def read_examples(images: Path, masks: Path) -> tuple[list[tuple[Image, Mask]], list[str]]:
    """Return each photo that has a mask, reduced for training, and the names of the rest."""
    listing = list_photos(images)
    found, pairs = pair_masks(listing, masks), []
    for photo, path in found.items():
        try:
            picture = read_picture(photo, at_least=TRAINING_SIZE)
        except UnreadablePhoto as error:
            raise PardusError(f"{photo}: {error}") from error
        pixels, mask = shrink(picture.pixels, TRAINING_SIZE), read_mask(path, picture)
        pairs.append((pixels, resize_mask(mask, pixels.shape[1], pixels.shape[0])))
    used = {path.resolve() for path in (*found, *found.values())}
    return pairs, [listing.name(path) for path in listing.photos if path.resolve() not in used]


def pair_masks(photos: Listing, folder: Path) -> dict[Path, Path]:
    """Find the mask of each photo that has one: `a/x.jpg` takes `a/x.jpg.png`, or `a/x.png`.

    Case is ignored, `x_mask.png` is `x.png`, and a name that only one photo and one mask have
    needs no folder. Masks may lie among the photos.
    """
    masks = list_photos(folder)
    if folder.is_file() and len(photos.photos) == 1:
        return {photos.photos[0]: folder}
    by_path, by_name = defaultdict(list), defaultdict(list)
    for mask in masks.photos:
        key = _TAG.sub("", _without_suffix(masks.name(mask)))
        by_path[key].append(mask)
        by_name[key.rpartition("/")[2]].append(mask)
    namesakes = Counter(photo.stem.casefold() for photo in photos.photos)
    found: dict[Path, Path] = {}
    owners: dict[Path, Path] = {}
    for photo in sorted(photos.photos, key=lambda path: (path.suffix.lower() == ".png", path)):
        if photo.resolve() in owners:
            continue
        name, stem = photos.name(photo), photo.stem.casefold()
        anywhere = by_name[stem] if namesakes[stem] == 1 else []
        candidates = by_path[name.casefold()] or by_path[_without_suffix(name)] or anywhere
        candidates = [mask for mask in candidates if mask.resolve() != photo.resolve()]
        if len(candidates) > 1:
            raise PardusError(f"{name} has two masks, {candidates[0]} and {candidates[1]}")
        for mask in candidates:
            if (owner := owners.setdefault(mask.resolve(), photo)) != photo:
                raise PardusError(
                    f"{mask} could be the mask of {photos.name(owner)} or of {name}; "
                    f"name it in full, as in {photo.name}.png"
                )
            found[photo] = mask
    if not found:
        raise PardusError(f"no photo has a mask in {folder}; the mask of x.jpg is named x.png")
    return dict(sorted(found.items()))


def read_mask(path: Path, photo: Picture) -> Mask:
    """Return a mask at its upright photo's size. What is brighter than the ground is marked.

    It may be grey, coloured, a palette or a cut-out, and of any size with the photo's shape.
    """
    try:
        image = open_photo(read_photo(path))
        levels = _levels(ImageOps.exif_transpose(image))
    except (UnreadablePhoto, OSError, ValueError, SyntaxError) as error:
        raise PardusError(f"cannot read the mask {path}: {error}") from error
    height, width = levels.shape
    if abs(width * photo.height / (height * photo.width) - 1) > 0.01 + 1 / min(width, height):
        raise PardusError(
            f"{path} is {width} x {height}, but its photo, turned upright, is "
            f"{photo.width} x {photo.height}"
        )
    values = np.unique(levels)
    if len(values) == 1 or (len(values) <= MAX_LABELS and image.format != "JPEG"):
        mask = levels > (values[0] if len(values) > 1 else 0)
    else:
        share = (levels - values[0]) / (values[-1] - values[0])
        if (abs(share - 0.5) < 0.4).mean() > 0.2:
            raise PardusError(f"{path} looks like a photo; a mask is white on black")
        mask = share > 0.5
    if np.r_[mask[0], mask[-1], mask[:, 0], mask[:, -1]].mean() > 0.95 and not mask.all():
        raise PardusError(f"{path} looks inverted; a mask is white on black")
    return resize_mask(mask, photo.width, photo.height)


def _levels(image: PIL.Image.Image) -> Floats:
    if image.mode[0] in "IF":  # more than 8 bits
        return np.asarray(image, np.float32)
    colours = np.asarray(image.convert("RGBA"))
    opacity = colours[..., 3]
    return (opacity if np.ptp(opacity) else colours[..., :3].max(axis=2)).astype(np.float32)


def _without_suffix(name: str) -> str:
    stem, dot, suffix = name.casefold().rpartition(".")
    return stem if dot + suffix in PHOTO_SUFFIXES else name.casefold()
