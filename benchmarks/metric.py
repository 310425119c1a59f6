"""The metric method from two photos, against its variants and the paper's baselines.

    python -m benchmarks.metric TAUGHT

Each of three pairs of a kind is learnt from in turn, and that kind's other photos are scored.
TAUGHT, from `python -m training.teach`, adds camera-trap leopards with model-labelled masks.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.segmenters import grabcut, people_masks, score
from pardus.photos.decoding import resize_mask
from pardus.segmentation.metric.segmenter import find_figure
from pardus.segmentation.metric.textons import texture
from pardus.segmentation.metric.training import fit
from training.metric_model import masked

VARIANTS = {
    "metric": {},
    "metric, 3 classes": {"classes": 3},
    "metric, Gabor": {"bank": "gabor"},
    "metric, published": {"published": True},
}


def find(model, textures, image, truth):
    key = id(image), model.bank
    textures[key] = textures.get(key) or texture(image, model.bank)
    return resize_mask(find_figure(textures[key], model), *truth.shape[::-1])


def scores(pairs):
    """Return each variant's mean precision, recall, accuracy and IoU."""
    rows, textures = {}, {}
    for first in (0, 2, 4):
        rest = pairs[:first] + pairs[first + 2 :]
        models = {name: fit(pairs[first : first + 2], **o) for name, o in VARIANTS.items()}
        for name in ("metric", "metric, published"):
            plain = models[name]._replace(projection=np.eye(len(models[name].textons)))
            models[name.replace("metric", "Euclidean")] = plain
        for name, model in models.items():
            rows.setdefault(name, []).extend(score(partial(find, model, textures), rest))
    rows["GrabCut from the true box"] = score(grabcut, pairs)
    return {name: np.mean(values, axis=0)[:4] for name, values in rows.items()}


def main(taught):
    kinds = people_masks() | {"trap leopard": masked(taught, "leopards")[1::3]}
    table = [scores(pairs) for pairs in kinds.values()]
    print("Precision / recall / accuracy, in per cent, and IoU\n")
    print("| Method |", *(f"{kind} ({len(pairs)}) |" for kind, pairs in kinds.items()))
    print("|---" * (len(kinds) + 1) + "|")
    for name in table[0]:
        cells = (
            "{:.0f} / {:.0f} / {:.1f}, {:.2f} |".format(*c[name] * (100, 100, 100, 1))
            for c in table
        )
        print(f"| {name} |", *cells)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
