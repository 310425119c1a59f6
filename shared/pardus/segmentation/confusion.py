"""Comparing a mask with the truth, pixel by pixel."""

from typing import NamedTuple

import numpy as np

from pardus.arrays import Mask


class Confusion(NamedTuple):
    true_negative: int
    false_positive: int
    false_negative: int
    true_positive: int

    @property
    def accuracy(self) -> float:
        """What the spot paper calls efficiency."""
        return (self.true_positive + self.true_negative) / sum(self)

    @property
    def precision(self) -> float:
        return self._share(self.false_positive)

    @property
    def recall(self) -> float:
        return self._share(self.false_negative)

    @property
    def iou(self) -> float:
        return self._share(self.false_positive + self.false_negative)

    def _share(self, errors: int) -> float:
        """With no true positive, it is 1 if both masks are empty and otherwise 0."""
        if not self.true_positive:
            return float(self.accuracy == 1)
        return self.true_positive / (self.true_positive + errors)


def confusion(found: Mask, truth: Mask) -> Confusion:
    cells = (~found & ~truth, found & ~truth, ~found & truth, found & truth)
    return Confusion(*(int(np.count_nonzero(cell)) for cell in cells))
