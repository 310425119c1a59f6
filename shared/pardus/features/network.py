"""The small convolutional network that reads a coat, run in NumPy.

It gives a descriptor for each 8-pixel cell, and a half-size picture of the markings alone,
without shading or fur. `python -m training.coat_network` makes its weights.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
from numpy.lib.stride_tricks import sliding_window_view

from pardus.arrays import Floats

WEIGHTS = Path(__file__).with_name("coat.safetensors")
CELL = 8
DIMENSIONS = 64
# Name: kernel size, stride, channels in, channels out.
LAYERS = {
    "half": (6, 2, 1, 16),
    "quarter": (4, 2, 16, 32),
    "detail": (3, 1, 32, 32),
    "eighth": (4, 2, 32, 64),
    "context1": (3, 1, 64, 64),
    "context2": (3, 1, 64, 64),
    "context3": (3, 1, 64, 64),
    "context4": (3, 1, 64, 64),
    "descriptor": (3, 1, 64, DIMENSIONS + 1),
    "lateral": (1, 1, 64, 32),
    "markings": (3, 1, 32, 4),
}
CONTEXT = [name for name in LAYERS if name.startswith("context")]


def smooth(values: Floats, width: int) -> Floats:
    """Average under a tent that reaches `width` pixels each way; `width` is odd."""
    for _ in range(2):
        values = np.asarray(cv2.blur(values, (width, width), borderType=cv2.BORDER_CONSTANT))
    return values


def even_out(grey: Floats, mask: Floats) -> Floats:
    """Remove exposure and broad shading. Pixels outside the mask have no effect, and become 0."""
    area = mask.sum() + 1e-6
    light = np.log(grey + 0.15 * (grey * mask).sum() / area + 1) * mask
    detail = (light - smooth(light, 17) / (smooth(mask, 17) + 1e-6)) * mask
    power = detail * detail
    local = smooth(power, 31) / (smooth(mask, 31) + 1e-6)
    return np.asarray(np.clip(detail / np.sqrt(local + 0.2 * power.sum() / area + 1e-5), -4, 4))


def read_coat(evened: Floats) -> tuple[Floats, Floats]:
    """Return descriptors (h/8, w/8, 64) and markings (h/2, w/2), for sides divisible by 8.

    A descriptor's length, at most 1, is the network's trust in it.
    """
    x = np.maximum(_convolve("half", evened[..., None]), 0)
    x = np.maximum(_convolve("quarter", x), 0)
    detail = x + np.maximum(_convolve("detail", x), 0)
    x = np.maximum(_convolve("eighth", detail), 0)
    for name in CONTEXT:
        x = x + np.maximum(_convolve(name, x), 0)
    raw = _convolve("descriptor", x)
    direction, trust = raw[..., 1:], (1 + np.tanh(raw[..., :1] / 2)) / 2
    descriptors = direction * trust / (np.linalg.norm(direction, axis=2, keepdims=True) + 1e-9)
    lateral = _convolve("lateral", x).repeat(2, axis=0).repeat(2, axis=1)
    blocks = _convolve("markings", np.maximum(detail + lateral, 0))
    height, width = blocks.shape[:2]
    markings = blocks.reshape(height, width, 2, 2).swapaxes(1, 2).reshape(2 * height, 2 * width)
    return descriptors, markings


@cache
def _weights() -> dict[str, Floats]:
    return {k: v.astype(np.float32) for k, v in safetensors.numpy.load_file(WEIGHTS).items()}


def _convolve(name: str, x: Floats) -> Floats:
    size, stride, _, channels = LAYERS[name]
    margin = (size - stride) // 2
    padded = np.pad(x, ((margin, margin), (margin, margin), (0, 0)))
    windows = sliding_window_view(padded, (size, size, x.shape[2]))[::stride, ::stride]
    height, width = windows.shape[:2]
    out = windows.reshape(height * width, -1) @ _weights()[name] + _weights()[f"{name}.bias"]
    return np.asarray(out.reshape(height, width, channels))
