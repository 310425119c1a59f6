from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, optimize

from pardus.errors import PardusError
from pardus.photos.decoding import resize_mask
from pardus.segmentation import metric
from pardus.segmentation.base import frame_mask
from pardus.segmentation.confusion import confusion
from pardus.segmentation.metric.filters import filter_bank, respond
from pardus.segmentation.metric.learning import Metric, constraints, learn, objective, solve_weights
from pardus.segmentation.metric.meanshift import mean_shift
from pardus.segmentation.metric.model import read_model
from pardus.segmentation.metric.segmenter import find_figure
from pardus.segmentation.metric.textons import texture
from pardus.segmentation.metric.training import fit


def two_classes(seed, count=12, dimensions=6):
    """Only the first axis parts the classes, and the others are louder."""
    classes = np.arange(2 * count) % 2
    points = np.random.default_rng(seed).normal(0, 1, (2 * count, dimensions))
    points[:, 0] = classes + 0.05 * points[:, 0]
    return points, classes


@pytest.fixture(scope="module")
def model(cats):
    return fit(cats[:2])


def test_leung_and_malik_have_48_filters_of_which_44_ignore_brightness():
    bank = filter_bank("lm")
    assert len(np.unique(bank.round(6), axis=0)) == len(bank) == 48
    assert np.abs(bank).sum(axis=(1, 2)) == pytest.approx(1, abs=1e-5)
    assert bank.sum(axis=(1, 2)) == pytest.approx([0] * 44 + [1] * 4, abs=1e-5)


@pytest.mark.parametrize("bank", ["lm", "gabor"])
def test_responses_equal_plain_convolution(bank):
    grey = np.random.default_rng(0).random((30, 41), np.float32)
    for response, kernel in zip(respond(grey, bank)[::9], filter_bank(bank)[::9], strict=True):
        assert response == pytest.approx(ndimage.convolve(grey, kernel), abs=1e-5)


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_the_objective_falls_and_the_basis_stays_orthonormal(seed):
    pairs = constraints(*two_classes(seed))
    rounds = list(learn(pairs))
    values = [objective(metric, pairs) for metric in rounds]
    assert all(after <= before for before, after in pairwise(values))
    assert values[-1] < values[0] / 4
    assert rounds[0].projection @ rounds[0].projection.T == pytest.approx(np.eye(6))
    for basis, weights in rounds:
        assert basis.T @ basis == pytest.approx(np.eye(6))
        assert weights.min() >= 0


def test_the_metric_drops_directions_that_part_nothing():
    *_, metric = learn(constraints(*two_classes(0)))
    strengths = (metric.projection**2).sum(axis=1)
    assert strengths[0] > 20 * strengths[1:].max()


def test_admm_reaches_the_minimum_of_equation_3():
    pairs = constraints(*two_classes(1, count=4, dimensions=3))
    a, count = pairs.y[:, None] * pairs.z**2, len(pairs.y)
    slack = optimize.LinearConstraint(np.hstack([a, -np.eye(count)]), ub=pairs.y * pairs.b)
    exact = optimize.minimize(
        lambda x: x[3:].sum() + pairs.alpha * ((x[:3] - 1) ** 2).sum(),
        np.ones(3 + count),
        bounds=optimize.Bounds(0),
        constraints=slack,
    )
    weights = solve_weights(Metric(np.eye(3), np.ones(3)), pairs)
    assert objective(Metric(np.eye(3), weights), pairs) == pytest.approx(exact.fun, rel=0.02)


def test_mean_shift_parts_a_tight_and_a_loose_group():
    points = np.vstack([0.01 * np.eye(5), 20 + 3 * np.eye(5)])
    assert mean_shift(points).tolist() == [0] * 5 + [1] * 5
    assert mean_shift(np.zeros((6, 2))).tolist() == [0] * 6
    assert mean_shift(np.ones((1, 2))).tolist() == [0]


def test_each_class_has_20_textons_and_histograms_sum_to_one(cats, model):
    assert model.textons.shape == (40, 48) and model.projection.shape[1] < 40
    assert fit(cats[:1], bank="gabor", classes=3).textons.shape == (60, 40)
    assert texture(cats[2][0], "lm").histograms(model.textons, pooled=True).sum(
        axis=1
    ) == pytest.approx(1)


def test_two_photos_teach_the_species_and_beat_the_euclidean_metric(cats, model):
    photos = [(texture(image, "lm"), truth) for image, truth in cats[2:]]

    def iou(model):
        masks = ((resize_mask(find_figure(p, model), 400, 300), truth) for p, truth in photos)
        return np.mean([confusion(*pair).iou for pair in masks])

    assert iou(model) > max(0.65, iou(model._replace(projection=np.eye(40))))


def test_the_published_form_keeps_one_piece_of_the_animal(cats):
    image, truth = cats[2]
    found = find_figure(texture(image, "lm"), fit(cats[:2], published=True))
    assert ndimage.label(found, np.ones((3, 3)))[1] == 1
    assert confusion(resize_mask(found, 400, 300), truth).precision > 0.6


def test_training_is_repeatable_and_its_file_keeps_the_choices(cats, tmp_path):
    for name in "ab":
        metric.train(cats[:1], tmp_path / name, bank="gabor", published=True)
    assert metric.load(tmp_path / "a").fingerprint == metric.load(tmp_path / "b").fingerprint
    assert read_model(tmp_path / "a")[-2:] == ("gabor", True)


def test_the_shipped_model_finds_a_spotted_cat(cats):
    image, truth = cats[0]
    regions = metric.load().segment(image)
    assert confusion(frame_mask(regions, 400, 300), truth).iou > 0.5


@pytest.mark.parametrize("shape", [(16, 16), (16, 3000), (3000, 16)])
def test_a_blank_frame_of_any_shape_has_no_figure(shape):
    assert metric.load().segment(np.zeros((*shape, 3), np.uint8)) == []


@pytest.mark.parametrize(("fill", "missing"), [(False, "animal"), (True, "ground")])
def test_masks_that_lack_a_class_are_refused(cats, fill, missing):
    with pytest.raises(PardusError, match=f"too little {missing}"):
        fit([(cats[0][0], np.full((300, 400), fill))])


def test_a_photo_with_no_texture_is_refused(cats):
    with pytest.raises(PardusError, match="no texture"):
        fit([(np.zeros((300, 400, 3), np.uint8), cats[0][1])])
