"""The small convolutional network that describes a patch of coat, run in NumPy.

`python -m training.coat_network` makes its weights.
"""

from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.lib.stride_tricks import sliding_window_view

from pardus.arrays import Floats

WEIGHTS = Path(__file__).with_name("coat.safetensors")
DIMENSIONS = 64
# Name: kernel size, stride, channels in, channels out. No layer pads: 24 pixels become 1.
LAYERS = {
    "edges": (4, 2, 1, 24),
    "shapes": (3, 2, 24, 64),
    "groups": (3, 1, 64, 96),
    "whole": (3, 1, 96, 160),
    "descriptor": (1, 1, 160, DIMENSIONS),
}
BATCH = 64  # patches whose layers fit in the processor's cache


def describe_patches(patches: Floats) -> Floats:
    """Return a unit vector (DIMENSIONS,) for each patch; like patches have like vectors."""
    raw = np.empty((len(patches), DIMENSIONS), np.float32)
    for start in range(0, len(patches), BATCH):
        x = patches[start : start + BATCH, ..., None]
        for name in LAYERS:
            x = _convolve(name, x if name == "edges" else np.maximum(x, 0, out=x))
        raw[start : start + BATCH] = x[:, 0, 0]
    return np.asarray(raw / (np.linalg.norm(raw, axis=1, keepdims=True) + 1e-9))


@cache
def _weights() -> dict[str, Floats]:
    return {k: v.astype(np.float32) for k, v in safetensors.numpy.load_file(WEIGHTS).items()}


def _convolve(name: str, x: Floats) -> Floats:
    size, stride, inputs, outputs = LAYERS[name]
    windows = sliding_window_view(x, (1, size, size, inputs))[:, ::stride, ::stride]
    out = windows.reshape(-1, size * size * inputs) @ _weights()[name]
    out += _weights()[f"{name}.bias"]
    return np.asarray(out.reshape(*windows.shape[:3], outputs))
