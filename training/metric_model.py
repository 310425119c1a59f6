"""Fit the metric method's shipped model to leopards in camera traps.

    python -m training.metric_model TAUGHT

TAUGHT holds the model-labelled masks from `python -m training.teach`.
"""

import sys
from pathlib import Path

import numpy as np

from pardus import synthetic
from pardus.exchange.masks import read_mask
from pardus.photos.decoding import Picture
from pardus.segmentation import metric
from pardus.segmentation.metric.segmenter import WEIGHTS
from training.frames import EMPTY, frames


def masked(taught: Path, source: str, folds=(0, 1)) -> list:
    """Return a set's photos that have a mask, each with it."""
    paths = {f: taught / "masks" / f"{f.stem}.png" for f in frames(source) if f.fold in folds}
    photos = ((frame.pixels(), path) for frame, path in paths.items() if path.exists())
    return [(p, read_mask(path, Picture(p, *p.shape[1::-1]))) for p, path in photos]


def empty(every: int, fold: int = 1) -> list:
    """Return some empty frames of a fold, each with a blank mask."""
    chosen = [f for f in frames("cards") if f.content in EMPTY and f.fold == fold][::every]
    return [(p, np.zeros(p.shape[:2], bool)) for p in (frame.pixels() for frame in chosen)]


if __name__ == "__main__":
    drawn = (synthetic.frame(seed, seed, width=800) for seed in range(2000, 2003))
    pairs = masked(Path(sys.argv[1]), "leopards", [1])[::2] + empty(12)
    metric.train(pairs + [(frame.pixels, frame.mask) for frame in drawn], WEIGHTS)
