"""The default segmenter's head."""

from pathlib import Path

import numpy as np
import torch

from pardus.segmentation import default, fitting
from pardus.segmentation.head import MaskHead
from training.teach import taught

WEIGHTS = default.WEIGHTS
EXAMPLES_A_FOLD = 1400


def examples(folder: Path, fold: int, effort: float) -> list[fitting.Example]:
    count = round(EXAMPLES_A_FOLD * effort)
    return fitting.make_examples(taught(folder, fold), count, np.random.default_rng(fold))


def fit(found: list[fitting.Example], out: Path) -> None:
    torch.manual_seed(0)
    head = MaskHead()
    for _ in fitting.fit(head, found, len(found) + 200, 3e-3, np.random.default_rng(0)):
        pass
    default.write_head(head, out)
