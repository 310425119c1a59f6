"""Fit the judge of pairs to the labelled sets: python -m training.coat_judge.

`python -m benchmarks.held_out` shows how it does on identities and species that it never saw.
"""

import numpy as np
import safetensors.numpy
import torch
from torch import nn
from torch.nn import functional as F

from pardus.scoring import judge, overlay

HIDDEN, KINDS = 16, 6
SAMPLED = 96  # cells of each pair in a step
BATCH = 192
# Every set is given these odds, or the judge would learn each species' odds in our photos.
STRANGERS = 8  # for each true pair among those that reach the judge


class Judge(nn.Module):
    """The trainable twin of `pardus.scoring.judge.log_odds`."""

    def __init__(self, measures):
        super().__init__()
        self.cell = nn.Linear(measures, HIDDEN)
        self.kinds = nn.Linear(HIDDEN, KINDS)
        self.norm = nn.BatchNorm1d(KINDS + 3, momentum=0.02, affine=False)
        self.pair = nn.Linear(KINDS + 3, 1)
        nn.init.constant_(self.kinds.bias, 0.2)
        nn.init.constant_(self.pair.bias, -2)

    def forward(self, cells, counts, overall):
        evidence = self.kinds(self.cell(cells).relu()).relu().mean(dim=1)
        totals = torch.log1p(evidence * counts[:, None] / judge.CELLS)
        return self.pair(self.norm(torch.cat([totals, overall], dim=1)))[:, 0]

    def folded(self, centre, spread):
        """Return the weights, with the scaling of each layer's input worked into them."""
        weights = {k: v for k, v in self.state_dict().items() if not k.startswith("norm")}
        deviation = (self.norm.running_var + self.norm.eps).sqrt()
        for name, shift, scale in (
            ("cell", centre, spread),
            ("pair", self.norm.running_mean, deviation),
        ):
            weights[f"{name}.weight"] /= scale
            weights[f"{name}.bias"] -= weights[f"{name}.weight"] @ shift
        return {name: values.numpy() for name, values in weights.items()}


def fit(evidence, same, sets, steps=700):
    """Return the weights that `judge` reads. Each pair has evidence, a truth, and a set's number."""
    torch.manual_seed(0)
    cells = torch.from_numpy(np.concatenate([one.cells for one in evidence])).float()
    counts = torch.tensor([len(one.cells) for one in evidence])
    overall = torch.from_numpy(np.array([one.overall for one in evidence])).float()
    kinds = 2 * sets + same
    chances = torch.from_numpy(np.where(same, 1, 2) / np.bincount(kinds)[kinds])
    chances *= torch.from_numpy(np.bincount(sets)[sets] ** 0.5)
    same, starts = torch.from_numpy(same).float(), counts.cumsum(0) - counts
    centre, spread = cells.mean(dim=0), cells.std(dim=0)
    cells = F.pad((cells - centre) / spread, (0, 0, 0, 1))
    network = Judge(len(centre))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.03, total_steps=steps)
    for batch in torch.multinomial(chances, steps * BATCH, replacement=True).view(steps, BATCH):
        evenly = (torch.arange(SAMPLED) + torch.rand(BATCH, SAMPLED)) / SAMPLED
        rows = starts[batch, None] + (evenly * counts[batch, None]).long()
        found = network(cells[rows], counts[batch], overall[batch]).sigmoid()
        weights = torch.where(same[batch] > 0, 1, STRANGERS / 2)
        # Some flanks are labelled twice over, and some masks hold a second animal.
        loss = F.binary_cross_entropy(0.001 + 0.96 * found, same[batch], weights)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network.folded(centre, spread)
