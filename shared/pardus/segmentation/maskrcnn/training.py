"""Training Mask R-CNN's pyramid and heads on a frozen backbone."""

from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import masks_to_boxes

from pardus.arrays import Image, Mask
from pardus.networks.runtime import device
from pardus.segmentation.augment import Labelled, vary
from pardus.segmentation.examples import label_animals
from pardus.segmentation.maskrcnn.network import animal_classes, light_network, read_network
from pardus.segmentation.windows import brighten

STEPS = 2000
BATCH = 4
# The backbone is most of the cost, so a new picture is made only every few steps, and the
# features of the latest ones are kept.
NEW_EVERY, KEPT_BYTES = 2, 400 * 2**20
MIN_PIXELS = 64

type Example = tuple[dict[str, Tensor], dict[str, Tensor]]  # features and targets


def train(
    pairs: Sequence[tuple[Image, Mask]],
    out: Path,
    *,
    start: Path | None = None,
    steps: int = STEPS,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Fine-tune the checkpoint `start`, or else train new heads on the timm backbone.

    Each separate piece of a mask is one animal, and an empty mask marks an empty frame.
    """
    photos, rng = label_animals(pairs), np.random.default_rng(0)
    torch.manual_seed(0)
    network = (read_network(start) if start else light_network()).train()
    network.backbone.body.eval().requires_grad_(False)
    parameters = [p for p in network.parameters() if p.requires_grad]
    rate = 1e-4 if start else 2e-3
    optimiser = torch.optim.AdamW(parameters, rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 50, 1) * (1 - step / steps)
    )
    cells = network.transform.min_size[-1] // 32
    size = (cells + 1) * 32, (cells - 1) * 32
    kept: deque[Example] = deque()
    for step in range(steps):
        if step % NEW_EVERY == 0:
            picture = vary(photos[rng.integers(len(photos))], photos, size, rng)
            kept.append(_example(network, picture))
            if len(kept) * sum(x.nbytes for x in kept[0][0].values()) > KEPT_BYTES:
                kept.popleft()
        batch = [kept[i] for i in rng.integers(len(kept), size=BATCH)]
        optimiser.zero_grad()
        _loss(network, batch).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(parameters, 5.0)
        optimiser.step()
        schedule.step()
        progress(step + 1, steps)
    weights = {name: w.cpu().contiguous() for name, w in network.state_dict().items()}
    out.write_bytes(safetensors.torch.save(weights))


@torch.no_grad()
def _example(network: MaskRCNN, picture: Labelled) -> Example:
    pixels = torch.tensor(brighten(picture.pixels), device=device()).permute(2, 0, 1) / 255
    numbers = np.flatnonzero(np.bincount(picture.labels.ravel())[1:] >= MIN_PIXELS) + 1
    masks = torch.tensor(picture.labels == numbers[:, None, None], device=device()).byte()
    boxes = masks_to_boxes(masks)
    boxes[:, 2:] += 1
    labels = torch.full([len(masks)], animal_classes(network)[0], device=device())
    features = network.backbone.body(network.transform.normalize(pixels)[None])
    return features, {"boxes": boxes, "labels": labels, "masks": masks}


def _loss(network: MaskRCNN, batch: list[Example]) -> Tensor:
    maps, targets = zip(*batch, strict=True)
    features = network.backbone.fpn({key: torch.cat([m[key] for m in maps]) for key in maps[0]})
    size = targets[0]["masks"].shape[1:]
    images = ImageList(torch.empty(len(batch), 0, *size), [size] * len(batch))
    proposals, losses = network.rpn(images, features, targets)
    losses |= network.roi_heads(features, proposals, images.image_sizes, targets)[1]
    return torch.stack(list(losses.values())).sum()
