"""Weighing the evidence for a pair: a network of two small layers, run in NumPy.

Each cell's measures become a few kinds of evidence, which are summed over the coat and weighed
with the keypoints' support. `python -m training.coat_judge` makes the weights.
"""

from functools import cache, partial
from pathlib import Path

import numpy as np
import safetensors.numpy

from pardus.arrays import Floats

WEIGHTS = Path(__file__).with_name("judge.safetensors")
CELLS = 20  # whose evidence counts as 1


def log_odds(cells: Floats, overall: Floats, weights: dict[str, Floats] | None = None) -> float:
    """Return the log-odds of "same flank" from the cells' measures and the whole pair's."""
    layer = partial(_layer, weights or _shipped())
    evidence = np.maximum(layer("kinds", np.maximum(layer("cell", cells), 0)), 0)
    totals = np.log1p(evidence.sum(axis=0) / CELLS)
    return float(layer("pair", np.concatenate([totals, overall]))[0])


@cache
def _shipped() -> dict[str, Floats]:
    return safetensors.numpy.load_file(WEIGHTS)


def _layer(weights: dict[str, Floats], name: str, values: Floats) -> Floats:
    return np.asarray(values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"])
