"""Synthetic cats, cut out and described."""

from functools import cache

import numpy as np

from pardus import synthetic
from pardus.features.describe import describe


@cache
def cutout(coat, seed):
    frame = synthetic.frame(coat, seed, width=720)
    box = tuple(slice(axis.min(), axis.max() + 1) for axis in np.nonzero(frame.mask))
    return frame.pixels[box], frame.mask[box]


@cache
def described(coat, seed):
    return describe(*cutout(coat, seed))


def survey():
    """Three views of each of three coats, in that order."""
    return [described(coat, 10 * coat + view) for coat in range(3) for view in range(3)]
