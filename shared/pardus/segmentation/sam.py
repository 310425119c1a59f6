"""The slow, precise method, and the default's teacher: DETR's boxes prompt SAM 2.1."""

from dataclasses import replace
from pathlib import Path

import torch
import torch.nn.functional as F
from transformers import Sam2Config, Sam2Model
from transformers.utils import logging

from pardus.arrays import Image
from pardus.errors import PardusError
from pardus.geometry import Box
from pardus.networks import hub
from pardus.networks.detr import detr
from pardus.networks.runtime import device, normalise, precision, resize
from pardus.segmentation.base import Region
from pardus.segmentation.windows import around, crop, share_inside, to_frame, to_window

DETECTOR_CELLS = 400
MIN_SCORE = 0.7
# SAM sees one animal at a time, so half its usual side loses little and costs a fifth.
SIDE = 512
BORDER = 24


class SamSegmenter:
    def __init__(self, folder: Path) -> None:
        logging.disable_progress_bar()
        settings = Sam2Config.get_config_dict(folder)[0]
        settings["prompt_encoder_config"]["image_size"] = SIDE
        settings["vision_config"]["backbone_feature_sizes"] = [[SIDE // n] * 2 for n in (4, 8, 16)]
        network = Sam2Model.from_pretrained(
            folder, config=Sam2Config.from_dict(settings), dtype=precision(), use_safetensors=True
        )
        self._network = network.to(device())
        self.fingerprint = f"sam-1-{hub.digest(folder / 'model.safetensors')}"

    def segment(self, frame: Image) -> list[Region]:
        boxes: list[tuple[Box, float]] = []
        for box, score in detr()(frame, DETECTOR_CELLS).of("animal", MIN_SCORE):
            # A doubtful box in or round a surer one is a part of that animal, or a whole herd.
            nested = (max(share_inside(box, b), share_inside(b, box)) > 0.9 for b, _ in boxes)
            if score > 0.95 or not any(nested):
                boxes.append((box, score))
        regions = (self.outline(frame, box, score) for box, score in boxes)
        return [region for region in regions if region is not None]

    @torch.inference_mode()
    def outline(self, frame: Image, box: Box, score: float) -> Region | None:
        """Return the object that fills the box, if SAM finds one."""
        window = around(box, frame, 0.25)
        pixels = crop(frame, window)
        # Without a border, a box that fills the picture is often taken to mean its background.
        inner = SIDE - 2 * BORDER
        padded = F.pad(normalise(resize(pixels, inner, inner)), [BORDER] * 4)
        x, y, width, height = to_window(box, window)
        prompt = torch.tensor([[[x, y, x + width, y + height]]], device=device()) * inner + BORDER
        logits = self._network(padded, input_boxes=prompt, multimask_output=False).pred_masks[0]
        kept = slice(BORDER // 4, -BORDER // 4)
        logits = F.interpolate(logits[..., kept, kept].float(), pixels.shape[:2], mode="bilinear")
        mask = logits[0, 0] > 0
        if not mask.any():
            return None
        region = Region.from_frame_mask(mask.cpu().numpy(), score)
        return replace(region, box=to_frame(region.box, window))


def load(model: Path | None = None) -> SamSegmenter:
    """`model` is the folder of another SAM 2 checkpoint in transformers' format."""
    if model is not None and not all((model / file).is_file() for file in hub.FILES):
        raise PardusError(f"{model} is not a folder with SAM 2's {' and '.join(hub.FILES)}")
    return SamSegmenter(model or hub.SAM.folder())
