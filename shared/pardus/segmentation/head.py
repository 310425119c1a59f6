"""The default method's fitted part: from DINOv2's patches to a fine mask."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pardus.arrays import Image, Ints, Mask
from pardus.geometry import Box
from pardus.networks.dino import CHANNELS, PATCH, dino
from pardus.networks.runtime import fit_cells, normalise, resize
from pardus.segmentation.windows import WHOLE, brighten, crop

FINE = 8  # mask pixels along one patch


@dataclass(frozen=True)
class View:
    """A window of a frame as DINOv2 saw it."""

    window: Box
    patches: Tensor  # (rows, columns, CHANNELS)
    guide: Tensor  # (3, rows * FINE, columns * FINE): the pixels, for placing edges


def look(frame: Image, cells: int, window: Box = WHOLE) -> View:
    """Run DINOv2 on a window scaled to about `cells` patches."""
    pixels, guide = _scaled(frame, cells, window)
    rows, columns = (side // PATCH for side in pixels.shape[:2])
    patches = dino()(pixels, np.ones((rows, columns), bool))
    return View(window, patches.view(rows, columns, CHANNELS), guide)


def look_again(frame: Image, cells: int, window: Box, first: View, focus: Mask) -> View:
    """Like `look`, but away from `focus` keep what `first` saw. Both cover the whole frame."""
    pixels, guide = _scaled(frame, cells, window)
    rows, columns = (side // PATCH for side in pixels.shape[:2])
    down = window.y + window.height * (np.arange(rows) + 0.5) / rows
    across = window.x + window.width * (np.arange(columns) + 0.5) / columns

    def under(shape: Sequence[int]) -> tuple[Ints, Ints]:
        return (down * shape[0]).astype(int)[:, None], (across * shape[1]).astype(int)

    patches, chosen = first.patches[under(first.patches.shape)], focus[under(focus.shape)]
    patches[torch.from_numpy(chosen)] = dino()(pixels, chosen)
    return View(window, patches, guide)


def _scaled(frame: Image, cells: int, window: Box) -> tuple[Image, Tensor]:
    pixels = crop(frame, window)
    columns, rows = fit_cells(pixels.shape[1], pixels.shape[0], cells)
    pixels = brighten(resize(pixels, columns * PATCH, rows * PATCH))
    return pixels, normalise(resize(pixels, columns * FINE, rows * FINE))[0]


def _conv(inputs: int, outputs: int, dilation: int = 1, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation), nn.ReLU())


class MaskHead(nn.Module):
    """Says which pixels are of any animal, and which patches are of the animal in a box."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(CHANNELS, 96)
        self.context = _conv(96, 96)
        self.coarse = nn.Conv2d(96, 1, 1)
        self.unfold = nn.Sequential(nn.Conv2d(96, 16 * 16, 1), nn.PixelShuffle(4))
        self.edges = _conv(3, 15, stride=2)
        self.refine = nn.Sequential(
            _conv(32, 16), _conv(16, 16, 2), nn.Conv2d(16, 4, 3, padding=1), nn.PixelShuffle(2)
        )
        self.parts = nn.Conv2d(96, 32, 1)
        self.prompt = nn.Sequential(nn.Conv2d(32 * 2 + 5, 48, 1), nn.ReLU())
        self.spread = nn.ModuleList(_conv(48, 48, dilation) for dilation in (1, 2, 4))
        self.owner = nn.Conv2d(48, 1, 1)

    def embed(self, patches: Tensor) -> Tensor:
        """(batch, rows, columns, CHANNELS) to (batch, 96, rows, columns)."""
        x: Tensor = F.gelu(self.project(patches)).permute(0, 3, 1, 2)
        return x.add(self.context(x))

    def animals(self, embedded: Tensor, guide: Tensor) -> Tensor:
        """Return logits, (batch, 1, rows * FINE, columns * FINE)."""
        coarse = F.interpolate(self.coarse(embedded), scale_factor=4, mode="bilinear")
        joined = torch.cat([self.unfold(embedded), self.edges(guide), coarse.tanh()], 1)
        detail = self.refine(joined.contiguous(memory_format=torch.channels_last))
        return F.interpolate(coarse, scale_factor=2, mode="bilinear").add(detail)

    def owned(self, embedded: Tensor, boxes: Tensor) -> Tensor:
        """Return logits, (batch, 1, rows, columns), given one box (x, y, width, height) each."""
        rows, columns = embedded.shape[2:]
        centres = np.dstack(np.meshgrid(*((np.arange(n) + 0.5) / n for n in (columns, rows))))
        grid = torch.tensor(centres, dtype=torch.float32, device=boxes.device).permute(2, 0, 1)
        corner, size = boxes[:, :, None, None].chunk(2, 1)
        offset = (2 * (grid - corner) / size - 1).clamp(-2, 2)
        inside = (8 * (1 - offset.abs().amax(1, keepdim=True))).tanh()
        # The animal nearest the middle of the box stands for the whole of it.
        parts = self.parts(embedded)
        core = self.coarse(embedded).detach().sigmoid() * (-3 * offset.square().sum(1, True)).exp()
        typical = (parts * core).sum((2, 3), True) / (core.sum((2, 3), True) + 1e-4)
        clues = [parts, (parts - typical).abs(), offset, offset.abs(), inside]
        x = self.prompt(torch.cat(clues, 1).to(embedded.dtype))
        for layer in self.spread:
            x = x + layer(x)
        logits: Tensor = self.owner(x)
        return logits
