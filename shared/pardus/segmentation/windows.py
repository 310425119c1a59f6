"""Looking at part of a frame, and carrying what is found there back to the frame."""

import cv2
import numpy as np

from pardus.arrays import Floats, Image
from pardus.geometry import Box

WHOLE = Box(0.0, 0.0, 1.0, 1.0)


def around(box: Box, frame: Image, margin: float, at_least: float = 0) -> Box:
    """Widen a box on each side by `margin` times its mean side, to whole pixels of the frame.

    Before it is cut to the frame, each side is `at_least` that share of the frame's shorter one.
    """
    height, width = frame.shape[:2]
    size = np.array([box.width * width, box.height * height])
    across, down = np.maximum(size + margin * size.sum(), at_least * min(width, height)).tolist()
    across, down = across / width, down / height
    wide = Box(box.x + (box.width - across) / 2, box.y + (box.height - down) / 2, across, down)
    x, y, w, h = wide.pixels(width, height)
    return Box(x / width, y / height, w / width, h / height)


def around_peak(values: Floats, frame: Image) -> Box:
    """Return a square of the frame, round the highest point of a map that covers it."""
    rows, columns = values.shape
    row, column = divmod(int(values.argmax()), columns)
    return around(Box(column / columns, row / rows, 1 / columns, 1 / rows), frame, 0, at_least=0.4)


def crop(frame: Image, window: Box) -> Image:
    return frame[window.slices(frame.shape[1], frame.shape[0])]


def brighten(pixels: Image) -> Image:
    """Lift a dark picture by up to four times, judging by the rows that hold no banner."""
    edge = len(pixels) // 8
    brightest = np.percentile(pixels[edge : len(pixels) - edge : 2, ::2], 99.5)
    gain = 220 / np.clip(brightest, 55, 220)
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=float(gain)))


def to_frame(box: Box, window: Box) -> Box:
    """Turn fractions of the window into fractions of the frame."""
    x, y, w, h = window
    return Box(x + box.x * w, y + box.y * h, box.width * w, box.height * h)


def to_window(box: Box, window: Box) -> Box:
    """Turn fractions of the frame into fractions of the window."""
    x, y, w, h = window
    return Box((box.x - x) / w, (box.y - y) / h, box.width / w, box.height / h)


def share_inside(box: Box, other: Box) -> float:
    """Return how much of `box` lies in `other`, from 0 to 1."""
    overlap = box.overlap(other)
    return overlap and overlap * (box.area + other.area) / (1 + overlap) / box.area
