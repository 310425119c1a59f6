"""Remake the side head from the photos with a `side`, and the output of `training.teach`.

python -m training.side_head TAUGHT [--fold 0|1] [--out FILE]
"""

from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from pardus.arrays import Floats
from pardus.segmentation.augment import relight
from pardus.segmentation.base import Region
from pardus.segmentation.default import look_closely
from pardus.triage.side import WEIGHTS, trend
from training.teach import chosen, fitting_options

COPIES = 4


def examples(taught: Path, fold: int) -> Floats:
    """Return (photos, COPIES, features), each signed as if the animal showed its right side."""
    rng, found = np.random.default_rng(fold), []
    for frame in chosen():
        path = taught / "animals" / f"{frame.stem}.png"
        if frame.fold != fold or frame.side not in ("left", "right") or not path.exists():
            continue
        labels, pixels = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), frame.pixels()
        mask = labels == np.bincount(labels.ravel())[1:].argmax() + 1
        columns = np.flatnonzero(mask.any(axis=0))
        found.append([])
        for copy in range(COPIES):
            # The later copies lose up to half of the animal, as at the edge of a frame.
            lost = int(rng.uniform(0, 0.5) * len(columns)) if copy > 1 else 0
            kept = slice(columns[lost], None) if rng.random() < 0.5 else slice(columns[-1 - lost])
            kept, step = kept if lost else slice(None), (-1) ** copy
            picture = pixels[:, kept][:, ::step].copy()
            region = Region.from_frame_mask(mask[:, kept][:, ::step], 1)
            view = look_closely(relight(picture, rng) if copy else picture, region.box)
            found[-1].append(trend(region, view) * step * (1 if frame.side == "right" else -1))
    return np.array(found)


def fit(rightward: Floats) -> Floats:
    """Return weights whose logits are calibrated on photos left out of the fit."""
    half = rightward.reshape(-1, rightward.shape[-1])
    features, sides = np.concatenate([half, -half]), np.repeat([1, 0], len(half))
    photos = np.tile(np.arange(len(half)) // COPIES, 2)
    model = LogisticRegression(C=0.02, fit_intercept=False)
    logits = cross_val_predict(
        model, features, sides, groups=photos, cv=GroupKFold(), method="decision_function"
    )
    scale = LogisticRegression(fit_intercept=False).fit(logits[:, None], sides).coef_.item()
    return np.float32(model.fit(features, sides).coef_[0] * scale)


def main() -> None:
    options = fitting_options(__doc__, WEIGHTS)
    rightward = np.concatenate([examples(options.taught, fold) for fold in options.folds])
    save_file({"rightward": fit(rightward)}, options.out)


if __name__ == "__main__":
    main()
