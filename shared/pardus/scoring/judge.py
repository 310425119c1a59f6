"""Weighing the evidence for a pair: a network of a few hundred weights, run in NumPy.

Each cell's measures become a few kinds of evidence, which are summed over the coat and weighed
with the keypoints' support. `python -m training.coat_judge` makes the weights.
"""

from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from pardus.arrays import Floats

WEIGHTS = Path(__file__).with_name("judge.safetensors")
CELLS = 20  # whose evidence counts as 1


def log_odds(cells: Floats, overall: Floats) -> float:
    """Return the log-odds of "same flank" from the cells' measures and the whole pair's."""
    evidence = np.maximum(_layer("kinds", np.maximum(_layer("cell", cells), 0)), 0)
    totals = np.log1p(evidence.sum(axis=0) / CELLS)
    return float(_layer("pair", np.concatenate([totals, overall]))[0])


@cache
def _weights() -> dict[str, Floats]:
    return safetensors.numpy.load_file(WEIGHTS)


def _layer(name: str, values: Floats) -> Floats:
    return np.asarray(values @ _weights()[f"{name}.weight"].T + _weights()[f"{name}.bias"])
