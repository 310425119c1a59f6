"""Train the coat network on generated coats: python -m training.coat_network [--steps N]."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
import torch
from torch import nn
from torch.nn import functional as F

from pardus.features.network import CELL, CONTEXT, LAYERS, WEIGHTS
from training import coat_views

COATS = 2  # a step, each also mirrored three ways so that the wrong answers are hard ones
ANCHORS = 96  # cells of each second view that look for their place
SHARPNESS = 24.0
PLAIN = ("lateral", "markings")  # layers with no batch normalisation
FAMILIES = (coat_views.stripes, coat_views.lines, coat_views.spots)


class Layer(nn.Module):
    """A convolution whose weights are kept as a matrix, as Muon and the NumPy network want."""

    def __init__(self, name):
        super().__init__()
        self.size, self.stride, inputs, outputs = LAYERS[name]
        fan_in = self.size**2 * inputs
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs)) if name in PLAIN else None
        self.norm = None if name in PLAIN else nn.BatchNorm2d(outputs, momentum=0.01)

    def forward(self, x):
        kernel = self.weight.view(len(self.weight), self.size, self.size, -1).permute(0, 3, 1, 2)
        x = F.conv2d(x, kernel, self.bias, self.stride, (self.size - self.stride) // 2)
        return x if self.norm is None else self.norm(x)

    def folded(self):
        if self.norm is None:
            return self.weight.T, self.bias
        gain = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
        return self.weight.T * gain, self.norm.bias - gain * self.norm.running_mean


class Network(nn.Module):
    """The trainable twin of `pardus.features.network.read_coat`."""

    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(Layer(name) for name in LAYERS)
        self.named = dict(zip(LAYERS, self.layers, strict=True))

    def forward(self, x):
        layer = self.named
        x = layer["quarter"](layer["half"](x).relu()).relu()
        detail = x + layer["detail"](x).relu()
        x = layer["eighth"](detail).relu()
        for name in CONTEXT:
            x = x + layer[name](x).relu()
        raw = layer["descriptor"](x).float()
        lateral = F.interpolate(layer["lateral"](x), scale_factor=2)
        markings = F.pixel_shuffle(layer["markings"](F.relu(detail + lateral)), 2).float()
        return F.normalize(raw[:, 1:]) * torch.sigmoid(raw[:, :1]), markings

    def save(self, path):
        arrays = {}
        for name, layer in self.named.items():
            arrays[name], arrays[f"{name}.bias"] = layer.folded()
        halves = {k: v.detach().half().contiguous().numpy() for k, v in arrays.items()}
        path.write_bytes(safetensors.numpy.save(halves))


def matching_loss(descriptors, masks, places, sharpness):
    """Cross-entropy of finding each anchor's place among all cells of all first views."""
    side = descriptors.shape[-1]
    first, second = descriptors.permute(0, 2, 3, 1).unflatten(0, (-1, 2)).unbind(1)
    places = F.avg_pool2d(places.permute(0, 3, 1, 2), CELL).permute(0, 2, 3, 1)
    grid = (places + 0.5) / (side * CELL) * 2 - 1
    seen = F.avg_pool2d(masks, CELL).unflatten(0, (-1, 2))
    shared = F.grid_sample(seen[:, 0], grid, align_corners=False)[:, 0] * seen[:, 1, 0] > 0.6
    chosen = shared & (torch.rand(shared.shape) < ANCHORS / shared.sum((1, 2), keepdim=True))
    there = F.grid_sample(first.permute(0, 3, 1, 2), grid, align_corners=False)
    anchors = second[chosen] * sharpness
    right = (anchors * there.permute(0, 2, 3, 1)[chosen]).sum(1)
    return ((anchors @ first.flatten(0, 2).T).logsumexp(1) - right).mean()


def train(steps, out, seed=0, start=None):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = Network()
    if start:
        network.load_state_dict(torch.load(start))
    inner = [network.named[name].weight for name in LAYERS if name not in ("half", "markings")]
    rest = [p for p in network.parameters() if all(p is not q for q in inner)]
    optimisers = [
        torch.optim.Muon(inner, lr=0.007, weight_decay=0.03),
        torch.optim.Adam(rest, lr=0.003),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda s: min((s + 1) / 30, 1, 1.5 * (1 - s / steps)))
        for o in optimisers
    ]
    coats = {family: [coat_views.coat(rng, family) for _ in range(60)] for family in FAMILIES}
    recent = []
    for step in range(steps):
        family = FAMILIES[step % len(FAMILIES)]
        if step % 4 == 0:
            coats[family] = [*coats[family][-200:], coat_views.coat(rng, family)]
        chosen = [coats[family][i] for i in rng.choice(len(coats[family]), COATS, replace=False)]
        mirrored = [c[::y, ::x].copy() for c in chosen for y in (1, -1) for x in (1, -1)]
        faint = family is coat_views.lines
        drawn = [coat_views.two_views(rng, coat, faint) for coat in mirrored]
        views, places = (torch.from_numpy(np.array(part)) for part in zip(*drawn, strict=True))
        inputs, masks, targets = views.flatten(0, 1).split(1, dim=1)
        with torch.autocast("cpu", torch.bfloat16):
            descriptors, markings = network(inputs.contiguous(memory_format=torch.channels_last))
        matching = matching_loss(descriptors, masks, places, SHARPNESS * min(0.5 + step / 1000 + bool(start), 1))
        drawing = ((markings - F.avg_pool2d(targets, 2)) ** 2 * F.avg_pool2d(masks, 2)).mean()
        network.zero_grad()
        (matching + 4 * drawing).backward()
        for stepper in (*optimisers, *schedules):
            stepper.step()
        recent.append((matching.item(), drawing.item()))
        if (step + 1) % 250 == 0 or step + 1 == steps:
            losses = np.mean(recent[-250:], axis=0).round(3)
            print(f"step {step + 1}: losses {losses}, {time.process_time():.0f} s", flush=True)
            network.save(out)
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=12000)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    train(options.steps, options.out)
