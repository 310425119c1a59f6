"""Bytes to upright RGB pixels, and pixels to bytes that carry no metadata."""

import io
import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
import PIL.Image
from PIL import ExifTags, ImageOps

from pardus.arrays import Image, Mask
from pardus.errors import UnreadablePhoto
from pardus.geometry import Box
from pardus.photos.files import MAX_BYTES, TOO_LARGE

MAX_PIXELS = 80_000_000
MIN_SIDE = 16
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")


@dataclass(frozen=True)
class Picture:
    """Decoded pixels, perhaps reduced, and the size of the whole upright photo."""

    pixels: Image
    width: int
    height: int


def open_photo(data: bytes) -> PIL.Image.Image:
    """Read a photo's header, refusing what is not a photo or is beyond the limits."""
    if not data:
        raise UnreadablePhoto("the file is empty")
    if len(data) > MAX_BYTES:
        raise UnreadablePhoto(TOO_LARGE)
    too_many = f"the photo has more than {MAX_PIXELS // 1_000_000} megapixels"
    try:
        image = PIL.Image.open(io.BytesIO(data), formats=FORMATS)
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning) as error:
        raise UnreadablePhoto(too_many) from error
    except PIL.UnidentifiedImageError as error:
        raise UnreadablePhoto("the file is not a JPEG, PNG, TIFF, WebP or BMP photo") from error
    except Exception as error:  # Pillow's readers raise many types on damaged headers.
        raise UnreadablePhoto(f"the photo is damaged: {error}") from error
    if image.width * image.height > MAX_PIXELS:
        raise UnreadablePhoto(too_many)
    if min(image.size) < MIN_SIDE:
        raise UnreadablePhoto(f"the photo is less than {MIN_SIDE} pixels across")
    return image


def decode(data: bytes, *, at_least: int | None = None) -> Picture:
    """Decode a whole photo, turned as its EXIF says.

    With `at_least`, a JPEG is decoded at the smallest of its cheap scales (1/2, 1/4, 1/8)
    whose longer side still has that many pixels.
    """
    image, width, height = _upright(data, at_least)
    return Picture(np.array(image), width, height)


def decode_boxes(data: bytes, boxes: Iterable[Box], *, at_least: int) -> list[Image]:
    """Return those parts of what `decode` gives, without the cost of copying out the rest."""
    image = _upright(data, at_least)[0]
    places = (box.pixels(*image.size) for box in boxes)
    return [np.array(image.crop((x, y, x + w, y + h))) for x, y, w, h in places]


def _upright(data: bytes, at_least: int | None) -> tuple[PIL.Image.Image, int, int]:
    image = open_photo(data)
    width, height = image.size
    try:
        is_turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        if is_turned and image.format != "TIFF":  # Pillow gives a TIFF's size upright.
            width, height = height, width
        if at_least is not None:
            scale = at_least / max(image.size)
            image.draft("RGB", (math.ceil(image.width * scale), math.ceil(image.height * scale)))
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I;16"):
            image = PIL.Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return image if image.mode == "RGB" else image.convert("RGB"), width, height
    except Exception as error:
        raise UnreadablePhoto(f"the photo is damaged: {error}") from error


def shrink(pixels: Image, longest: int) -> Image:
    """Reduce so that the longer side is at most `longest`; never enlarge."""
    height, width = pixels.shape[:2]
    scale = longest / max(height, width)
    if scale >= 1:
        return pixels
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def resize_mask(mask: Mask, width: int, height: int) -> Mask:
    """Stretch a mask to a size, with a smooth edge."""
    return np.asarray(cv2.resize(mask.astype(np.uint8) * 255, (width, height)) > 127)


def encode_jpeg(pixels: Image, *, quality: int = 85) -> bytes:
    buffer = io.BytesIO()
    PIL.Image.fromarray(pixels).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def encode_mask(mask: Mask) -> bytes:
    """Return a grey PNG of 0 and 255."""
    return cv2.imencode(".png", mask.astype(np.uint8) * 255)[1].tobytes()


def decode_mask(data: bytes) -> Mask:
    return np.asarray(PIL.Image.open(io.BytesIO(data), formats=["PNG"]).convert("L")) > 127
