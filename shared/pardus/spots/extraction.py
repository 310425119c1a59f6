"""From a photo to its spots: the default recipe, and the paper's twelve."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from pardus.arrays import Image, Mask
from pardus.errors import PardusError
from pardus.photos.decoding import resize_mask
from pardus.spots import field
from pardus.spots.contours import active_contours
from pardus.spots.lighting import even_out, spots_are_light, to_grey
from pardus.spots.preprocessing import preprocess

POLARITIES = ("auto", "light", "dark")
INFERENCES = {"cut": field.graph_cut, "lbp": field.belief_propagation}
PAPER_POTTS, PAPER_BIAS, PAPER_STEPS = 50, -0.4, 30
FIELD_RADIUS = 6  # The default solves the field at a scale where spots have at most this radius,
POTTS_PER_RADIUS = 20  # and drops marks less than about a sixth of a radius wide.
MAX_FIELD_PIXELS = 8_000_000  # A graph cut needs 200 bytes a pixel.
CORNERS = [0, 0, -1, -1], [0, -1, 0, -1]


class Recipe(NamedTuple):
    preprocessing: bool
    contours: bool
    function: int


# Table 2.
EXPERIMENTS = {
    number: Recipe(*choices)
    for number, choices in enumerate(product((False, True), (False, True), (1, 2, 3)), 1)
}


class Spot(NamedTuple):
    x: float
    y: float
    area: int


def find_spots(
    image: Image,
    inside: Mask | None = None,
    *,
    polarity: str = "auto",
    experiment: int | None = None,
    inference: str = "cut",
) -> Mask:
    """Return the spots within `inside`, which is by default all but a cut-out's surround.

    `experiment` picks a row of the paper's Table 2 in place of the default recipe.
    """
    if experiment is not None and experiment not in EXPERIMENTS:
        raise PardusError(f"the paper's experiments are numbered 1 to 12, not {experiment}")
    if polarity not in POLARITIES:
        raise PardusError(f"unknown polarity {polarity!r}; choose from {', '.join(POLARITIES)}")
    if inference not in INFERENCES:
        raise PardusError(f"unknown inference {inference!r}; choose from {', '.join(INFERENCES)}")
    inside = without_surround(image) if inside is None else inside
    spots = np.zeros(inside.shape, bool)
    if not inside.any():
        return spots
    x, y, width, height = cv2.boundingRect(inside.astype(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    image, inside = image[window], inside[window].copy()
    light = spots_are_light(to_grey(image), inside) if polarity == "auto" else polarity == "light"
    if experiment is None:
        spots[window] = _default(image, inside, light, inference)
    else:
        recipe = EXPERIMENTS[experiment]
        spots[window] = _paper(image if light else _turn_over(image), inside, recipe, inference)
    return spots


def _default(image: Image, inside: Mask, light: bool, inference: str) -> Mask:
    """Experiment 4, on evened light and with its sizes taken from the spots themselves."""
    even, radius = even_out(to_grey(image), inside, light)
    scale = min(1, FIELD_RADIUS / radius)
    seeds = _solve(field.intensity_costs(even), POTTS_PER_RADIUS * radius, scale, inference)
    return active_contours(even, seeds, inside, bias=0, steps=3 + round(1 / scale))


def _paper(image: Image, inside: Mask, recipe: Recipe, inference: str) -> Mask:
    image = (preprocess(image) if recipe.preprocessing else image) * inside[..., None]
    spots = _solve(field.data_costs(image, recipe.function), PAPER_POTTS, 1, inference) & inside
    if recipe.contours:
        return active_contours(to_grey(image), spots, inside, bias=PAPER_BIAS, steps=PAPER_STEPS)
    return spots


def _solve(costs: field.Costs, potts: float, scale: float, inference: str) -> Mask:
    """Minimise the field on a grid that is `scale` times as fine as the picture's."""
    height, width = costs.spot.shape
    scale = min(scale, (MAX_FIELD_PIXELS / costs.spot.size) ** 0.5)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small = field.Costs._make(cv2.resize(c, size, interpolation=cv2.INTER_AREA) for c in costs)
    return resize_mask(INFERENCES[inference](small, potts * scale), width, height)


def _turn_over(image: Image) -> Image:
    """Make dark spots light, and keep each colour's hue for function 3."""
    return np.asarray((image + (255 - 2 * to_grey(image))[..., None]).clip(0, 255), np.uint8)


def without_surround(image: Image) -> Mask:
    """Leave out the pure black or white round a cut-out: large pieces of it that hold a corner."""
    inside = np.ones(image.shape[:2], bool)
    for colour in ((0, 0, 0), (255, 255, 255)):
        plain = cv2.inRange(image, colour, colour)
        if plain[CORNERS].any():
            _, pieces, stats, _ = cv2.connectedComponentsWithStats(plain)
            corners = np.asarray(pieces[CORNERS], int)
            large = stats[corners, cv2.CC_STAT_AREA] > 0.02 * pieces.size
            inside &= ~np.isin(pieces, corners[large & (corners > 0)])
    if inside.all():
        return inside
    # A cut-out is one piece. Many are spots on a ground of that very colour.
    is_cut_out = max((spot.area for spot in list_spots(inside)), default=0) > 0.8 * inside.sum()
    return inside | (not is_cut_out)


def list_spots(spots: Mask) -> list[Spot]:
    """Return each spot's centre and area in pixels, from the top down."""
    _, _, stats, centres = cv2.connectedComponentsWithStats(spots.astype(np.uint8))
    found = map(Spot, *centres[1:].T.tolist(), stats[1:, cv2.CC_STAT_AREA].tolist(), strict=True)
    return sorted(found, key=lambda spot: (spot.y, spot.x))
