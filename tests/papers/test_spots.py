from itertools import product

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.spots import otsu
from benchmarks.spotted_coats import coat
from pardus.errors import PardusError
from pardus.segmentation.base import Region
from pardus.segmentation.confusion import Confusion, confusion
from pardus.spots.contours import active_contours
from pardus.spots.extraction import EXPERIMENTS, Recipe, find_spots, list_spots
from pardus.spots.field import Costs, belief_propagation, data_costs, graph_cut
from pardus.spots.hoover import Hoover, hoover
from pardus.spots.photos import spots_in_photo
from pardus.spots.preprocessing import correct_saturation, equalise_lightness

seeds = st.integers(0, 10_000)


def energy(spots, costs, potts):
    borders = sum(np.count_nonzero(np.diff(spots, axis=axis)) for axis in (0, 1))
    return np.where(spots, costs.spot, costs.ground).sum() + potts * borders


def least_energy(costs, potts):
    labellings = product((False, True), repeat=costs.spot.size)
    return min(energy(np.reshape(x, costs.spot.shape), costs, potts) for x in labellings)


def row(text):
    return np.array([[mark == "#" for mark in text]])


def dots(spot, ground):
    """A photo of four discs, and their mask."""
    truth = np.zeros((96, 96), np.uint8)
    for centre in product((24, 72), repeat=2):
        cv2.circle(truth, centre, 12, 1, -1)
    return np.where(truth[..., None], np.uint8(spot), np.uint8(ground)), truth > 0


class Finds:
    """A segmenter that always finds these masks."""

    def __init__(self, *masks):
        self.regions = [Region.from_frame_mask(mask, 1) for mask in masks]

    def segment(self, frame):
        return self.regions


@given(seeds, st.integers(1, 3), st.integers(1, 3), st.floats(0, 150))
def test_the_graph_cut_equals_brute_force(seed, height, width, potts):
    costs = Costs(*np.random.default_rng(seed).uniform(-5, 255, (2, height, width)))
    found = graph_cut(costs, potts)
    assert energy(found, costs, potts) == pytest.approx(least_energy(costs, potts))


@given(seeds, st.sampled_from([(1, 7), (7, 1)]), st.floats(0, 150))
def test_belief_propagation_is_exact_where_there_is_no_loop(seed, shape, potts):
    costs = Costs(*np.random.default_rng(seed).uniform(0, 255, (2, *shape)))
    found = belief_propagation(costs, potts)
    assert energy(found, costs, potts) == pytest.approx(least_energy(costs, potts))


def test_belief_propagation_comes_close_on_a_grid():
    costs = Costs(*np.random.default_rng(0).uniform(0, 255, (2, 30, 30)))
    cut, loopy = (energy(f(costs, 30), costs, 30) for f in (graph_cut, belief_propagation))
    assert cut <= loopy <= 1.01 * cut


def test_the_energy_functions_are_those_of_table_1():
    pixels = np.uint8([[(200, 200, 200), (100, 100, 100), (150, 150, 238)]])  # grey 160, and blue
    assert [data_costs(pixels, function).ground.tolist() for function in (1, 2, 3)] == [
        [[200, 100, 160]],
        [[200, 0, 160]],
        [[200, 100, 0]],
    ]
    assert data_costs(pixels, 2).spot.tolist() == [[50, 150, 90]]


def test_the_experiments_are_those_of_table_2():
    assert len(set(EXPERIMENTS.values())) == 12
    assert EXPERIMENTS[6] == Recipe(preprocessing=False, contours=True, function=3)
    assert EXPERIMENTS[8] == Recipe(preprocessing=True, contours=False, function=2)


@pytest.mark.parametrize("inference", ["cut", "lbp"])
@pytest.mark.parametrize("experiment", [None, *EXPERIMENTS])
def test_every_recipe_finds_plain_spots_light_or_dark(experiment, inference):
    for colours in [((230, 220, 170), (40, 40, 50)), ((45, 35, 28), (225, 200, 150))]:
        image, truth = dots(*colours)
        found = find_spots(image, experiment=experiment, inference=inference)
        assert confusion(found, truth).iou > 0.85


def test_saturation_correction_keeps_intensity_and_hue():
    assert correct_saturation(np.uint8([[(120, 100, 80), (70, 70, 70)]])).tolist() == [
        [[130, 100, 70], [70, 70, 70]]
    ]


def test_clahe_raises_the_contrast_of_lightness_and_keeps_colour():
    image = (np.random.default_rng(0).normal(0, 4, (256, 256, 1)) + np.r_[90, 70, 50]).astype("u1")
    before, after = (cv2.cvtColor(x, cv2.COLOR_RGB2LAB) for x in (image, equalise_lightness(image)))
    assert after[..., 0].std() > 2 * before[..., 0].std()
    assert np.abs(after[..., 1:].astype(int) - before[..., 1:]).max() <= 2


def test_contours_grow_from_their_seeds_alone_and_drop_false_ones():
    image, truth = dots((200,) * 3, (40,) * 3)
    marks = np.zeros_like(truth)
    marks[19:29, 19:29] = marks[45:51, 45:51] = True
    grey = image[..., 0].astype(np.float32)
    found = active_contours(grey, marks, np.ones_like(truth), bias=-0.4, steps=30)
    truth[48:], truth[:, 48:] = False, False
    assert confusion(found, truth).iou > 0.9


