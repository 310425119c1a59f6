"""Everything that is read from a frame's pixels before its coat is described."""

from collections.abc import Sequence
from pathlib import Path

from pardus.arrays import Image
from pardus.geometry import Box
from pardus.networks import hub
from pardus.networks.convnext import convnext
from pardus.segmentation import default
from pardus.segmentation.base import Region
from pardus.segmentation.head import View
from pardus.segmentation.methods import load_segmenter
from pardus.segmentation.windows import around, brighten, crop
from pardus.triage import side
from pardus.triage.species import PROFILES, Species, profile
from pardus.triage.verdicts import Animal, Detection, Scene

FRAME_SIZE = 960


class Observer:
    """Finds a frame's animals and judges them. Threads may share one."""

    def __init__(self, segmenter: str = "default", model: Path | None = None) -> None:
        self._segmenter = load_segmenter(segmenter, model)
        is_default = isinstance(self._segmenter, default.DefaultSegmenter)
        self._default = self._segmenter if is_default else default.load()
        self._side = side.SideHead()
        heads = hub.digest(default.WEIGHTS, side.WEIGHTS, PROFILES)
        self.fingerprint = f"{self._segmenter.fingerprint}-triage-1-{heads}"
        convnext()

    def observe(
        self,
        frames: Sequence[Image],
        species: str,
        detections: Sequence[Sequence[Detection] | None] | None = None,
    ) -> list[Scene]:
        """Say what each frame shows. A frame's `detections`, where given, replace our own."""
        target = profile(species)
        return [
            self._search(frame, target) if given is None else self._follow(frame, given, target)
            for frame, given in zip(frames, detections or [None] * len(frames), strict=True)
        ]

    def outline(self, frame: Image, box: Box, species: str) -> Animal:
        """Outline and judge the animal in a box. There is always a mask."""
        return self._judge(frame, *self._default.outline(frame, box), profile(species))

    def _search(self, frame: Image, target: Species) -> Scene:
        scan = default.Scan(frame)
        if self._segmenter is self._default:
            found = self._default.find(scan)
        else:
            found = [(region, scan.view) for region in self._segmenter.segment([frame])[0]]
        animals = tuple(self._judge(frame, region, view, target) for region, view in found)
        if not any(animal.is_target for animal in animals) and scan.proposals().of("person", 0.8):
            return Scene("person")
        return Scene("animal" if animals else "empty", animals)

    def _follow(self, frame: Image, detections: Sequence[Detection], target: Species) -> Scene:
        contents = {detection.content for detection in detections}
        if "person" in contents:
            return Scene("person")
        if "animal" not in contents:
            return Scene("vehicle" if "vehicle" in contents else "empty")
        boxes = [detection.box for detection in detections if detection.content == "animal"]
        return Scene("animal", tuple(self.outline(frame, box, target.name) for box in boxes))

    def _judge(self, frame: Image, region: Region, view: View, target: Species) -> Animal:
        is_target = not target.classes
        if target.classes:
            chances = convnext()(brighten(crop(frame, around(region.box, frame, 0.05))))
            is_target = bool(chances[list(target.classes)].sum() > 0.08 * chances[2100:3800].sum())
        return Animal(region, is_target, *self._side(region, view))
