"""The paper's exposure test, and a check that coats are matched and not places."""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks import sets
from benchmarks.common import DATA
from pardus.evaluation import evaluate
from pardus.features.describe import describe
from pardus.scoring.pair import compare

BETA = 0.7
DRAWS = 3


def exposure(name, seed):
    """Darken a third of the photos and brighten a third, and run the whole pipeline on them."""
    paths = sorted((DATA / name / "images").iterdir())
    gains = np.random.default_rng(seed).permutation(np.resize([1 - BETA, 1, 1 + BETA], len(paths)))
    with tempfile.TemporaryDirectory() as folder:
        (photos := Path(folder, "photos")).mkdir()
        for path, gain in zip(paths, gains, strict=True):
            levels = np.minimum(np.rint(np.arange(256) * gain), 255).tolist()
            Image.open(path).convert("RGB").point(levels * 3).save(photos / path.name, quality=95)
        results = sets.identified(name), sets.identified(name, photos, Path(folder, "out"))
        before, after = (evaluate(result, DATA / name / "labels.csv").ami for result in results)
    print(f"{name}, draw {seed}: AMI {before:.3f}; with exposure changed {after:.3f}")


def places(name):
    """Blank each animal and match what is left: in its mask, and as a control in its whole box."""
    labelled = sets.load(name)
    for title, whole in (("mask", False), ("whole box", True)):
        features = [
            describe(np.where(mask[..., None], np.uint8(128), chip), mask | whole)
            for chip, mask in zip(labelled.chips, labelled.masks, strict=True)
        ]
        pairs = sets.shortlisted(features)
        chances = np.array([compare(features[i], features[j]).probability for i, j in pairs])
        groups = len(set(labelled.cluster(pairs, chances)))
        print(
            f"{name} blanked, {title}: {len(features)} photos in {groups} groups; "
            f"the highest probability is {chances.max(initial=0):.4f}"
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for name in sys.argv[1:] or ("leopards", "tigers"):
        places(name)
        for seed in range(DRAWS):
            exposure(name, seed)
