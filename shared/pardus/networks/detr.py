"""DETR (Carion et al. 2020): boxes round COCO's animals, people and vehicles."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from pardus.arrays import Floats, Image
from pardus.geometry import Box
from pardus.networks import hub
from pardus.networks.runtime import Network, attend, fit_cells, normalise, once, place, resize

RESNET = "model.backbone.conv_encoder.model"
STRIDE = 32
# COCO has no leopard, so the chances of related classes are summed.
CLASSES = {"person": [1], "vehicle": [2, 3, 4, 6, 8], "animal": list(range(16, 26))}


@dataclass(frozen=True)
class Proposals:
    """DETR's hundred guesses: corners (100, 4) as fractions, and class chances (100, 92)."""

    corners: Floats
    chances: Floats

    def of(self, kind: str, at_least: float) -> list[tuple[Box, float]]:
        """Return the boxes of one of `CLASSES`, surest first, without near repeats."""
        scores = self.chances[:, CLASSES[kind]].sum(axis=1)
        kept: list[tuple[Box, float]] = []
        for index in (-scores).argsort()[: (scores >= at_least).sum()]:
            left, top, right, bottom = self.corners[index].tolist()
            box = Box(left, top, right - left, bottom - top)
            if box.area > 0 and all(box.overlap(other) < 0.6 for other, _ in kept):
                kept.append((box, float(scores[index])))
        return kept


class Detr(Network):
    def prepare(self, weights: dict[str, Tensor]) -> None:
        """Fold each batch normalisation into the convolution before it."""
        for norm in [name[:-12] for name in weights if name.endswith(".running_var")]:
            conv = norm.replace(".bn", ".conv").replace("downsample.1", "downsample.0")
            scale = weights[f"{norm}.weight"] * (weights[f"{norm}.running_var"] + 1e-5).rsqrt()
            weights[f"{conv}.weight"] = weights[f"{conv}.weight"] * scale[:, None, None, None]
            weights[f"{conv}.bias"] = (
                weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
            )

    @torch.inference_mode()
    def __call__(self, image: Image, cells: int) -> Proposals:
        """Look at the image scaled to about `cells` squares of 32 pixels."""
        columns, rows = fit_cells(image.shape[1], image.shape[0], cells)
        grid = self._resnet(normalise(resize(image, columns * STRIDE, rows * STRIDE)))
        memory = self._conv(grid, "model.input_projection")[0].flatten(1).T
        places, slots = (
            _sines(rows, columns),
            self.weights["model.query_position_embeddings.weight"],
        )
        for name in (f"model.encoder.layers.{i}" for i in range(6)):
            memory = self._attend(memory, places, memory, places, f"{name}.self_attn")
            memory = self._feed(memory, name)
        x = torch.zeros_like(slots)
        for name in (f"model.decoder.layers.{i}" for i in range(6)):
            x = self._attend(x, slots, x, slots, f"{name}.self_attn")
            x = self._feed(self._attend(x, slots, memory, places, f"{name}.encoder_attn"), name)
        x = self.norm(x, "model.decoder.layernorm", 1e-5)
        chances = self.linear(x, "class_labels_classifier").float().softmax(1)
        for i in range(2):
            x = self.linear(x, f"bbox_predictor.layers.{i}").relu()
        centre, size = self.linear(x, "bbox_predictor.layers.2").float().sigmoid().chunk(2, 1)
        corners = torch.cat([centre - size / 2, centre + size / 2], 1).clamp(0, 1)
        return Proposals(corners.cpu().numpy(), chances.cpu().numpy())

    def _conv(self, x: Tensor, name: str, stride: int = 1) -> Tensor:
        weight, bias = self.layer(name)
        return F.conv2d(x, weight, bias, stride, weight.shape[-1] // 2)

    def _resnet(self, x: Tensor) -> Tensor:
        x = F.max_pool2d(self._conv(x, f"{RESNET}.conv1", 2), 3, 2, 1).relu_()
        for stage, blocks in enumerate((3, 4, 6, 3), 1):
            for block in range(blocks):
                name = f"{RESNET}.layer{stage}.{block}"
                stride = 2 if block == 0 and stage > 1 else 1
                y = self._conv(self._conv(x, f"{name}.conv1").relu_(), f"{name}.conv2", stride)
                if block == 0:
                    x = self._conv(x, f"{name}.downsample.0", stride)
                x = self._conv(y.relu_(), f"{name}.conv3").add_(x).relu_()
        return x

    def _attend(
        self, x: Tensor, at: Tensor, source: Tensor, source_at: Tensor, name: str
    ) -> Tensor:
        query = self.linear(x + at, f"{name}.q_proj")
        key = self.linear(source + source_at, f"{name}.k_proj")
        mixed = attend(query, key, self.linear(source, f"{name}.v_proj"), heads=8)
        return self.norm(x + self.linear(mixed, f"{name}.out_proj"), f"{name}_layer_norm", 1e-5)

    def _feed(self, x: Tensor, name: str) -> Tensor:
        y = self.linear(self.linear(x, f"{name}.fc1").relu_(), f"{name}.fc2")
        return self.norm(x + y, f"{name}.final_layer_norm", 1e-5)


def _sines(rows: int, columns: int) -> Tensor:
    """Return the position code of each cell, (rows * columns, 256)."""
    axes = [torch.arange(1, n + 1) * 2 * torch.pi / n for n in (rows, columns)]
    angles = torch.cartesian_prod(*axes)[..., None] / 10000 ** (torch.arange(64) / 64)
    return place(torch.stack([angles.sin(), angles.cos()], -1).flatten(1))


@once
def detr() -> Detr:
    return Detr(hub.DETR)
