"""Many training pictures from few masks: other crops, lights, neighbours and branches."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pardus.arrays import Floats, Image


class Labelled(NamedTuple):
    pixels: Image
    labels: NDArray[np.uint8]  # 0 for background, and a number for each animal


def vary(
    photo: Labelled, others: Sequence[Labelled], size: tuple[int, int], rng: Generator
) -> Labelled:
    """Return a random picture of this width and height, with things from `others` added."""
    picture = reframe(photo, size, rng)
    animals = [other for other in others if other.labels.any()]
    while animals and rng.random() < 0.38 and picture.labels.max() < 200:
        # Half of the neighbours are the animal's twin: two of a kind are hardest to part.
        twin = photo.labels.any() and rng.random() < 0.5
        picture = paste(picture, photo if twin else animals[rng.integers(len(animals))], rng)
    if rng.random() < 0.3:
        picture = _obstruct(picture, others[int(rng.integers(len(others)))], rng)
    picture = Labelled(relight(picture.pixels, rng), picture.labels)
    return _print_banner(picture, rng) if rng.random() < 0.15 else picture


def reframe(photo: Labelled, size: tuple[int, int], rng: Generator) -> Labelled:
    """Crop to most of the frame or to one animal, mirrored half of the time."""
    height, width = photo.labels.shape
    x, y, w, h = 0, 0, width, height
    zoom = rng.uniform(0.7, 1) if photo.labels.any() else rng.uniform(0.25, 1.2)
    if photo.labels.any() and rng.random() < 0.55:
        x, y, w, h = cv2.boundingRect(_one_animal(photo, rng))
        zoom = rng.uniform(0.85, 1.6)
    stretch = rng.uniform(0.85, 1.18)
    scale = min(size[0] / w, size[1] / h) / zoom
    scale = max(scale, 0.9 * size[0] / width, 0.9 * size[1] / height)
    half = np.minimum(np.array(size) / scale / 2, [width / 2, height / 2])
    centre = np.array([x + w / 2, y + h / 2]) + rng.normal(0, 0.12, 2) * (w, h)
    centre = centre.clip(half, np.array([width, height]) - half)
    return _warp(photo, centre, np.array(size) / 2, scale, stretch, size, rng, mirrored=True)


def paste(picture: Labelled, source: Labelled, rng: Generator, largest: float = 1) -> Labelled:
    """Add one of the source's animals, in front of the picture's own or behind them.

    It spans up to `largest` times the picture, and gets the next free number.
    """
    height, width = picture.labels.shape
    mask = _one_animal(source, rng)
    x, y, w, h = cv2.boundingRect(mask)
    scale = np.exp(rng.uniform(np.log(0.18), np.log(largest))) * min(width / w, height / h)
    centre, target = np.array([x + w / 2, y + h / 2]), rng.uniform(0.05, 0.95, 2) * (width, height)
    cutout = Labelled(source.pixels, mask)
    moved = _warp(cutout, centre, target, scale, rng.uniform(0.7, 1.3), (width, height), rng)
    shown = moved.labels & ((picture.labels == 0) | (rng.random() < 0.5))
    gain = ((picture.pixels.mean() + 30) / (source.pixels.mean() + 30)) ** 0.5
    return _overlay(picture, moved.pixels * gain, shown, int(picture.labels.max()) + 1)


def relight(pixels: Image, rng: Generator) -> Image:
    """Imitate infrared, a wrong exposure, a colour cast, mist, blur and sensor noise."""
    light = pixels.astype(np.float32) / 255
    if rng.random() < 0.25:
        light[:] = (light @ rng.dirichlet([3, 2, 1]).astype(np.float32))[..., None]
    else:
        light *= rng.uniform(0.85, 1.15, 3)
    light = light ** rng.uniform(0.7, 1.4) * rng.choice([0.3, 0.6, 1, 1, 1, 1, 1.3, 1.7])
    if rng.random() < 0.12:
        light += rng.uniform(0.3, 0.75) * (rng.uniform(0.3, 0.9) - light)
    if rng.random() < 0.2:
        light = np.asarray(cv2.blur(light, rng.integers(1, 6, 2).tolist()))
    light += rng.standard_normal((*light.shape[:2], 1), np.float32) * rng.uniform(0, 0.012)
    return np.asarray(light.clip(0, 1) * 255, np.uint8)


def _one_animal(photo: Labelled, rng: Generator) -> NDArray[np.uint8]:
    """Choose an animal, the larger ones more often."""
    return np.asarray(photo.labels == rng.choice(photo.labels[photo.labels > 0]), np.uint8)


def _warp(
    photo: Labelled,
    centre: Floats,
    target: Floats,
    scale: float,
    stretch: float,
    size: tuple[int, int],
    rng: Generator,
    mirrored: bool = False,
) -> Labelled:
    """With `mirrored`, the animals in the reflections beyond the photo's edge count as others."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 6), scale)[:, :2]
    linear = turn * [stretch * rng.choice([-1, 1]), 1 / stretch]
    matrix = np.column_stack([linear, target - linear @ centre])
    smooth = cv2.blur(photo.pixels, (max(round(1 / scale), 1) | 1,) * 2)
    pixels = cv2.warpAffine(smooth, matrix, size, borderMode=cv2.BORDER_REFLECT)
    labels, echoes = (
        cv2.warpAffine(photo.labels, matrix, size, flags=cv2.INTER_NEAREST, borderMode=border)
        for border in (cv2.BORDER_CONSTANT, cv2.BORDER_REFLECT)
    )
    if mirrored:
        labels[(echoes > 0) & (labels == 0)] = int(photo.labels.max()) + 1
    return Labelled(np.asarray(pixels), np.asarray(labels))


