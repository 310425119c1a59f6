"""A photo as superpixels, each with a histogram of textons (section 3.1)."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from skimage.segmentation import slic

from pardus.arrays import Floats, Image, Ints
from pardus.segmentation.metric.filters import Bank, respond

GRID = 200  # the longer side of the grid of superpixels. Filters see the photo twice as large.
SUPERPIXELS = 150
LIGHT_SIGMA, BLACK_LEVEL = 12, 10
WEBER = 0.03
POOLING = 0.04  # of the longer side


class Texture(NamedTuple):
    superpixels: Ints  # (height, width), numbered from 0
    responses: Floats  # (height * width, filters)

    def histograms(self, textons: Floats, *, pooled: bool) -> Floats:
        """Return (superpixels, textons), each row of unit L1 norm.

        One superpixel may hold less than a stripe. `pooled` mixes in those that touch it.
        """
        nearest = (self.responses @ textons.T - (textons**2).sum(axis=1) / 2).argmax(axis=1)
        shares, places = self.shares(nearest, len(textons)), self.centroids() / POOLING
        weights = softmax(-cdist(places, places, "sqeuclidean") / 2, axis=1)
        return np.asarray(weights @ shares) if pooled else shares

    def shares(self, labels: Ints, count: int) -> Floats:
        """Return the share of each superpixel's pixels that have each of `count` labels."""
        cells = self.superpixels.ravel() * count + labels.ravel()
        size = (self.superpixels.max() + 1) * count
        table = np.bincount(cells, minlength=size).reshape(-1, count)
        return np.asarray(table / table.sum(axis=1, keepdims=True))

    def centroids(self) -> Floats:
        """Return (superpixels, 2), as shares of the longer side."""
        numbers, shape = self.superpixels.ravel(), self.superpixels.shape
        sums = [np.bincount(numbers, axis.ravel()) for axis in np.indices(shape)]
        return np.asarray(np.transpose(sums / np.bincount(numbers)) / max(shape))


def texture(image: Image, bank: Bank) -> Texture:
    """Filter a photo of any size. Dividing by the local light evens out flash and shade."""
    size = np.maximum(np.round(np.array(image.shape[1::-1]) * GRID / max(image.shape)), 4)
    large = cv2.resize(image, (2 * size.astype(int)).tolist(), interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(large, cv2.COLOR_RGB2GRAY).astype(np.float32) + BLACK_LEVEL
    grey /= cv2.GaussianBlur(grey, (0, 0), LIGHT_SIGMA)
    maps = respond((grey - grey.mean()) / np.maximum(grey.std(), 0.01), bank)[:, ::2, ::2]
    responses = np.ascontiguousarray(maps.reshape(len(maps), -1).T)
    lengths = np.linalg.norm(responses, axis=1, keepdims=True) + 1e-9
    responses *= np.log1p(lengths / WEBER) / lengths  # Leung and Malik's contrast normalisation
    small = large[::2, ::2]
    superpixels = slic(small, SUPERPIXELS, compactness=20, max_num_iter=5, sigma=2, start_label=0)
    return Texture(superpixels, responses)
