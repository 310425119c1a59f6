"""Train the coat network on generated coats: python -m training.coat_network [--steps N]."""

import argparse
import time
from collections import deque
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
import torch
from torch import nn
from torch.nn import functional as F

from pardus.features.network import LAYERS, WEIGHTS
from training import coat_views

COATS = {coat_views.stripes: 3, coat_views.spots: 2, coat_views.lines: 2}  # in a step
FLIPS = [(), (2,), (3,), (2, 3)]
PAIRS = 20  # of patches, from each pair of views
KEPT = 300  # coats of each family to draw from
RENEWAL = 0.22  # the chance of drawing another, at each step
SHARPNESS = 14.0


class Layer(nn.Module):
    """A convolution whose weights are kept as a matrix, as Muon and the NumPy network want."""

    def __init__(self, name):
        super().__init__()
        self.size, self.stride, inputs, outputs = LAYERS[name]
        fan_in = self.size**2 * inputs
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) / fan_in**0.5)
        self.last = name == "descriptor"
        self.norm = nn.BatchNorm2d(outputs, momentum=0.03, affine=not self.last)

    def forward(self, x):
        kernel = self.weight.view(len(self.weight), self.size, self.size, -1).permute(0, 3, 1, 2)
        x = self.norm(F.conv2d(x, kernel, None, self.stride))
        return F.normalize(x.flatten(1)) if self.last else x.relu_()

    def folded(self):
        scale, shift = (1, 0) if self.last else (self.norm.weight, self.norm.bias)
        gain = scale / (self.norm.running_var + self.norm.eps).sqrt()
        return self.weight.T * gain, shift - gain * self.norm.running_mean


class Muon(torch.optim.Optimizer):
    """Momentum whose steps are made orthogonal. Torch's own needs bfloat16 to be quick."""

    def __init__(self, weights, lr):
        super().__init__(weights, {"lr": lr})

    @torch.no_grad()
    def step(self):
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 0.05), 0.95)
            powers, axes = torch.linalg.eigh(ahead @ ahead.T)
            whiten = axes * (powers + 1e-4 * powers.mean() + 1e-20).rsqrt() @ axes.T
            weight -= group["lr"] * (whiten @ ahead + 0.03 * weight)


def batches(rng):
    """Yield (n, 2, PATCH, PATCH) without end.

    A step takes many patches from few coats, so that telling kinds of coat apart is not enough.
    Each pair of views of a coat is flipped its own way, which makes it another coat of that kind.
    """
    pools = {family: deque(maxlen=KEPT) for family in COATS}
    while True:
        for family, pool in pools.items():
            while len(pool) < KEPT / 10 or rng.random() < RENEWAL:
                coat, faint = coat_views.coat(rng, family), family is coat_views.lines
                pool.append([coat_views.patch_pairs(rng, coat, faint) for _ in FLIPS])
        yield np.concatenate(
            [
                np.flip(rng.permutation(pairs)[:PAIRS], FLIPS[flip])
                for family, pool in pools.items()
                for coat in rng.choice(len(pool), COATS[family], replace=False)
                for pairs, flip in zip(pool[coat], rng.permutation(len(FLIPS)), strict=True)
            ]
        )


def save(network, path):
    arrays = {}
    for name, layer in zip(LAYERS, network, strict=True):
        arrays[name], arrays[f"{name}.bias"] = layer.folded()
    halves = {k: v.detach().half().contiguous().numpy() for k, v in arrays.items()}
    path.write_bytes(safetensors.numpy.save(halves))


def train(steps, out):
    torch.manual_seed(0)
    network = nn.Sequential(*map(Layer, LAYERS))
    inner = [layer.weight for layer in network[1:]]
    rest = [p for p in network.parameters() if all(p is not q for q in inner)]
    optimisers = [Muon(inner, lr=0.02), torch.optim.Adam(rest, lr=0.005)]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda s: min((s + 1) / 20, 1 - s / steps))
        for o in optimisers
    ]
    losses = []
    for step, pairs in zip(range(1, steps + 1), batches(np.random.default_rng(0)), strict=False):
        patches = torch.from_numpy(pairs).flatten(0, 1)[..., None].permute(0, 3, 1, 2)
        described = network(patches)
        logits = (SHARPNESS * described @ described.T).fill_diagonal_(-SHARPNESS)
        loss = F.cross_entropy(logits, torch.arange(len(logits)) ^ 1)
        network.zero_grad()
        loss.backward()
        for stepper in (*optimisers, *schedules):
            stepper.step()
        losses.append(loss.item())
        if step % 200 == 0 or step == steps:
            seconds = time.process_time()
            print(f"step {step}: loss {np.mean(losses[-200:]):.3f}, {seconds:.0f} s", flush=True)
            save(network, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    train(options.steps, options.out)
