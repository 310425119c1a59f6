"""ConvNeXt-tiny (Liu et al. 2022) with ImageNet-21k's classes, which name most wild cats."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pardus.arrays import Floats, Image
from pardus.networks import hub
from pardus.networks.runtime import Network, fit_cells, normalise, once, resize

STRIDE = 32


class ConvNext(Network):
    @torch.inference_mode()
    def __call__(self, image: Image) -> Floats:
        """Return the chance of each of the 21,841 classes, in the order of their WordNet IDs."""
        columns, rows = fit_cells(image.shape[1], image.shape[0], 49)
        x = normalise(resize(image, columns * STRIDE, rows * STRIDE)).permute(0, 2, 3, 1)
        x = self.norm(self._conv(x, "stem.0", stride=4), "stem.1")
        for stage, blocks in enumerate((3, 3, 9, 3)):
            if stage:
                x = self.norm(x, f"stages.{stage}.downsample.0")
                x = self._conv(x, f"stages.{stage}.downsample.1", stride=2)
            for name in (f"stages.{stage}.blocks.{i}" for i in range(blocks)):
                y = self._conv(x, f"{name}.conv_dw", padding=3, groups=x.shape[-1])
                y = F.gelu(self.linear(self.norm(y, f"{name}.norm"), f"{name}.mlp.fc1"))
                x = x.addcmul(self.linear(y, f"{name}.mlp.fc2"), self.weights[f"{name}.gamma"])
        logits = self.linear(self.norm(x.mean((1, 2)), "head.norm"), "head.fc")
        return logits[0].float().softmax(0).cpu().numpy()

    def _conv(self, x: Tensor, name: str, **options: int) -> Tensor:
        """Convolve (1, height, width, channels)."""
        return F.conv2d(x.permute(0, 3, 1, 2), *self.layer(name), **options).permute(0, 2, 3, 1)


@once
def convnext() -> ConvNext:
    return ConvNext(hub.CONVNEXT)
