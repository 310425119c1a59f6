"""Remake the default segmenter's head from the output of `training.teach`.

python -m training.mask_head TAUGHT [--fold 0|1] [--out FILE]
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from pardus.segmentation import default, fitting
from pardus.segmentation.head import MaskHead
from training.teach import taught

EXAMPLES_A_FOLD = 1400
STEPS = 3000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("taught", type=Path)
    parser.add_argument("--fold", type=int, choices=(0, 1), help="fit to this fold alone")
    parser.add_argument("--out", type=Path, default=default.WEIGHTS)
    options = parser.parse_args()
    examples = []
    for fold in (0, 1) if options.fold is None else (options.fold,):
        photos = taught(options.taught, fold)
        examples += fitting.make_examples(photos, EXAMPLES_A_FOLD, np.random.default_rng(fold))
    torch.manual_seed(0)
    head = MaskHead()
    fitting.fit(head, examples, STEPS, 3e-3, np.random.default_rng(0))
    default.write_head(head, options.out)


if __name__ == "__main__":
    main()
