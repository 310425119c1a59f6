"""The default method: a small head on DINOv2, taught by DETR and SAM 2.

One look at the whole frame finds animal pixels, and ends there for an empty frame. Where they
may be of animals that touch, DETR's boxes part them. A closer look draws each animal's edge.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from pardus.arrays import Floats, Image, Mask
from pardus.errors import PardusError
from pardus.geometry import Box
from pardus.networks import hub
from pardus.networks.detr import Proposals, detr
from pardus.networks.runtime import device, place
from pardus.photos.decoding import resize_mask, shrink
from pardus.segmentation import fitting
from pardus.segmentation.base import Region, number_pieces
from pardus.segmentation.examples import label_animals
from pardus.segmentation.head import FINE, MaskHead, View, look, look_again
from pardus.segmentation.instances import distance_to, is_crowded, separate, territories
from pardus.segmentation.windows import around, around_peak, brighten, crop, to_frame, to_window

WEIGHTS = Path(__file__).with_name("default.safetensors")
FRAME_CELLS, CLOSE_CELLS, SPOT_CELLS, DETECTOR_CELLS = 266, 320, 121, 108
FOCUS_CELLS = 190  # the most that a second look computes: those on the animal and round it
MIN_GAIN = 1.4  # in patches on the animal, for which a second look is worth taking
MARGIN = 0.15
MAX_ANIMALS = 12
MIN_SCORE = 0.75
FAINT = -4  # the logit of a spot that may be a small or dim animal


class Scan:
    """The first look at a frame, which segmentation and triage share."""

    def __init__(self, frame: Image) -> None:
        self.frame = frame
        self.view = look(frame, FRAME_CELLS)
        self._proposals: Proposals | None = None

    def proposals(self) -> Proposals:
        if self._proposals is None:
            self._proposals = detr()(brighten(self.frame), DETECTOR_CELLS)
        return self._proposals


def look_closely(frame: Image, box: Box) -> View:
    return look(frame, CLOSE_CELLS, around(box, frame, MARGIN))


class DefaultSegmenter:
    def __init__(self, weights: Path) -> None:
        self._head = read_head(weights)._apply(place)  # type: ignore[no-untyped-call]
        self.fingerprint = f"default-2-{hub.digest(weights)}"

    def segment(self, frame: Image) -> list[Region]:
        return [region for region, _ in self.find(Scan(frame))]

    def find(self, scan: Scan) -> list[tuple[Region, View]]:
        """Return each animal, largest first, with the closest view that was taken of it."""
        logits = self._animals(scan.view)
        mask = _solid(logits)
        if not mask.any():
            return self._peer(scan.frame, logits)
        owned = partial(self._owned, scan.view)
        labels = separate(mask, [], owned)
        if is_crowded(labels, owned):
            labels = separate(mask, scan.proposals().of("animal", 0.5), owned)
        nearest, areas = territories(labels), np.bincount(labels[labels > 0])[1:]
        found = []
        for number in 1 + np.argsort(-areas, kind="stable")[: min(MAX_ANIMALS, (areas > 0).sum())]:
            view, mine, own = scan.view, labels == number, np.where(nearest == number, logits, -9)
            if closer := _look_closer(scan, mine):
                view, close = closer, self._animals(closer)
                mine = _cut(mine, view.window, close) > 0.5
                own = np.where(_cut(nearest == number, view.window, close) > 0.5, close, -9)
            region = _region(own, mine, view.window)
            if region is not None and region.score >= MIN_SCORE:
                found.append((region, view))
        return found

    def _peer(self, frame: Image, logits: Floats) -> list[tuple[Region, View]]:
        """Look closely at the likeliest spot of a frame that seems empty."""
        if logits.max() < FAINT:
            return []
        view = look(frame, SPOT_CELLS, around_peak(logits, frame))
        close = self._animals(view)
        region = _region(close, _solid(close), view.window)
        return [(region, view)] if region is not None and region.score >= MIN_SCORE else []

    def outline(self, frame: Image, box: Box) -> tuple[Region, View]:
        """Outline the animal in a box. Where none is seen, the box's ellipse stands for it."""
        view = look_closely(frame, box)
        inner = to_window(around(box, frame, 0), view.window)
        logits = np.minimum(self._animals(view), self._owned(view, inner))
        mask = _cut(logits, inner, crop(shrink(frame, 1024), box)) > 0
        if mask.mean() < 0.1:
            down, across = (np.linspace(-1, 1, n + 2)[1:-1] for n in mask.shape)
            return Region(box, np.hypot(down[:, None], across) <= 1, 0.0), view
        return Region(box, mask, _score(logits[logits > 0])), view

    @torch.inference_mode()
    def _animals(self, view: View) -> Floats:
        logits = self._head.animals(self._head.embed(view.patches[None]), view.guide[None])
        return np.asarray(logits[0, 0].float().cpu())

    @torch.inference_mode()
    def _owned(self, view: View, box: Box) -> Floats:
        embedded = self._head.embed(view.patches[None])
        logits = self._head.owned(embedded, torch.tensor([box], device=device()))
        return np.asarray(cv2.resize(logits[0, 0].float().cpu().numpy(), None, fx=FINE, fy=FINE))


