"""The side head, from the photos that have a `side`."""

from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from pardus.arrays import Floats
from pardus.segmentation.augment import relight
from pardus.segmentation.base import Region
from pardus.segmentation.default import FRAME_CELLS, MARGIN
from pardus.segmentation.head import look
from pardus.segmentation.windows import around
from pardus.triage.side import WEIGHTS as WEIGHTS
from pardus.triage.side import trend
from training.teach import chosen

COPIES = 4


def examples(folder: Path, fold: int, effort: float) -> list[list[Floats]]:
    """Return each photo's features in several copies, signed as if it showed the right side."""
    rng, found = np.random.default_rng(fold), []
    for frame in chosen():
        path = folder / "animals" / f"{frame.stem}.png"
        if frame.fold != fold or frame.side not in ("left", "right") or not path.exists():
            continue
        labels, pixels = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), frame.pixels()
        mask = labels == np.bincount(labels.ravel())[1:].argmax() + 1
        columns = np.flatnonzero(mask.any(axis=0))
        found.append([])
        for copy in range(max(round(COPIES * effort), 2)):
            # The later copies lose up to half of the animal, as at the edge of a frame.
            lost = int(rng.uniform(0, 0.5) * len(columns)) if copy > 1 else 0
            kept = slice(columns[lost], None) if rng.random() < 0.5 else slice(columns[-1 - lost])
            kept, step = kept if lost else slice(None), (-1) ** copy
            picture = pixels[:, kept][:, ::step].copy()
            region = Region.from_frame_mask(mask[:, kept][:, ::step], 1)
            window = around(region.box, picture, MARGIN)
            view = look(relight(picture, rng) if copy else picture, FRAME_CELLS, window)
            found[-1].append(trend(region, view) * step * (1 if frame.side == "right" else -1))
    return found


def fit(found: list[list[Floats]], out: Path) -> None:
    """The logits are calibrated on photos left out of the fit."""
    half = np.concatenate(found)
    features, sides = np.concatenate([half, -half]), np.repeat([1, 0], len(half))
    photos = np.tile(np.arange(len(half)) // len(found[0]), 2)
    model = LogisticRegression(C=0.02, fit_intercept=False)
    logits = cross_val_predict(
        model, features, sides, groups=photos, cv=GroupKFold(), method="decision_function"
    )
    scale = LogisticRegression(fit_intercept=False).fit(logits[:, None], sides).coef_.item()
    weight = np.float32(model.fit(features, sides).coef_[0] * scale)
    save_file({"weight": weight, "bias": np.zeros(1, np.float32)}, out)
