"""Every segmenter against masks drawn by people, and its effect on identification.

    python -m benchmarks.segmenters MASKRCNN [NAME...]

MASKRCNN is the model from `python -m benchmarks.maskrcnn`. NAME picks rows of the table.
"""

import shutil
import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import DATA
from benchmarks.sets import RESULTS
from pardus import api
from pardus.evaluation import LABEL_COLUMNS, evaluate
from pardus.exchange.masks import read_examples
from pardus.exchange.tables import read_table
from pardus.segmentation.base import frame_mask
from pardus.segmentation.confusion import confusion
from pardus.segmentation.methods import METHODS, load_segmenter

TIGER_FLANKS, TIGER_PHOTOS = 12, 3


def people_masks():
    """Return the photos and masks of each kind of coat."""
    kinds = defaultdict(list)
    for photo in sorted((DATA / "masks" / "images").iterdir()):
        kind = photo.stem.partition("_")[0]
        pairs, _ = read_examples(photo, DATA / "masks" / "masks" / f"{photo.stem}.png")
        kinds[kind if kind in ("tiger", "zebra", "giraffe") else "spotted cat"] += pairs
    return kinds


def by(segmenter):
    return lambda image, truth: frame_mask(segmenter.segment(image), *truth.shape[::-1])


def grabcut(image, truth):
    """Shukla and Anand's peer. A person draws its box; here the true mask does."""
    x, y, width, height = cv2.boundingRect(truth[1:-1, 1:-1].astype(np.uint8))
    labels = np.zeros(truth.shape, np.uint8)
    cv2.setRNGSeed(0)
    cv2.grabCut(image, labels, (x + 1, y + 1, width, height), None, None, 3, cv2.GC_INIT_WITH_RECT)
    return labels % 2 == 1


def score(find, pairs):
    """Return precision, recall, accuracy, IoU and CPU seconds for each photo."""
    rows = []
    for image, truth in pairs:
        start = time.process_time()
        result = confusion(find(image, truth), truth)
        seconds = time.process_time() - start
        rows.append((result.precision, result.recall, result.accuracy, result.iou, seconds))
    return rows


def some_tigers(folder):
    """Copy the first photos of the first flanks that have enough."""
    flanks = defaultdict(list)
    for row in read_table(DATA / "tigers" / "labels.csv", LABEL_COLUMNS, required=LABEL_COLUMNS):
        flanks[row["identity"]].append(row["image"])
    folder.mkdir(parents=True, exist_ok=True)
    for names in [names for names in flanks.values() if len(names) >= TIGER_PHOTOS][:TIGER_FLANKS]:
        for name in names[:TIGER_PHOTOS]:
            shutil.copyfile(DATA / "tigers" / "images" / name, folder / name)
    return folder


def amis(method, model):
    work = RESULTS / "segmenters"
    sets = {"leopard": DATA / "leopards" / "images", "tiger": some_tigers(work / "tigers")}
    for species, photos in sets.items():
        out = work / f"{method}-{species}"
        api.identify(photos, out, species=species, segmenter=method, model=model)
        yield evaluate(out, DATA / f"{species}s" / "labels.csv").ami


def main(maskrcnn, *names):
    pairs = [pair for kind in people_masks().values() for pair in kind]
    print("| Method | Precision | Recall | Accuracy | IoU | CPU s | AMI, leopards | AMI, tigers |")
    print("|---" * 8 + "|")
    for name in names or (*METHODS, "grabcut"):
        model = Path(maskrcnn) if name == "maskrcnn" else None
        find = grabcut if name == "grabcut" else by(load_segmenter(name, model))
        find(*pairs[0])  # loads the networks
        cells = [
            *np.mean(score(find, pairs), axis=0),
            *(amis(name, model) if name in METHODS else ()),
        ]
        print(f"| {name} |", *(f"{cell:.3f} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
