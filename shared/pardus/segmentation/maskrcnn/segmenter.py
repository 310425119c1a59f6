"""Finding animals with a trained Mask R-CNN."""

from pathlib import Path

import torch

from pardus.arrays import Image
from pardus.networks import hub
from pardus.networks.runtime import device
from pardus.photos.decoding import shrink
from pardus.segmentation.base import Region
from pardus.segmentation.maskrcnn.network import COCO, animal_classes, read_network
from pardus.segmentation.windows import brighten

MIN_SCORE = 0.3  # low, since scores fall on species and in places that training never showed


class MaskRcnnSegmenter:
    def __init__(self, model: Path) -> None:
        self._network = read_network(model)
        self._network.roi_heads.score_thresh = MIN_SCORE
        self._animals = animal_classes(self._network)
        self.fingerprint = f"maskrcnn-1-{model if model == COCO else hub.digest(model)}"

    @torch.inference_mode()
    def segment(self, frame: Image) -> list[Region]:
        pixels = brighten(shrink(frame, self._network.transform.max_size))
        (found,) = self._network([torch.tensor(pixels, device=device()).permute(2, 0, 1) / 255])
        taken = torch.zeros(pixels.shape[:2], dtype=torch.bool)
        regions = []
        for label, score, chances in zip(
            found["labels"], found["scores"], found["masks"], strict=True
        ):
            whole = chances[0].cpu() > 0.5
            mask = whole & ~taken
            # What lies mostly on a surer animal is that animal again, or a part of it.
            if int(label) in self._animals and mask.sum() > whole.sum() / 2:
                regions.append(Region.from_frame_mask(mask.numpy(), float(score)))
                taken |= mask
        return regions


def load(model: Path | None = None) -> MaskRcnnSegmenter:
    """Load a checkpoint, or torchvision's COCO weights where there is none."""
    return MaskRcnnSegmenter(model or COCO)
