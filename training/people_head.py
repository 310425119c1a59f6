"""Remake the head that suspects people and vehicles, from the output of `training.teach`.

python -m training.people_head TAUGHT [--fold 0|1] [--out FILE]
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from pardus.arrays import Floats, Mask
from pardus.segmentation import augment
from pardus.segmentation.augment import Labelled
from pardus.segmentation.head import look
from pardus.triage.people import WEIGHTS
from training import people
from training.frames import OURS, frames, sources
from training.teach import fitting_options, taught

PICTURES_A_FOLD = 350
SIZE, CELLS = (322, 238), 23 * 17


def examples(
    places: Sequence[Labelled], visitors: Sequence[Labelled], rng: Generator
) -> tuple[Floats, Mask]:
    """Return patches, and whether each is of a visitor."""
    patches, truth = [], []
    for _ in range(PICTURES_A_FOLD):
        visitor = visitors[rng.integers(len(visitors))]
        pixels, labels = place = augment.vary(places[rng.integers(len(places))], places, SIZE, rng)
        mask, chance = np.zeros_like(labels, bool), rng.random()
        if chance < 0.1:
            pixels, labels = augment.reframe(visitor, SIZE, rng)
            pixels, mask = augment.relight(pixels, rng), labels > 0
        elif chance < 0.65:
            pixels, mask = people.visit(place, visitor, rng)
            pixels = augment.relight(pixels, rng)
        grid = look(pixels, CELLS).patches.float().cpu().numpy()
        cover = cv2.resize(np.float32(mask), grid.shape[1::-1], interpolation=cv2.INTER_AREA)
        # The sample pictures' own backgrounds may hold visitors that the teacher missed.
        clear = (cv2.dilate(cover, None) == 0) & (chance >= 0.1)
        for chosen, label, most in ((cover > 0.5, True, 25), (clear, False, 70)):
            patches.append(rng.permutation(grid[chosen])[:most])
            truth += [label] * len(patches[-1])
    return np.concatenate(patches), np.array(truth)


def main() -> None:
    options = fitting_options(__doc__, WEIGHTS)
    pictures = people.read(people.FITTED) + people.pedestrians()
    for source in sorted(set(sources()) - set(OURS)):
        pictures += [frame.pixels() for frame in frames(source) if frame.content == "person"]
    visitors = 3 * people.cut_out(pictures, "person") + people.cut_out(pictures, "vehicle")
    parts = [
        examples(taught(options.taught, fold), visitors, np.random.default_rng(fold))
        for fold in options.folds
    ]
    patches, truth = (np.concatenate(part) for part in zip(*parts, strict=True))
    fitted = LogisticRegression(C=0.003, max_iter=100).fit(patches, truth)
    weights = {"weight": np.float32(fitted.coef_[0]), "bias": np.float32(fitted.intercept_)}
    save_file(weights, options.out)


if __name__ == "__main__":
    main()
