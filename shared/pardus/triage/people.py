"""Noticing people and vehicles: a head on DINOv2's patches suspects, and DETR confirms."""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from safetensors.numpy import load_file

from pardus.arrays import Floats
from pardus.geometry import Box
from pardus.networks.detr import detr
from pardus.segmentation.default import DETECTOR_CELLS, Scan
from pardus.segmentation.windows import around, brighten, crop

WEIGHTS = Path(__file__).with_name("people.safetensors")
# Logits of one patch: enough to ask DETR, and to ask it again from close up.
SUSPECT, STRONG = 1.0, 3.0


class PeopleHead:
    def __init__(self, weights: Path) -> None:
        self._weights = load_file(weights)

    def __call__(self, scan: Scan, has_target: bool) -> Literal["person", "vehicle"] | None:
        """Say who has come by. It takes more evidence to withhold a frame of a target animal."""
        patches = scan.view.patches.float().cpu().numpy()
        heat: Floats = patches @ self._weights["weight"] + self._weights["bias"]
        if heat.max() < SUSPECT:
            return None
        rows, columns = heat.shape
        sure, sure_alone = (0.8, 4.5) if has_target else (0.5, 1.2)

        def confirmed(kind: str, score: float) -> list[Box]:
            boxes = (box for box, _ in scan.proposals().of(kind, score))
            return [box for box in boxes if heat[box.slices(columns, rows)].max() >= SUSPECT]

        if confirmed("person", sure):
            return "person"
        if heat.max() >= STRONG:
            row, column = divmod(int(heat.argmax()), columns)
            spot = Box(column / columns, row / rows, 1 / columns, 1 / rows)
            close = brighten(crop(scan.frame, around(spot, scan.frame, 0, at_least=0.45)))
            if detr()(close, DETECTOR_CELLS // 2).of("person", 0.9):
                return "person"
        vehicles = confirmed("vehicle", 0.8)
        for box in vehicles:
            heat[around(box, scan.frame, 0.1).slices(columns, rows)] = 0
        # DETR often misses a sleeve or a leg that fills the lens.
        if np.max(cv2.blur(heat, (3, 3))) >= sure_alone:
            return "person"
        return "vehicle" if vehicles else None
