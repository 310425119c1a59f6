"""Spot extraction: the paper's twelve experiments on generated coats, and the real lizard.

python -m benchmarks.spots
"""

import time
from functools import partial

import numpy as np
from skimage.filters import threshold_otsu

from benchmarks.common import DATA
from benchmarks.spotted_coats import coat
from pardus.exchange.masks import read_mask, read_picture
from pardus.segmentation.confusion import confusion
from pardus.spots.extraction import EXPERIMENTS, find_spots
from pardus.spots.hoover import Hoover, hoover
from pardus.spots.lighting import to_grey

SEEDS = range(100, 112)  # two of each palette, and none that the default was developed on
COLUMNS = ("Accuracy %", "IoU", *Hoover._fields, "CPU s / MP")


def otsu(image, truth):
    """One threshold for the picture, and the side of it that fits the truth better."""
    grey = to_grey(image).astype(np.uint8)
    light = grey > threshold_otsu(grey)
    return max(light, ~light, key=lambda mask: confusion(mask, truth).iou)


def measure(pictures, **options):
    """Return `COLUMNS`, with Hoover's classes as percentages of the number of true spots."""
    find = otsu if options.get("otsu") else lambda image, _: find_spots(image, **options)
    start = time.process_time()
    results = [(find(image, truth), truth) for image, truth in pictures]
    seconds = (time.process_time() - start) / sum(truth.size for _, truth in pictures) * 1e6
    scores = [confusion(*result) for result in results]
    count = sum(hoover(truth, truth).correct for _, truth in pictures)
    classes = np.sum([hoover(*result) for result in results], axis=0) / count
    return [
        f"{np.mean([score.accuracy for score in scores]) * 100:.1f}",
        f"{np.mean([score.iou for score in scores]):.3f}",
        *(f"{share * 100:.0f}" for share in classes),
        f"{seconds:.2f}",
    ]


def table(title, pictures):
    show = partial(print, sep=" | ", end=" |\n", flush=True)
    show(f"\n| {title}", *COLUMNS, "By LBP: accuracy %", "IoU")
    show("| ---", *["---"] * (len(COLUMNS) + 2))
    show("| Otsu", *measure(pictures, otsu=True), "", "")
    for experiment in (*EXPERIMENTS, None):
        cut, lbp = (measure(pictures, experiment=experiment, inference=i) for i in ("cut", "lbp"))
        show(f"| {experiment or 'default'}", *cut, *lbp[:2])


if __name__ == "__main__":
    table("Generated coats", [coat(seed) for seed in SEEDS])
    if (DATA / "spots").is_dir():
        lizard = read_picture(DATA / "spots" / "lizard.png")
        table("Lizard", [(lizard.pixels, read_mask(DATA / "spots" / "lizard-mask.png", lizard))])
