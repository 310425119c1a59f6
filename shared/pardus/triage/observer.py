"""Everything that is read from a frame's pixels before its coat is described."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pardus.arrays import Image
from pardus.geometry import Box
from pardus.networks import hub
from pardus.photos.decoding import shrink
from pardus.segmentation import default
from pardus.segmentation.base import Region
from pardus.segmentation.head import View
from pardus.segmentation.methods import load_segmenter
from pardus.triage import people, side
from pardus.triage.coat import is_species
from pardus.triage.species import PROFILES, Species, profile
from pardus.triage.verdicts import Animal, Detection, Scene

FRAME_SIZE = 960
SCRAP = 0.2  # of the area of a target in the same frame
BLANK = 6  # levels of 255


class Observer:
    """Finds a frame's animals and judges them. Threads may share one.

    The default method's networks load on first use.
    """

    def __init__(self, segmenter: str = "default", model: Path | None = None) -> None:
        self.segmenter = chosen = load_segmenter(segmenter, model)
        self._default = chosen if isinstance(chosen, default.DefaultSegmenter) else default.load()
        heads = [hub.head(module.WEIGHTS) for module in (people, side, default)]
        self._people, self._side = people.PeopleHead(heads[0]), side.SideHead(heads[1])
        self.fingerprint = f"{chosen.fingerprint}-triage-3-{hub.digest(*heads, PROFILES)}"

    def observe(
        self, frame: Image, species: str, detections: Sequence[Detection] | None = None
    ) -> Scene:
        """Say what a frame shows. `detections`, where given, replace our own."""
        if detections is None:
            return self._search(frame, profile(species))
        return self._follow(frame, detections, species)

    def outline(self, frame: Image, box: Box, species: str) -> Animal:
        """Outline and judge the animal in a box. There is always a mask."""
        region, view = self._default.outline(frame, box)
        is_target = is_species(frame, region, profile(species)) != "no"
        return Animal(region, is_target, *self._side(region, view))

    def _search(self, frame: Image, target: Species) -> Scene:
        if _is_blank(frame):
            return Scene("empty")
        scan = default.Scan(frame)
        animals: list[Animal] = []
        seen: list[Region] = []  # animals that are plainly targets
        for region, view in self._find(scan):
            if not (seen and _is_scrap(region, seen[0])):
                answer = is_species(frame, region, target)
                animals.append(Animal(region, answer != "no", *self._side(region, view)))
                seen += [region] * (answer == "yes")
        # With no classes to check, a "target" may as well be a trouser leg or a wheel.
        has_target = bool(seen and target.classes)
        visitor = self._people(scan, has_target)
        if visitor == "person":
            return Scene("person")
        if visitor and not (has_target or (seen and scan.proposals().of("animal", 0.5))):
            return Scene("vehicle")
        return Scene("animal" if animals else "empty", tuple(animals))

    def _find(self, scan: default.Scan) -> list[tuple[Region, View]]:
        if self.segmenter is self._default:
            return self._default.find(scan)
        regions = sorted(self.segmenter.segment(scan.frame), key=_area, reverse=True)
        return [(region, default.look_closely(scan.frame, region.box)) for region in regions]

    def _follow(self, frame: Image, detections: Sequence[Detection], species: str) -> Scene:
        contents = {detection.content for detection in detections}
        if "person" in contents:
            return Scene("person")
        if "animal" not in contents:
            return Scene("vehicle" if "vehicle" in contents else "empty")
        boxes = [detection.box for detection in detections if detection.content == "animal"]
        return Scene("animal", tuple(self.outline(frame, box, species) for box in boxes))


def _is_blank(frame: Image) -> bool:
    """Networks imagine things in a frame of one tone, as when a flash fails. Banners aside."""
    edge = len(frame) // 8
    return bool(np.ptp(shrink(frame[edge:-edge:4, ::4], 64), axis=(0, 1)).max() < BLANK)


def _area(region: Region) -> float:
    return region.box.area * float(region.mask.mean())


def _is_scrap(region: Region, subject: Region) -> bool:
    """A neighbour's leg or tail, at the edge of a photo of another animal, is no sighting."""
    x, y, width, height = region.box
    at_edge = min(x, y, 1 - x - width, 1 - y - height) < 0.01
    return at_edge and _area(region) < SCRAP * _area(subject)
