"""Fit the index's words to the descriptors of generated coats: python -m training.vocabulary."""

import cv2
import faiss
import numpy as np
import safetensors.numpy

from pardus.features.describe import describe
from pardus.features.network import DIMENSIONS
from pardus.scoring.index import VOCABULARY
from training import coat_views

WORDS = 4096
FAMILIES = (coat_views.stripes, coat_views.lines, coat_views.spots, coat_views.spots)


def descriptors(rng, family):
    zoom = rng.uniform(0.6, 1.2)
    coat = np.tile(coat_views.coat(rng, family), (2, 2))
    coat = cv2.resize(coat, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)[:230, :330]
    light = 120 * np.exp(coat * rng.uniform(0.5, 1.5)) + rng.normal(0, 3, coat.shape)
    grey = cv2.GaussianBlur(light.clip(0, 255).astype(np.uint8), (0, 0), rng.uniform(0.4, 1.2))
    return describe(np.dstack([grey] * 3), np.ones(grey.shape, bool)).descriptors


def fit():
    rng = np.random.default_rng(1)
    found = np.vstack([descriptors(rng, family) for family in FAMILIES * 100])
    means = faiss.Kmeans(DIMENSIONS, WORDS, niter=6, seed=0)
    means.train(found.astype(np.float32))
    # Whole numbers multiply exactly, so every machine files a descriptor under the same word.
    words = np.rint(means.centroids).astype(np.int8)
    VOCABULARY.write_bytes(safetensors.numpy.save({"words": words}))


if __name__ == "__main__":
    fit()
