"""Train Mask R-CNN on one fold of the model-labelled masks, and measure it on the other.

    python -m benchmarks.maskrcnn TAUGHT MODEL

TAUGHT comes from `python -m training.teach`. A MODEL that exists is only measured.
"""

import sys
import time
from pathlib import Path

import numpy as np

from pardus.segmentation import maskrcnn
from pardus.segmentation.base import frame_mask
from pardus.segmentation.confusion import confusion
from training.metric_model import empty, masked

FITTED = ("leopards", "poor", "tigers", "nyala", "zebras")  # no other camera is seen in training


def train(taught, model):
    pairs = [pair for source in FITTED for pair in masked(taught, source, [1])]
    blanks, start = empty(3), time.process_time()
    maskrcnn.train(
        pairs + blanks,
        model,
        progress=lambda done, total: print(f"{done}/{total}", end="\r", file=sys.stderr),
    )
    minutes = (time.process_time() - start) / 60
    print(f"{len(pairs)} masks and {len(blanks)} empty frames, {minutes:.1f} CPU minutes\n")


def main(taught, model):
    if not model.exists():
        train(taught, model)
    segmenter, scores = maskrcnn.load(model), {}
    for source in (*FITTED, "cameras", "cards"):
        for pixels, truth in masked(taught, source, [0] if source in FITTED else [0, 1]):
            found = frame_mask(segmenter.segment(pixels), *truth.shape[::-1])
            scores.setdefault(source, []).append(confusion(found, truth).iou)
    scores["all"] = [iou for ious in scores.values() for iou in ious]
    print("| Held back | Frames | Mean IoU |\n|---|---|---|")
    for source, ious in scores.items():
        print(f"| {source} | {len(ious)} | {np.mean(ious):.3f} |")
    alarms = [bool(segmenter.segment(pixels)) for pixels, _ in empty(3, fold=0)]
    print(f"\nAn animal in {sum(alarms)} of {len(alarms)} held-back empty frames")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