def _look_closer(scan: Scan, animal: Mask) -> View | None:
    """Look again at an animal, unless it fills so much of the frame that little is gained."""
    window = around(Region.from_frame_mask(animal, 1).box, scan.frame, MARGIN, at_least=0.2)
    focus = distance_to(animal) <= 1.25 * FINE
    share = float(focus[window.slices(*focus.shape[::-1])].mean())
    cells = min(round(FOCUS_CELLS / share), CLOSE_CELLS)
    if cells / window.area < MIN_GAIN * FRAME_CELLS:
        return None
    return look_again(scan.frame, cells, window, scan.view, focus)


def _solid(logits: Floats) -> Mask:
    """Return the animal pixels, without specks and patches that are doubtful throughout."""
    pieces = number_pieces(logits > 0)
    return np.asarray((np.bincount(pieces.ravel(), (logits > 0.5).ravel()) >= 16)[pieces])


def _cut(values: Floats | Mask, window: Box, like: Floats | Image) -> Floats:
    """Resample a window of a map, to fractions of a pixel, at the size of `like`."""
    (height, width), (rows, columns) = values.shape, like.shape[:2]
    across, down = window.width * width / columns, window.height * height / rows
    matrix = [
        [across, 0, window.x * width + across / 2 - 0.5],
        [0, down, window.y * height + down / 2 - 0.5],
    ]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    source, size = values.astype(np.float32), (columns, rows)
    return np.asarray(
        cv2.warpAffine(source, np.array(matrix), size, None, flags, cv2.BORDER_REPLICATE)
    )


def _region(logits: Floats, seed: Mask, window: Box) -> Region | None:
    """Return the pieces of a window's mask that touch `seed`, at three times the resolution."""
    fine: Floats = np.asarray(cv2.resize(logits, None, fx=3, fy=3))
    pieces = number_pieces(fine > 0)
    touched = pieces[resize_mask(seed, fine.shape[1], fine.shape[0])]
    mask = (np.bincount(touched, minlength=pieces.max() + 1) > 0)[pieces] & (fine > 0)
    if not mask.any():
        return None
    region = Region.from_frame_mask(mask, _score(fine[mask]))
    return replace(region, box=to_frame(region.box, window))


def _score(logits: Floats) -> float:
    return float(np.mean(1 / (1 + np.exp(-logits))))


def read_head(path: Path) -> MaskHead:
    head = MaskHead()
    try:
        head.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise PardusError(f"{path} is not a model from `pardus train --method default`") from error
    return head


def write_head(head: MaskHead, path: Path) -> None:
    save_file({name: w.half().contiguous() for name, w in head.state_dict().items()}, path)


def load(model: Path | None = None) -> DefaultSegmenter:
    return DefaultSegmenter(model or hub.head(WEIGHTS))


def train(
    pairs: Sequence[tuple[Image, Mask]],
    out: Path,
    *,
    start: Path | None = None,
    steps: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Tune the shipped head, or `start`, to a user's masks. An empty mask marks an empty frame."""
    head, photos = read_head(start or hub.head(WEIGHTS)), label_animals(pairs)
    steps, rng = steps or min(12 * len(photos), 1200), np.random.default_rng(0)
    progress(0, steps)
    examples = fitting.make_examples(photos, min(steps, 12 * len(photos), 1200), rng)
    for done in fitting.fit(head, examples, steps, 5e-4, rng):
        progress(done, steps)
    write_head(head, out)
