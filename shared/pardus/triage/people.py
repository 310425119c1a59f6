"""Noticing people and vehicles: a head on DINOv2's patches suspects, and DETR confirms."""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from pardus.arrays import Floats
from pardus.geometry import Box
from pardus.networks.detr import detr
from pardus.networks.dino import CHANNELS
from pardus.networks.hub import read_linear
from pardus.segmentation.default import Scan
from pardus.segmentation.windows import around, around_peak, brighten, crop

WEIGHTS = Path(__file__).with_name("people.safetensors")
SUSPECT = 0.3  # the logit of a patch at which DETR is asked
CLOSE_CELLS = 49


class PeopleHead:
    def __init__(self, weights: Path) -> None:
        self._weight, self._bias = read_linear(weights, CHANNELS)

    def heat(self, scan: Scan) -> Floats:
        """Return each patch's logit of showing a person or a vehicle."""
        return np.asarray(scan.view.patches.float().cpu().numpy() @ self._weight + self._bias)

    def __call__(self, scan: Scan, has_target: bool) -> Literal["person", "vehicle"] | None:
        """Say who has come by. It takes more evidence to withhold a frame of a target animal."""
        heat = self.heat(scan)
        if heat.max() < SUSPECT + has_target:
            return None
        rows, columns = heat.shape
        sure, sure_alone = (0.85, 4.0) if has_target else (0.5, 0.7)

        def confirmed(kind: str, score: float) -> list[Box]:
            boxes = (box for box, _ in scan.proposals().of(kind, score))
            return [box for box in boxes if heat[box.slices(columns, rows)].max() >= SUSPECT]

        if confirmed("person", sure):
            return "person"
        vehicles, animals = confirmed("vehicle", 0.8), confirmed("animal", 0.9)
        close = brighten(crop(scan.frame, around_peak(heat, scan.frame)))
        if detr()(close, CLOSE_CELLS).of("person", 0.9 if vehicles or animals else sure + 0.1):
            return "person"
        # DETR often misses a sleeve or a leg that fills the lens, or takes it for an animal.
        for box in animals:
            heat[box.slices(columns, rows)] -= 2
        for box in vehicles:
            heat[around(box, scan.frame, 0.1).slices(columns, rows)] = 0
        if np.max(cv2.blur(heat, (3, 3))) >= sure_alone:
            return "person"
        return "vehicle" if vehicles else None
