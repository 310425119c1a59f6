"""Train Mask R-CNN on one fold of the model-labelled masks, and measure it on the other.

    python -m benchmarks.maskrcnn TAUGHT MODEL

TAUGHT comes from `python -m training.teach`. A MODEL that exists is only measured.
"""

import sys
import time
from pathlib import Path

import numpy as np

from pardus.exchange.masks import read_mask
from pardus.photos.decoding import Picture
from pardus.segmentation import maskrcnn
from pardus.segmentation.base import frame_mask
from pardus.segmentation.confusion import confusion
from training.frames import EMPTY, frames

FITTED = ("leopards", "poor", "tigers", "nyala", "zebras")  # no other camera is seen in training


def masked(taught, source, folds):
    for frame in frames(source):
        if frame.fold in folds and (path := taught / "masks" / f"{frame.stem}.png").exists():
            pixels = frame.pixels()
            yield pixels, read_mask(path, Picture(pixels, *pixels.shape[1::-1]))


def train(taught, model):
    pairs = [pair for source in FITTED for pair in masked(taught, source, [1])]
    empty = [f.pixels() for f in frames("cards") if f.content in EMPTY and f.fold == 1][::3]
    start = time.process_time()
    maskrcnn.train(
        pairs + [(pixels, np.zeros(pixels.shape[:2], bool)) for pixels in empty],
        model,
        progress=lambda done, total: print(f"{done}/{total}", end="\r", file=sys.stderr),
    )
    minutes = (time.process_time() - start) / 60
    print(f"{len(pairs)} masks and {len(empty)} empty frames, {minutes:.1f} CPU minutes\n")


def main(taught, model):
    if not model.exists():
        train(taught, model)
    segmenter, scores = maskrcnn.load(model), {}
    for source in (*FITTED, "cameras", "cards"):
        for pixels, truth in masked(taught, source, [0] if source in FITTED else [0, 1]):
            found = frame_mask(segmenter.segment([pixels])[0], *truth.shape[::-1])
            scores.setdefault(source, []).append(confusion(found, truth).iou)
    scores["all"] = [iou for ious in scores.values() for iou in ious]
    print("| Held back | Frames | Mean IoU |\n|---|---|---|")
    for source, ious in scores.items():
        print(f"| {source} | {len(ious)} | {np.mean(ious):.3f} |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
