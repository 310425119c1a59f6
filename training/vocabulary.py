"""Fit the index's words to the descriptors of generated coats: python -m training.vocabulary."""

import faiss
import numpy as np
import safetensors.numpy
from scipy.stats import ortho_group

from pardus.features.describe import distinctive
from pardus.features.network import DIMENSIONS, read_coat
from pardus.scoring import index
from training import coat_views

WORDS = 1024


def fit():
    rng = np.random.default_rng(0)
    found = []
    for family in (coat_views.stripes, coat_views.lines, coat_views.spots) * 50:
        coat = coat_views.coat(rng, family)
        for _ in range(4):
            views, _ = coat_views.two_views(rng, coat, family is coat_views.lines)
            found += [distinctive(read_coat(v[0])[0], v[1, 4::8, 4::8] > 0) for v in views]
    descriptors = np.concatenate(found)
    trust = np.linalg.norm(descriptors, axis=1)
    trusted = (descriptors / trust[:, None])[trust > np.median(trust)]
    means = faiss.Kmeans(DIMENSIONS, WORDS, niter=10, spherical=True, seed=0)
    means.train(trusted)
    turns = ortho_group.rvs(DIMENSIONS, index.BITS // DIMENSIONS, random_state=0)
    arrays = {"words": means.centroids, "planes": np.hstack(turns)}
    # Whole numbers multiply exactly, so every machine gives a descriptor the same code.
    whole = {name: (127 * values).round().astype(np.int8) for name, values in arrays.items()}
    index.VOCABULARY.write_bytes(safetensors.numpy.save(whole))


if __name__ == "__main__":
    fit()