def _overlay(picture: Labelled, pixels: Floats, mask: NDArray[np.uint8], label: int) -> Labelled:
    alpha = cv2.GaussianBlur(mask.astype(np.float32), (3, 3), 0.7)[..., None]
    mixed = (picture.pixels + alpha * (pixels - picture.pixels)).clip(0, 255).astype(np.uint8)
    return Labelled(mixed, np.where(mask, np.uint8(label), picture.labels))


def _obstruct(picture: Labelled, source: Labelled, rng: Generator) -> Labelled:
    """Lay branches, grass or a trunk, cut from the source's background, across the picture."""
    height, width = picture.labels.shape
    cover = reframe(source, (width, height), rng)
    strokes = np.zeros_like(picture.labels)
    count, thickest = (rng.integers(1, 4), 26) if rng.random() < 0.6 else (12, 4)
    for _ in range(count):
        steps = rng.normal(0, 0.15, 2) + rng.normal(0, 0.05, (6, 2))
        points = (rng.random(2) + steps.cumsum(0) - steps[:3].sum(0)) * (width, height)
        cv2.polylines(strokes, [points.astype(np.int32)], False, 1, int(rng.integers(2, thickest)))
    if rng.random() < 0.3:
        foot = int(rng.uniform(0.2, 0.8) * width)
        top = foot + int(rng.normal(0, 0.1) * width), 0
        cv2.line(strokes, (foot, height), top, 1, int(rng.integers(10, 50)))
    return _overlay(picture, cover.pixels.astype(np.float32), strokes & (cover.labels == 0), 0)


def _print_banner(picture: Labelled, rng: Generator) -> Labelled:
    height, width = picture.labels.shape
    tall, paper = int(height * rng.uniform(0.035, 0.1)), int(rng.choice([0, 255]))
    strip = np.full((tall, width, 3), paper, np.uint8)
    text = "".join(rng.choice(list("0123456789 :/-  CAMF"), 60))
    cv2.putText(strip, text, (4, tall * 4 // 5), 0, tall / 36, (255 - paper,) * 3)
    rows = slice(0, tall) if rng.random() < 0.3 else slice(height - tall, height)
    pixels, labels = picture.pixels.copy(), picture.labels.copy()
    pixels[rows], labels[rows] = strip, 0
    return Labelled(pixels, labels)
