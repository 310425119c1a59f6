"""Learning a species from one or two masked photos (sections 3 and 5)."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from pardus.arrays import Floats, Image, Ints, Mask
from pardus.errors import PardusError
from pardus.photos.decoding import resize_mask
from pardus.segmentation.metric.filters import Bank
from pardus.segmentation.metric.learning import constraints, learn
from pardus.segmentation.metric.model import Model, write_model
from pardus.segmentation.metric.textons import texture

TEXTONS = VECTORS = 20  # of each class
SAMPLE = 4000  # the responses of a class that its textons are drawn from
PURE = 0.7  # the share of a superpixel that must be of one class for it to be learnt from
FLAT = 1e-3
MAX_PHOTOS = 100


def train(
    pairs: Sequence[tuple[Image, Mask]],
    out: Path,
    *,
    bank: Bank = "lm",
    classes: int = 2,
    published: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    write_model(fit(pairs, bank=bank, classes=classes, published=published), out)
    progress(1, 1)


def fit(
    pairs: Sequence[tuple[Image, Mask]],
    *,
    bank: Bank = "lm",
    classes: int = 2,
    published: bool = False,
) -> Model:
    """With 3 `classes`, the ground above the animal's centre and that below it are two."""
    if len(pairs) > MAX_PHOTOS:
        raise PardusError(
            f"the metric method learns from up to {MAX_PHOTOS} photos, not {len(pairs)}; "
            "one or two are enough"
        )
    rng = np.random.default_rng(0)
    photos = [texture(image, bank) for image, _ in pairs]
    labels = [
        _classes(resize_mask(mask, *photo.superpixels.shape[::-1]), classes)
        for photo, (_, mask) in zip(photos, pairs, strict=True)
    ]
    shares = np.vstack([p.shares(c, classes) for p, c in zip(photos, labels, strict=True)])
    pure = (shares > PURE).T
    for name, members in zip(("animal", "ground", "ground below the animal"), pure, strict=False):
        if members.sum() < 2:
            raise PardusError(f"the masks show too little {name} to learn from")

    responses, pixels = np.vstack([p.responses for p in photos]), np.concatenate(labels)
    if responses[pixels == 0].std() < FLAT:
        raise PardusError("the animals in these masks have no texture to learn from")
    samples = (rng.permutation(np.flatnonzero(pixels == c))[:SAMPLE] for c in range(classes))
    textons = np.vstack([_centres(responses[sample], TEXTONS) for sample in samples])
    histograms = np.vstack([photo.histograms(textons, pooled=not published) for photo in photos])
    vectors = [_centres(histograms[members], VECTORS) for members in pure]
    if not published:  # A clear sky or a black night is ground, though the photos may show none.
        vectors[1] = np.vstack(
            [vectors[1], np.eye(len(textons))[(textons**2).sum(axis=1).argmin()]]
        )
    owners = np.repeat(range(classes), [len(v) for v in vectors])
    *_, metric = learn(constraints(np.vstack(vectors), owners))
    if not metric.weights.any():
        raise PardusError("the animal and the ground in these masks have the same texture")
    return Model(textons, metric.projection, vectors[0], np.vstack(vectors[1:]), bank, published)


def _classes(mask: Mask, classes: int) -> Ints:
    """Label each pixel: 0 for the figure, 1 for ground, and perhaps 2 for the lower ground."""
    rows = np.indices(mask.shape)[0]
    lower = rows > (rows[mask] if mask.any() else rows).mean()
    return np.where(mask, 0, 1 + (classes == 3) * lower).ravel()


def _centres(points: Floats, count: int) -> Floats:
    points = np.unique(points, axis=0)
    means = KMeans(min(count, len(points)), n_init=1, max_iter=30, random_state=0)
    return np.asarray(means.fit(points).cluster_centers_)
