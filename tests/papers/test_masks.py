import numpy as np
import PIL.Image
import pytest
from PIL import ImageFilter

from pardus.errors import PardusError
from pardus.exchange.masks import pair_masks, read_mask
from pardus.photos.decoding import Picture
from pardus.photos.files import list_photos

TRUTH = np.zeros((120, 160), bool)
TRUTH[32:88, 40:104] = True
PHOTO = Picture(np.zeros((120, 160, 3), np.uint8), 160, 120)


def picture(figure, ground, kind=np.uint8):
    where = TRUTH[..., None] if np.ndim(figure) else TRUTH
    return PIL.Image.fromarray(np.where(where, figure, ground).astype(kind))


def palette(colours):
    image = picture(1, 0)
    image.putpalette(colours)
    return image


FORMS = {
    "grey.png": picture(255, 0),
    "ones.png": picture(1, 0),
    "bits.png": PIL.Image.fromarray(TRUTH),
    "deep.png": picture(1, 0, np.uint16),
    "float.tif": picture(1, 0, np.float32),
    "numbered.png": PIL.Image.fromarray((TRUTH * (1 + np.arange(160) // 60)).astype(np.uint8)),
    "palette.png": palette([0, 0, 0, 0, 0, 128]),
    "rgb.png": picture((0, 0, 255), (0, 0, 0)),
    "viridis.png": picture((253, 231, 36, 255), (68, 1, 84, 255)),
    "cutout.png": picture((0, 0, 0, 255), (255, 255, 255, 0)),
    "soft.png": picture(255, 0).filter(ImageFilter.GaussianBlur(1.5)),
    "lossy.jpg": picture(255, 0),
    "half.png": picture(255, 0).reduce(2),
}


def pair(tmp_path, photos, masks, folder="masks"):
    for name in [*(f"photos/{name}" for name in photos), *(f"{folder}/{name}" for name in masks)]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    listing = list_photos(tmp_path / "photos")
    found = pair_masks(listing, tmp_path / folder).items()
    return {listing.name(p): m.relative_to(tmp_path / folder).as_posix() for p, m in found}


@pytest.mark.parametrize("name", FORMS)
def test_a_mask_reads_the_same_however_it_is_saved(tmp_path, name):
    FORMS[name].save(tmp_path / name)
    assert (read_mask(tmp_path / name, PHOTO) != TRUTH).sum() <= 8


def test_jpeg_noise_in_a_small_mask_is_not_an_animal(tmp_path):
    speck = np.zeros((120, 160), np.uint8)
    speck[3:7, 3:7] = 255
    PIL.Image.fromarray(speck).save(tmp_path / "mask.jpg", quality=95)
    assert (read_mask(tmp_path / "mask.jpg", PHOTO) == (speck > 0)).all()


@pytest.mark.parametrize("level", [0, 1, 255])
def test_a_mask_may_be_empty_or_full(tmp_path, level):
    picture(level, level).save(tmp_path / "mask.png")
    assert (read_mask(tmp_path / "mask.png", PHOTO) == bool(level)).all()


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (picture(255, 0).rotate(90, expand=True), "120 x 160, but its photo.* 160 x 120"),
        (picture(0, 255), "inverted"),
        (PIL.Image.linear_gradient("L").resize((160, 120)), "looks like a photo"),
    ],
)
def test_a_wrong_mask_is_refused(tmp_path, image, message):
    image.save(tmp_path / "mask.png")
    with pytest.raises(PardusError, match=message):
        read_mask(tmp_path / "mask.png", PHOTO)


def test_a_truncated_mask_is_named(tmp_path):
    picture(255, 0).save(path := tmp_path / "mask.png")
    path.write_bytes(path.read_bytes()[:70])
    with pytest.raises(PardusError, match=r"cannot read the mask .*mask\.png"):
        read_mask(path, PHOTO)


def test_masks_are_found_by_path_full_name_or_a_unique_stem(tmp_path):
    expected = {
        "a/1.JPG": "a/1.png",
        "b/1.jpg": "B/1_mask.PNG",
        "c/2.jpg": "2.png",
        "3.jpg": "3.jpg.png",
        "3.png": "3.png.png",
        "4.v2.jpg": "4.v2.png",
    }
    assert pair(tmp_path, [*expected, "c/1.jpg"], [*expected.values(), "9.png"]) == expected


def test_masks_may_lie_among_the_photos(tmp_path):
    found = pair(tmp_path, ["1.jpg", "2.png"], ["1.png", "2-mask.png"], folder="photos")
    assert found == {"1.jpg": "1.png", "2.png": "2-mask.png"}


@pytest.mark.parametrize(
    ("photos", "masks", "message"),
    [
        (["1.jpg", "1.tif"], ["1.png"], "could be the mask of"),
        (["1.jpg"], ["1.png", "1_mask.png"], "two masks"),
        (["a/1.jpg", "b/1.jpg"], ["1.png"], "no photo has a mask"),
    ],
)
def test_an_ambiguous_mask_is_never_guessed(tmp_path, photos, masks, message):
    with pytest.raises(PardusError, match=message):
        pair(tmp_path, photos, masks)
