"""Make model-labelled masks with DETR and SAM 2, for the default method to learn from.

    python -m training.teach OUT

OUT gets images/, masks/ (0 or 255) and animals/ (a number for each animal). teach.json holds
a model's review of the result: masks to drop, boxes that DETR missed, and further empty frames.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np

from pardus import synthetic
from pardus.geometry import Box
from pardus.photos.decoding import encode_jpeg, encode_mask
from pardus.segmentation.augment import Labelled
from pardus.segmentation.base import label_regions
from training.frames import EMPTY, Frame, frames, sources

REVIEW = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
EVERY = {"tigers": 4, "nyala": 7, "zebras": 8}  # sets with many similar photos are thinned
NO_ANIMAL = (*EMPTY, "no jaguar", "person", "human", "vehicle", "camera set-up")


def chosen() -> list[Frame]:
    return [frame for source in sources() for frame in frames(source)[:: EVERY.get(source, 1)]]


def taught(folder: Path, fold: int | None = None) -> list[Labelled]:
    """Return the masked photos, empty frames and a few drawn cats of one fold, or of both."""
    photos = []
    for index, frame in enumerate(chosen()):
        path = folder / "animals" / f"{frame.stem}.png"
        # The cards' empty frames come in bursts of three.
        empty = frame.content in EMPTY and (frame.source != "cards" or index % 3 == 0)
        if fold in (None, frame.fold) and (empty or frame.stem in REVIEW["empty"] or path.exists()):
            pixels = frame.pixels()
            blank = np.zeros(pixels.shape[:2], np.uint8)
            labels = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) if path.exists() else blank
            photos.append(Labelled(pixels, labels))
    for seed in range(12):
        if fold in (None, seed % 2):
            drawn = synthetic.frame(1000 + seed if seed < 8 else None, 1000 + seed, width=800)
            photos.append(Labelled(drawn.pixels, drawn.mask.astype(np.uint8)))
    return photos


def main(out: Path) -> None:
    from pardus.segmentation import sam

    teacher = sam.load()
    for name in ("images", "masks", "animals"):
        (out / name).mkdir(parents=True, exist_ok=True)
    for frame in chosen():
        if frame.content in NO_ANIMAL or frame.stem in REVIEW["dropped"] + REVIEW["empty"]:
            continue
        pixels = frame.pixels()
        height, width = pixels.shape[:2]
        box = REVIEW["boxes"].get(frame.stem)
        regions = [teacher.outline(pixels, Box(*box), 1)] if box else teacher.segment(pixels)
        labels = label_regions(regions, width, height)
        if labels.any():
            (out / "images" / f"{frame.stem}.jpg").write_bytes(encode_jpeg(pixels, quality=92))
            (out / "masks" / f"{frame.stem}.png").write_bytes(encode_mask(labels > 0))
            cv2.imwrite(str(out / "animals" / f"{frame.stem}.png"), labels)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
