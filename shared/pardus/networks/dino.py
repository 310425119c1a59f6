"""DINOv2-small (Oquab et al. 2023): a feature vector for each 14-pixel patch."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pardus.arrays import Image, Mask
from pardus.networks import hub
from pardus.networks.runtime import Network, attend, normalise, once, place

PATCH = 14
WIDTH = 384
# Early blocks know where edges are; the last knows what things are.
TAPS = (3, 7, 11)
CHANNELS = WIDTH * len(TAPS)


class Dino(Network):
    heavy = ("qkv", "dense", "fc1", "fc2")

    def prepare(self, weights: dict[str, Tensor]) -> None:
        """Join each block's three projections, and fold its scales into the layers before them."""
        places = weights["embeddings.position_embeddings"][0]
        self._places = places[1:].T.reshape(1, WIDTH, 37, 37)
        weights["first"] = weights["embeddings.cls_token"][0] + places[:1]
        for name in (f"encoder.layer.{i}" for i in range(12)):
            for part in ("weight", "bias"):
                keys = (f"{name}.attention.attention.{n}.{part}" for n in ("query", "key", "value"))
                weights[f"{name}.qkv.{part}"] = torch.cat([weights.pop(key) for key in keys])
                for index, layer in enumerate(("attention.output.dense", "mlp.fc2"), 1):
                    scale = weights[f"{name}.layer_scale{index}.lambda1"]
                    key = f"{name}.{layer}.{part}"
                    weights[key] = weights[key] * (scale[:, None] if part == "weight" else scale)

    @torch.no_grad()
    def __call__(self, image: Image, chosen: Mask) -> Tensor:
        """Return (patches, CHANNELS) for the `chosen` ones of (rows, columns) patches.

        The others are left out of the computation, and cost nothing.
        """
        embedding = self.layer("embeddings.patch_embeddings.projection")
        grid = F.conv2d(normalise(image), *embedding, PATCH)
        grid += place(F.interpolate(self._places, grid.shape[2:], mode="bicubic"))
        x = torch.cat([self.weights["first"], grid[0].permute(1, 2, 0)[torch.from_numpy(chosen)]])
        taps = []
        for index in range(12):
            name = f"encoder.layer.{index}"
            joined = self.linear(self.norm(x, f"{name}.norm1"), f"{name}.qkv")
            query, key, value = joined.chunk(3, 1)
            x += self.linear(attend(query, key, value, heads=6), f"{name}.attention.output.dense")
            hidden = F.gelu(self.linear(self.norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
            x += self.linear(hidden, f"{name}.mlp.fc2")
            if index in TAPS:
                taps.append(F.layer_norm(x[1:], [WIDTH]))
        return torch.cat(taps, 1)


@once
def dino() -> Dino:
    return Dino(hub.DINO)
