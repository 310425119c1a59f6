"""Finding the figure: mean shift, the distance map, and morphology (section 4)."""

from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from pardus.arrays import Floats, Image, Mask
from pardus.networks import hub
from pardus.segmentation.base import Region, number_pieces
from pardus.segmentation.metric.meanshift import mean_shift
from pardus.segmentation.metric.model import Model, read_model
from pardus.segmentation.metric.textons import Texture, texture

WEIGHTS = Path(__file__).with_name("metric.safetensors")
SPAN = 3  # the photo's longer side, in units of the distance between figure and ground
DILATION = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))


class MetricSegmenter:
    """It finds at most one figure in a frame."""

    def __init__(self, path: Path) -> None:
        self._model = read_model(path)
        self.fingerprint = f"metric-1-{hub.digest(path)}"

    def segment(self, frame: Image) -> list[Region]:
        mask = find_figure(texture(frame, self._model.bank), self._model)
        return [Region.from_frame_mask(mask, 1.0)] if mask.any() else []


def find_figure(photo: Texture, model: Model) -> Mask:
    """Return a mask of one piece, at the size of the superpixels' grid."""
    to_figure, to_ground = distance_maps(photo, model)
    if model.published:
        chosen = (to_figure == to_figure.min())[photo.superpixels]
        return _largest_piece(chosen, np.ones(chosen.shape))
    # Mean shift parts most animals, so take each cluster that is nearly as close as the nearest.
    remoteness = to_figure / (to_figure + to_ground)
    if remoteness.min() > 0.5:  # Every cluster is more like the ground.
        return np.zeros(photo.superpixels.shape, bool)
    margin = (remoteness.min() + np.percentile(remoteness, 70)) / 2 - remoteness
    chosen = (margin >= 0)[photo.superpixels]
    return _largest_piece(chosen, chosen * (margin + 0.01)[photo.superpixels])


def _largest_piece(mask: Mask, weights: Floats) -> Mask:
    """Section 4.3."""
    pieces = number_pieces(cv2.dilate(mask.view(np.uint8), DILATION) > 0)
    return np.asarray(pieces == 1 + np.bincount(pieces.ravel(), weights.ravel())[1:].argmax())


def distance_maps(photo: Texture, model: Model) -> list[Floats]:
    """Give each superpixel its cluster's mean distance to the figure, and that to the ground."""
    histograms = photo.histograms(model.textons, pooled=not model.published)
    points, figure, ground = (
        h @ model.projection for h in (histograms, model.figure, model.ground)
    )
    unit = np.sqrt(cdist(figure, ground, "sqeuclidean").mean())
    clusters = mean_shift(np.hstack([points, SPAN * unit * photo.centroids()]))
    distances = (cdist(points, vectors).mean(axis=1) for vectors in (figure, ground))
    return [(np.bincount(clusters, d) / np.bincount(clusters))[clusters] for d in distances]


def load(model: Path | None = None) -> MetricSegmenter:
    """Load the user's model, or else the shipped one, which knows leopards in camera traps."""
    return MetricSegmenter(model or hub.head(WEIGHTS))
