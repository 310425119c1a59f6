"""Fit the metric method's shipped model to two model-labelled camera-trap frames of leopards.

    python -m training.metric_model TAUGHT

TAUGHT comes from `python -m training.teach`.
"""

import sys
from pathlib import Path

from pardus.exchange.masks import read_examples
from pardus.segmentation import metric
from pardus.segmentation.metric.segmenter import WEIGHTS


def leopards(taught: Path) -> list:
    """Return each leopard frame with its mask. The model is fitted to the first two."""
    photos = sorted((taught / "images").glob("leopards-*"))
    return [read_examples(photo, taught / "masks" / f"{photo.stem}.png")[0][0] for photo in photos]


if __name__ == "__main__":
    metric.train(leopards(Path(sys.argv[1]))[:2], WEIGHTS)
