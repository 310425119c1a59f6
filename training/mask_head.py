"""Remake the default segmenter's head from the output of `training.teach`.

python -m training.mask_head TAUGHT [--fold 0|1] [--out FILE]
"""

import numpy as np
import torch

from pardus.segmentation import default, fitting
from pardus.segmentation.head import MaskHead
from training.teach import fitting_options, taught

EXAMPLES_A_FOLD = 1400
STEPS = 3000


def main() -> None:
    options = fitting_options(__doc__, default.WEIGHTS)
    examples = []
    for fold in options.folds:
        photos = taught(options.taught, fold)
        examples += fitting.make_examples(photos, EXAMPLES_A_FOLD, np.random.default_rng(fold))
    torch.manual_seed(0)
    head = MaskHead()
    fitting.fit(head, examples, STEPS, 3e-3, np.random.default_rng(0))
    default.write_head(head, options.out)


if __name__ == "__main__":
    main()
