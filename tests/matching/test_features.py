import cv2
import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from pardus.errors import PardusError
from pardus.features.describe import Features, describe
from pardus.scoring.pair import compare
from tests.matching.coats import cutout, described


def test_keypoints_lie_inside_the_mask():
    features, (_, mask) = described(0, 0), cutout(0, 0)
    x, y = (features.points / features.size * mask.shape[::-1]).astype(int).T
    assert len(x) > 500
    assert mask[y, x].all()


def test_the_background_has_no_say():
    chip, mask = cutout(0, 0)
    near = cv2.dilate(mask.astype(np.uint8), np.ones((13, 13)))[..., None] > 0
    assert describe(np.where(near, chip, 255 - chip), mask).to_bytes() == described(0, 0).to_bytes()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda chip, mask: (chip // 64, mask),
        lambda chip, mask: (np.maximum(chip, 255), mask),
        lambda chip, mask: (cv2.GaussianBlur(chip, (0, 0), 9), mask),
        lambda chip, mask: (chip[::8, ::8].copy(), mask[::8, ::8]),
        lambda chip, mask: (chip, np.zeros_like(mask)),
    ],
    ids=["dark", "burnt out", "blurred", "tiny", "no mask"],
)
def test_a_spoilt_sighting_is_not_usable(spoil):
    assert described(0, 0).usable
    assert not describe(*spoil(*cutout(0, 0))).usable


def test_markings_are_read_from_the_colours_that_are_not_burnt_out():
    chip, mask = cutout(0, 0)
    pale = np.dstack([np.full_like(chip[..., :2], 255), 170 + chip[..., 1] // 4])
    grey = cv2.cvtColor(cv2.cvtColor(pale, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    assert describe(pale, mask).usable
    assert not describe(grey, mask).usable


@settings(max_examples=15)
@given(*[st.sampled_from([1, 2, 16, 90, 720])] * 2, st.sampled_from([0, 0.02, 0.6, 1]))
def test_any_chip_is_described_stored_and_matches_no_coat(height, width, share):
    rng = np.random.default_rng(0)
    chip = rng.integers(256, size=(height, width, 3), dtype=np.uint8)
    features = describe(chip, rng.random((height, width)) < share)
    assert Features.from_bytes(features.to_bytes()).to_bytes() == features.to_bytes()
    assert compare(features, described(0, 0)).probability < 0.1
    assert 0 <= compare(features, features).probability <= 1


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("points", lambda points: points + 1000),
        ("points", lambda points: points * np.nan),
        ("levels", lambda levels: levels + 9),
        ("descriptors", lambda descriptors: descriptors[1:]),
        ("markings", lambda markings: markings.astype(np.float32)),
        ("depth", lambda depth: depth.ravel()),
        ("quality", lambda quality: np.array(np.inf)),
    ],
)
def test_a_damaged_description_is_refused(name, damage):
    arrays = safetensors.numpy.load(described(0, 0).to_bytes())
    with pytest.raises(PardusError, match="description of a coat"):
        Features.from_bytes(safetensors.numpy.save(arrays | {name: damage(arrays[name])}))


@pytest.mark.parametrize("data", [b"", b"text", safetensors.numpy.save({})])
def test_other_bytes_are_refused(data):
    with pytest.raises(PardusError, match="not a description"):
        Features.from_bytes(data)
