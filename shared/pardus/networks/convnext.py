"""ConvNeXt-tiny (Liu et al. 2022) with ImageNet-21k's classes, which name most wild cats."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pardus.arrays import Floats, Image
from pardus.networks import hub
from pardus.networks.runtime import Network, fit_cells, normalise, once, resize

STRIDE = 32
ANIMALS = 4000  # the classes are in the order of their WordNet IDs, which begins with animals


class ConvNext(Network):
    heavy = ("fc1", "fc2")

    def prepare(self, weights: dict[str, Tensor]) -> None:
        for name in ("head.fc.weight", "head.fc.bias"):
            weights[name] = weights[name][:ANIMALS]

    @torch.inference_mode()
    def __call__(self, image: Image, cells: int) -> Floats:
        """Return each animal's chance, for the image scaled to about `cells` squares of 32."""
        columns, rows = fit_cells(image.shape[1], image.shape[0], cells)
        x = normalise(resize(image, columns * STRIDE, rows * STRIDE)).permute(0, 2, 3, 1)
        x = self.norm(self._conv(x, "stem.0", stride=4), "stem.1")
        for stage, blocks in enumerate((3, 3, 9, 3)):
            if stage:
                x = self.norm(x, f"stages.{stage}.downsample.0")
                x = self._conv(x, f"stages.{stage}.downsample.1", stride=2)
            for name in (f"stages.{stage}.blocks.{i}" for i in range(blocks)):
                y = self._conv(x, f"{name}.conv_dw", groups=x.shape[-1])
                y = F.gelu(self.linear(self.norm(y, f"{name}.norm"), f"{name}.mlp.fc1"))
                x = x.addcmul(self.linear(y, f"{name}.mlp.fc2"), self.weights[f"{name}.gamma"])
        logits = self.linear(self.norm(x.mean((1, 2)), "head.norm"), "head.fc")
        return logits[0].float().softmax(0).cpu().numpy()

    def _conv(self, x: Tensor, name: str, stride: int = 1, groups: int = 1) -> Tensor:
        """Convolve (1, height, width, channels)."""
        weight, bias = self.layer(name)
        padding = weight.shape[-1] // 2 if stride == 1 else 0
        y = F.conv2d(x.permute(0, 3, 1, 2), weight, bias, stride, padding, groups=groups)
        return y.permute(0, 2, 3, 1)


@once
def convnext() -> ConvNext:
    return ConvNext(hub.CONVNEXT)
