"""Sample pictures of people and vehicles, cut out and put into camera-trap frames.

They come with scikit-image, matplotlib and Debian's opencv-doc package; OPENCV_DOC names its
folder. The camera-trap frames of people are too few to fit to, and are kept for measuring.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import cv2
import matplotlib
import numpy as np
import skimage
from numpy.random import Generator

from pardus.arrays import Image, Mask
from pardus.networks.detr import detr
from pardus.photos.decoding import decode
from pardus.segmentation import augment
from pardus.segmentation.augment import Labelled
from pardus.segmentation.base import label_regions

OPENCV = Path(os.environ.get("OPENCV_DOC", "/usr/share/doc/opencv-doc"))
SAMPLES, SKIMAGE = OPENCV / "examples" / "data", Path(skimage.data_dir)
FITTED = [
    *(SAMPLES / name for name in ("messi5.jpg", "basketball1.png", "basketball2.png")),
    *(SAMPLES / name for name in ("leuvenA.jpg", "licenseplate_motion.jpg")),
    *(SKIMAGE / name for name in ("astronaut.png", "camera.png", "motorcycle_left.png")),
    Path(matplotlib.get_data_path()) / "sample_data" / "grace_hopper.jpg",
]
HELD_BACK = [
    OPENCV / "opencv4" / "html" / f"{name}.jpg"
    for name in (
        *("227943776_1", "230501201_1", "Template_Matching_Original_Image", "ab"),
        *("ambush_5_left", "person_multi_det", "edsr_comic", "handDst"),
    )
]
THINGS = [
    *(SAMPLES / f"{name}.jpg" for name in ("board", "building", "home", "stuff", "blox")),
    *(SAMPLES / f"{name}.png" for name in ("box_in_scene", "sudoku")),
    *(SKIMAGE / f"{name}.png" for name in ("coffee", "text", "clock_motion")),
    SKIMAGE / "rocket.jpg",
]


def read(paths: Sequence[Path]) -> list[Image]:
    return [decode(path.read_bytes()).pixels for path in paths]


def things() -> list[Labelled]:
    """Return made things that are no visitors, to stand for signs, posts and other cameras."""
    return [Labelled(pixels, np.ones(pixels.shape[:2], np.uint8)) for pixels in read(THINGS)]


def pedestrians() -> list[Image]:
    """Return frames of OpenCV's sample video of a footpath."""
    video = cv2.VideoCapture(str(SAMPLES / "vtest.avi"))
    frames = (video.read()[1] for _ in range(790))
    return [frame[..., ::-1].copy() for index, frame in enumerate(frames) if index % 260 == 0]


def cut_out(pictures: Sequence[Image], kind: str) -> list[Labelled]:
    """Return the pictures in which the teacher finds a "person" or a "vehicle", with its masks."""
    from pardus.segmentation import sam

    teacher, found = sam.load(), []
    for pixels in pictures:
        boxes = detr()(pixels, 500).of(kind, 0.9)[:5]
        regions = [region for box in boxes if (region := teacher.outline(pixels, *box))]
        if regions:
            found.append(Labelled(pixels, label_regions(regions, *pixels.shape[1::-1])))
    return found


def visit(place: Labelled, visitor: Labelled, rng: Generator) -> tuple[Image, Mask]:
    """Put a visitor into a place: far off, or so near that only legs or a torso show."""
    clothes = visitor.pixels[..., rng.permutation(3)] if rng.random() < 0.3 else visitor.pixels
    if rng.random() < 0.3:
        blots = cv2.resize(rng.uniform(0.2, 0.9, (40, 40, 1)) * (1, 1, 0.7), clothes.shape[1::-1])
        clothes = np.asarray(clothes * blots, np.uint8)
    while True:
        picture = augment.paste(place, Labelled(clothes, visitor.labels), rng, largest=3)
        mask = picture.labels > place.labels.max()
        if 0.004 < mask.mean() < 0.8:
            return picture.pixels, mask
