"""Finding the figure: mean shift, the distance map, and morphology (section 4)."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from pardus.arrays import Floats, Image, Mask
from pardus.networks import hub
from pardus.segmentation.base import Region
from pardus.segmentation.metric.meanshift import mean_shift
from pardus.segmentation.metric.model import Model, read_model
from pardus.segmentation.metric.textons import Texture, texture

WEIGHTS = Path(__file__).with_name("metric.safetensors")
SPAN = 3  # the photo's longer side, in units of the distance between figure and ground
DILATION = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))


class MetricSegmenter:
    """Like the paper, it finds one figure in every frame, even in an empty one."""

    def __init__(self, path: Path) -> None:
        self._model = read_model(path)
        self.fingerprint = f"metric-1-{hub.digest(path)}"

    def segment(self, frames: Sequence[Image]) -> list[list[Region]]:
        masks = (find_figure(texture(frame, self._model.bank), self._model) for frame in frames)
        return [[Region.from_frame_mask(mask, 1.0)] for mask in masks]


def find_figure(photo: Texture, model: Model) -> Mask:
    """Return a mask of one piece, at the size of the superpixels' grid."""
    to_figure, to_ground = distance_maps(photo, model)
    if model.one_cluster:
        chosen = to_figure == to_figure.min()
    else:  # Mean shift parts most animals, so take each cluster that is nearly as close.
        closeness = to_figure / (to_figure + to_ground)
        chosen = closeness <= (closeness.min() + np.percentile(closeness, 70)) / 2
    dilated = cv2.dilate(chosen[photo.superpixels].view(np.uint8), DILATION)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(dilated)
    return np.asarray(pieces == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())


def distance_maps(photo: Texture, model: Model) -> list[Floats]:
    """Give each superpixel its cluster's mean distance to the figure, and that to the ground."""
    points, figure, ground = (
        histograms @ model.projection
        for histograms in (photo.histograms(model.textons), model.figure, model.ground)
    )
    unit = np.sqrt(cdist(figure, ground, "sqeuclidean").mean())
    clusters = mean_shift(np.hstack([points, SPAN * unit * photo.centroids()]))
    distances = (cdist(points, vectors).mean(axis=1) for vectors in (figure, ground))
    return [(np.bincount(clusters, d) / np.bincount(clusters))[clusters] for d in distances]


def load(model: Path | None = None) -> MetricSegmenter:
    """Load the user's model, or else the shipped one, for leopards in camera traps."""
    return MetricSegmenter(model or hub.head(WEIGHTS))
