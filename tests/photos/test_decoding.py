import io

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pardus.errors import UnreadablePhoto
from pardus.geometry import Box
from pardus.photos.decoding import decode, decode_boxes


def save(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def corner():
    pixels = np.zeros((64, 128, 3), np.uint8)
    pixels[:32, :64] = 255
    return PIL.Image.fromarray(pixels)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(("orientation", "degrees"), [(1, 0), (3, 180), (6, 90), (8, 270)])
def test_a_turned_photo_is_decoded_upright(kind, orientation, degrees):
    exif = PIL.Image.Exif()
    exif[0x112] = orientation
    picture = decode(save(corner().rotate(degrees, expand=True), kind, exif=exif), at_least=64)
    assert (picture.width, picture.height) == (128, 64)
    height, width, _ = picture.pixels.shape
    assert width == 2 * height >= 64
    assert picture.pixels[4, 4, 0] > 200 > picture.pixels[-4, 4, 0] + picture.pixels[4, -4, 0]


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("L", "JPEG"), ("RGBA", "PNG")])
def test_other_colour_modes_become_rgb(mode, kind):
    pixels = decode(save(corner().convert(mode), kind)).pixels
    assert np.abs(pixels.astype(int) - np.asarray(corner())).mean() < 2


@given(st.builds(Box, *[st.floats(0, 1)] * 4), st.integers(1, 8), st.integers(8, 200))
def test_a_decoded_box_is_that_part_of_the_decoded_photo(box, orientation, at_least):
    exif = PIL.Image.Exif()
    exif[0x112] = orientation
    noise = np.random.default_rng(0).integers(256, size=(70, 130, 3), dtype=np.uint8)
    data = save(PIL.Image.fromarray(noise), exif=exif)
    whole = decode(data, at_least=at_least).pixels
    (part,) = decode_boxes(data, [box], at_least=at_least)
    np.testing.assert_array_equal(part, whole[box.slices(*whole.shape[1::-1])])


def test_sixteen_bit_grey_is_scaled_and_not_clipped():
    grey = PIL.Image.fromarray(np.full((32, 32), 100 << 8, np.uint16))
    assert (decode(save(grey, "PNG")).pixels == 100).all()


def test_too_many_pixels_are_refused_before_decoding():
    with pytest.raises(UnreadablePhoto, match="80 megapixels"):
        decode(save(PIL.Image.new("1", (9000, 9000)), "PNG"))


@given(st.sampled_from(["JPEG", "PNG"]), st.floats(0, 0.8))
def test_a_truncated_photo_is_never_half_read(kind, part):
    data = save(corner(), kind)
    with pytest.raises(UnreadablePhoto):
        decode(data[: int(len(data) * part)])


@given(st.builds(Box, *[st.floats(0, 1)] * 4), st.integers(1, 5000), st.integers(1, 5000))
def test_a_box_in_pixels_is_inside_the_frame_and_not_empty(box, width, height):
    x, y, w, h = box.pixels(width, height)
    assert 0 <= x < x + w <= width
    assert 0 <= y < y + h <= height
