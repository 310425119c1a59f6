"""Fit the index's words to the descriptors of generated coats: python -m training.vocabulary."""

import cv2
import faiss
import numpy as np
import safetensors.numpy

from pardus.features.describe import UNIT
from pardus.features.network import DIMENSIONS, describe_patches
from pardus.scoring.index import VOCABULARY
from training import coat_views

WORDS = 1024


def fit():
    rng = np.random.default_rng(1)
    found = []
    for family in (coat_views.stripes, coat_views.lines, coat_views.spots, coat_views.spots) * 45:
        coat = coat_views.coat(rng, family)
        finer = cv2.resize(np.tile(coat, (2, 2)), None, fx=0.7, fy=0.7)  # as at a coarser level
        for picture in (coat, finer, coat[::-1, ::-1].copy(), finer[::-1, ::-1].copy()):
            pairs = coat_views.patch_pairs(rng, picture, family is coat_views.lines)
            found.append(describe_patches(np.concatenate([pairs[:, 0], pairs[:, 1]])))
    means = faiss.Kmeans(DIMENSIONS, WORDS, niter=8, seed=0)
    means.train(np.concatenate(found))
    # Whole numbers multiply exactly, so every machine files a descriptor under the same word.
    words = np.rint(UNIT * means.centroids).astype(np.int8)
    VOCABULARY.write_bytes(safetensors.numpy.save({"words": words}))


if __name__ == "__main__":
    fit()
