import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pardus import synthetic
from pardus.errors import PardusError
from pardus.geometry import Box
from pardus.segmentation import default
from pardus.segmentation.base import Region, frame_mask
from pardus.segmentation.instances import is_crowded, separate
from pardus.segmentation.methods import load_segmenter
from pardus.segmentation.windows import around, to_frame, to_window

CAT = synthetic.frame(3, 5, width=640)
boxes = st.builds(Box, *[st.floats(0, 0.5)] * 2, *[st.floats(0.01, 0.5)] * 2)


def iou(regions, truth):
    mask = frame_mask(regions, *truth.shape[::-1])
    return (mask & truth).sum() / (mask | truth).sum()


def blocks(*corners):
    mask = np.zeros((100, 200), bool)
    for left, top, right, bottom in corners:
        mask[top:bottom, left:right] = True
    return mask


def inside(box):
    return np.where(frame_mask([Region(box, np.ones((1, 1), bool), 1)], 200, 100), 9.0, -9.0)


def test_default_outlines_a_cat_and_finds_nothing_in_an_empty_frame(observer):
    frames = CAT.pixels, synthetic.frame(None, 1, width=640).pixels
    cat, empty = map(observer.segmenter.segment, frames)
    assert (len(cat), empty) == (1, [])
    assert iou(cat, CAT.mask) > 0.85


def test_a_tight_crop_and_a_dim_infrared_frame_are_outlined(observer):
    tight = Region.from_frame_mask(CAT.mask, 1).box.slices(640, 480)
    dim = np.repeat(CAT.pixels.mean(2, keepdims=True) / 4, 3, 2).astype(np.uint8)
    cropped, dark = map(observer.segmenter.segment, [CAT.pixels[tight], dim])
    assert iou(cropped, CAT.mask[tight]) > 0.8
    assert iou(dark, CAT.mask) > 0.8


def test_two_cats_are_two_animals(observer):
    both = np.hstack([CAT.pixels, synthetic.frame(4, 6, side="left", width=640).pixels])
    regions = observer.segmenter.segment(both)
    assert sorted(region.box.x < 0.5 for region in regions) == [False, True]


def test_sam_outlines_the_animal_in_a_box():
    region = load_segmenter("sam").outline(CAT.pixels, Region.from_frame_mask(CAT.mask, 1).box, 1)
    assert iou([region], CAT.mask) > 0.85


def test_training_learns_the_users_masks_and_changes_the_fingerprint(observer, tmp_path):
    front = CAT.mask & (np.arange(640) > np.nonzero(CAT.mask)[1].mean())
    out, done = tmp_path / "front.safetensors", []
    default.train([(CAT.pixels, front)], out, steps=8, progress=lambda *step: done.append(step))
    tuned = load_segmenter("default", out)
    assert done[-1] == (8, 8)
    assert tuned.fingerprint != observer.segmenter.fingerprint
    scores = [iou(s.segment(CAT.pixels), front) for s in (observer.segmenter, tuned)]
    assert scores[1] > scores[0]


def test_training_refuses_masks_with_no_animal(tmp_path):
    with pytest.raises(PardusError, match="at least one mask"):
        default.train([(CAT.pixels, CAT.mask & False)], tmp_path / "head")


@pytest.mark.parametrize("method", ["default", "sam"])
def test_a_file_that_is_no_model_is_named(tmp_path, method):
    (tmp_path / "notes.txt").write_text("not a model")
    with pytest.raises(PardusError, match=r"notes\.txt is not"):
        load_segmenter(method, tmp_path / "notes.txt")


@pytest.mark.parametrize(
    ("second", "animals"),
    [((55, 30, 95, 70), 1), ((70, 40, 90, 44), 1), ((70, 30, 110, 70), 2), ((150, 40, 170, 44), 2)],
    ids=["behind a trunk", "tail tip", "a neighbour", "far off"],
)
def test_pieces_are_one_animal_only_where_they_lie_close(second, animals):
    assert separate(blocks((10, 30, 50, 70), second), [], inside).max() == animals


@pytest.mark.parametrize(("score", "animals"), [(0.95, 2), (0.7, 1)])
def test_only_a_sure_box_parts_animals_that_overlap(score, animals):
    found = [(Box(0.1, 0.3, 0.45, 0.4), 0.99), (Box(0.5, 0.3, 0.4, 0.4), score)]
    mask = blocks((20, 30, 180, 70))
    labels = separate(mask, found, inside)
    assert labels.max() == animals
    assert ((labels > 0) == mask).all()


def test_the_detector_is_needed_only_where_pixels_are_disowned():
    labels = blocks((20, 30, 180, 70)).astype(int)
    assert not is_crowded(labels, inside)
    assert is_crowded(labels, lambda box: inside(box._replace(width=0.7)))


@given(boxes, st.floats(0, 1))
def test_a_window_holds_its_box_and_coordinates_come_back(box, margin):
    window = around(box, CAT.pixels, margin)
    assert window.x >= 0 and window.x + window.width <= 1 + 1e-9
    assert window.x <= box.x + 1 / 640 and window.y <= box.y + 1 / 480
    assert to_frame(to_window(box, window), window) == pytest.approx(box)