def test_the_default_beats_otsu_under_uneven_light():
    coats = [coat(seed, 320, 240) for seed in range(6)]
    gains = [confusion(find_spots(i), t).iou - confusion(otsu(i, t), t).iou for i, t in coats]
    assert np.mean(gains) >= 0.15


@pytest.mark.parametrize("inverted", [False, True])
def test_the_lizard_beats_the_paper_and_otsu(material, inverted):
    image = np.array(PIL.Image.open(material / "data/spots/lizard.png").convert("RGB"))
    truth = np.array(PIL.Image.open(material / "data/spots/lizard-mask.png").convert("L")) > 127
    score = confusion(spots_in_photo(255 - image if inverted else image, Finds()).mask, truth)
    assert score.accuracy > 0.941 and score.iou > 0.69


def test_spots_are_listed_with_centre_and_area():
    mask = np.zeros((9, 9), bool)
    mask[5:8, 0:2] = mask[1, 6] = True
    assert list_spots(mask) == [(6, 1, 1), (0.5, 6, 6)]


def test_spots_lie_on_the_animal_and_an_empty_frame_has_none(cats):
    image, animal = cats[0]
    found = spots_in_photo(image, Finds(animal))
    assert len(found.spots) > 50 and not (found.mask & ~animal).any() and not found.whole_picture
    assert image[found.mask].mean() < 0.7 * image[animal].mean()
    dusk = np.broadcast_to(np.linspace(5, 200, 300).astype("u1")[:, None, None], image.shape)
    assert not spots_in_photo(dusk.copy(), Finds()).spots


def test_a_close_up_is_all_coat_whatever_the_segmenter_makes_of_it():
    image, truth = coat(1)
    found = spots_in_photo(image, Finds(np.tri(*truth.shape, dtype=bool)))
    assert found.whole_picture and confusion(found.mask, truth).iou > 0.9


@pytest.mark.parametrize("ground", [0, 255])
def test_a_ground_of_pure_black_or_white_is_not_a_cut_outs_surround(ground):
    image, truth = dots((255 - ground,) * 3, (ground,) * 3)
    assert confusion(spots_in_photo(image, Finds()).mask, truth).iou > 0.9


def test_a_close_up_may_hold_one_spot():
    image, _ = dots((40, 30, 20), (200, 160, 90))
    assert len(spots_in_photo(image[:48, :48].copy(), Finds()).spots) == 1


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("shape", [(16, 16), (16, 900)])
def test_a_blank_picture_has_no_spots(level, shape):
    for segmenter in (None, Finds()):
        assert not spots_in_photo(np.full((*shape, 3), level, np.uint8), segmenter).spots


@given(seeds, st.integers(1, 12), st.integers(1, 12))
def test_any_scrap_of_a_mask_is_kept_to(seed, height, width):
    rng = np.random.default_rng(seed)
    image, inside = rng.integers(256, size=(16, 16, 3), dtype="u1"), np.zeros((16, 16), bool)
    inside[:height, :width] = rng.random((height, width)) < rng.random()
    assert not (find_spots(image, inside) & ~inside).any()


@pytest.mark.parametrize("option", [{"polarity": "x"}, {"inference": "x"}, {"experiment": 13}])
def test_unknown_options_are_refused(option):
    with pytest.raises(PardusError, match=next(iter(option))):
        find_spots(np.zeros((16, 16, 3), np.uint8), **option)


@pytest.mark.parametrize(
    ("truth", "found", "expected"),
    [
        ("##########..", ".##########.", Hoover(1, 0, 0, 0, 0)),
        ("##########..", "#####.####..", Hoover(0, 1, 0, 0, 0)),
        ("#####.####..", "##########..", Hoover(0, 0, 1, 0, 0)),
        ("##########..", "............", Hoover(0, 0, 0, 1, 0)),
        ("............", "###......###", Hoover(0, 0, 0, 0, 2)),
        ("##########..", "######......", Hoover(0, 0, 0, 1, 1)),  # covers 60%
        ("##########..", "#######.##..", Hoover(0, 1, 0, 0, 0)),  # 90% as two beats 70% as one
        ("###.##.##.#.", "###.#####..#", Hoover(1, 0, 1, 1, 1)),
    ],
)
def test_hoover_classes_of_worked_examples(truth, found, expected):
    assert hoover(row(found), row(truth)) == expected


@given(seeds)
def test_hoover_classes_swap_with_the_masks(seed):
    first, second = np.random.default_rng(seed).random((2, 1, 40)) < 0.75
    assert hoover(first, first) == Hoover(len(list_spots(first)), 0, 0, 0, 0)
    correct, over, under, missed, noise = hoover(first, second, 0.81)
    assert hoover(second, first, 0.81) == Hoover(correct, under, over, noise, missed)


def test_the_confusion_matrix_of_a_worked_example():
    score = confusion(row("####......"), row(".######..."))
    assert score == Confusion(true_negative=3, false_positive=1, false_negative=3, true_positive=3)
    assert (score.accuracy, score.precision, score.recall, score.iou) == (0.6, 0.75, 0.5, 3 / 7)
