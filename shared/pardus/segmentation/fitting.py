"""Fitting the mask head. DINOv2 stays frozen, so each picture passes through it once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from pardus.networks.dino import PATCH
from pardus.networks.runtime import device, precision
from pardus.segmentation.augment import Labelled, vary
from pardus.segmentation.base import Region
from pardus.segmentation.head import FINE, MaskHead, look

COLUMNS, ROWS = 22, 17
BATCH = 8


class Example(NamedTuple):
    patches: Tensor
    guide: Tensor
    labels: Tensor  # at the guide's size


def make_examples(photos: Sequence[Labelled], count: int, rng: Generator) -> list[Example]:
    """Return `count` varied pictures, about 1 MB each, taking the photos in turn."""
    examples = []
    for index in np.resize(rng.permutation(len(photos)), count).tolist():
        picture = vary(photos[index], photos, (COLUMNS * PATCH, ROWS * PATCH), rng)
        view = look(picture.pixels, COLUMNS * ROWS)
        size = COLUMNS * FINE, ROWS * FINE
        labels = cv2.resize(picture.labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
        examples.append(Example(view.patches.cpu(), view.guide.cpu(), torch.tensor(labels)))
    return examples


def fit(
    head: MaskHead, examples: Sequence[Example], steps: int, rate: float, rng: Generator
) -> Iterator[int]:
    """Fit `head` in place, yielding the number of steps done after each."""
    head.to(device(), torch.float32, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(head.parameters(), rate, weight_decay=0.1)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 30, 1 - step / steps)
        batch = [examples[index] for index in rng.integers(len(examples), size=BATCH)]
        with torch.autocast(device().type, torch.bfloat16, precision() == torch.bfloat16):
            loss = _loss(head, batch, rng)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(head.parameters(), 1)
        optimiser.step()
        yield step + 1


def _loss(head: MaskHead, batch: Sequence[Example], rng: Generator) -> Tensor:
    patches, guide, labels = (torch.stack(part).to(device()) for part in zip(*batch, strict=True))
    # Dropping whole channels keeps the head from leaning on the few species it is shown.
    embedded = head.embed(patches * F.dropout(torch.ones_like(patches[:, :1, :1]), 0.2))
    truth = (labels > 0).float()[:, None]
    logits = head.animals(embedded, guide).float()
    chance = logits.sigmoid()
    shared, either = (chance * truth).sum((1, 2, 3)), (chance + truth).sum((1, 2, 3))
    overlap = (shared + 30) / (either - shared + 30)
    loss = F.binary_cross_entropy_with_logits(logits, truth) * 2 + (1 - overlap).mean()

    boxes, targets = zip(*(_prompt(example.labels, rng) for example in batch), strict=True)
    weight = F.avg_pool2d(truth, FINE)
    target = F.avg_pool2d(torch.stack(targets).to(truth)[:, None], FINE) / weight.clamp(min=1e-3)
    owned = head.owned(embedded, torch.stack(boxes).to(truth)).float()
    errors = F.binary_cross_entropy_with_logits(owned, target, weight, reduction="sum")
    return loss + errors / (weight.sum() + 1)


def _prompt(labels: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
    """Choose an animal. Return its box, as loosely as a detector draws it, and its mask."""
    present = np.flatnonzero(np.bincount(labels.numpy().ravel())[1:]) + 1
    if not len(present):
        return torch.ones(4), labels > 0
    mask = labels == int(rng.choice(present))
    box = np.array(Region.from_frame_mask(mask.numpy(), 1).box)
    return torch.tensor(box + rng.uniform(-0.06, 0.06, 4) * np.tile(box[2:], 2)), mask
