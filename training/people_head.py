"""The head that suspects people and vehicles."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from pardus.arrays import Floats
from pardus.segmentation import augment
from pardus.segmentation.augment import Labelled
from pardus.segmentation.default import FRAME_CELLS
from pardus.segmentation.head import look
from pardus.triage.people import WEIGHTS as WEIGHTS
from training import people
from training.frames import OURS, frames, sources
from training.teach import taught

PICTURES_A_FOLD = 350
SIZE = 266, 196


@cache
def visitors() -> list[Labelled]:
    pictures = people.read(people.FITTED) + people.pedestrians()
    for source in sorted(set(sources()) - set(OURS)):
        pictures += [frame.pixels() for frame in frames(source) if frame.content == "person"]
    return 3 * people.cut_out(pictures, "person") + people.cut_out(pictures, "vehicle")


def examples(folder: Path, fold: int, effort: float) -> list[tuple[Floats, bool]]:
    """Return patches, and whether each is of a visitor."""
    places, things, rng = taught(folder, fold), people.things(), np.random.default_rng(fold)
    found = []
    for _ in range(round(PICTURES_A_FOLD * effort)):
        visitor = visitors()[rng.integers(len(visitors()))]
        pixels, labels = place = augment.vary(places[rng.integers(len(places))], places, SIZE, rng)
        mask, chance = np.zeros_like(labels, bool), rng.random()
        if chance < 0.1:
            pixels, labels = augment.reframe(visitor, SIZE, rng)
            pixels, mask = augment.relight(pixels, rng), labels > 0
        elif chance < 0.65:
            pixels, mask = people.visit(place, visitor, rng)
            pixels = augment.relight(pixels, rng)
        elif chance < 0.85:
            thing = things[rng.integers(len(things))]
            pixels = augment.relight(augment.paste(place, thing, rng).pixels, rng)
        grid = look(pixels, FRAME_CELLS).patches.float().cpu().numpy()
        cover = cv2.resize(np.float32(mask), grid.shape[1::-1], interpolation=cv2.INTER_AREA)
        # The sample pictures' own backgrounds may hold visitors that the teacher missed.
        clear = (cv2.dilate(cover, None) == 0) & (chance >= 0.1)
        for chosen, label, most in ((cover > 0.5, True, 25), (clear, False, 70)):
            found += [(patch, label) for patch in rng.permutation(grid[chosen])[:most].copy()]
    return found


def fit(found: list[tuple[Floats, bool]], out: Path) -> None:
    patches, truth = map(np.array, zip(*found, strict=True))
    fitted = LogisticRegression(C=0.003, max_iter=100).fit(patches, truth)
    save_file({"weight": np.float32(fitted.coef_[0]), "bias": np.float32(fitted.intercept_)}, out)
