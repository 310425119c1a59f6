"""Fit the judge of pairs to the labelled sets: python -m training.coat_judge.

`python -m benchmarks.held_out` shows how it does on identities and species that it never saw.
"""

import pickle
from dataclasses import dataclass

import numpy as np
import safetensors.numpy
import torch
from scipy.linalg import block_diag
from torch import nn
from torch.nn import functional as F

from benchmarks import sets
from pardus.features import describe
from pardus.scoring import judge, pair
from pardus.scoring.spots import match_spots, resemblance

HIDDEN, KINDS = 16, 6
MEMBERS = 4
SAMPLED = 64  # cells of each pair in a step
BATCH = 192
FEW = 10  # flanks, in a set that has too few strangers of its own
FLIPS = (0, 1, (0, 1))
# Every set is given these odds, or the judge would learn each species' odds in our photos.
STRANGERS = 4  # for each true pair that reaches the judge, as in the four sets together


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


@dataclass(frozen=True)
class Example:
    species: str
    ends: tuple[int, int]  # positions in the set; later ones are flipped copies
    flanks: tuple[int, int]
    evidence: pair.Evidence


def examples(name):
    """Return a set's shortlisted pairs that reach the judge. They are kept for the next call."""
    kept = sets.RESULTS / f"examples-{name}-{describe.FINGERPRINT}-{pair.FINGERPRINT}.pickle"
    if kept.exists():
        return [Example(*fields) for fields in pickle.loads(kept.read_bytes())]
    labelled = sets.load(name)
    cut = list(zip(labelled.chips, labelled.masks, strict=True))
    features = [describe.describe(*one) for one in cut]
    pairs, flanks = sets.shortlisted(features).tolist(), labelled.identities.tolist()
    if len(set(flanks)) < FEW:  # A flipped coat is another animal's.
        features += [
            describe.describe(*(np.flip(x, k).copy() for x in c)) for k in FLIPS for c in cut
        ]
        pairs += [(i, j) for i in range(len(cut)) for j in range(len(cut), len(features))]
        flanks += [flank + FEW for flank in flanks] * len(FLIPS)
    found = []
    for i, j in pairs:
        a, b = pair.in_order(features[i], features[j])
        similarity = resemblance(a, b)
        if (spots := match_spots(a, b, similarity)).support >= pair.HOPELESS:
            *_, evidence = pair.gather(a, b, similarity, spots)
            evidence = evidence._replace(cells=evidence.cells.astype(np.float16))
            found.append((name, (i, j), (flanks[i], flanks[j]), evidence))
    kept.write_bytes(pickle.dumps(found))
    return [Example(*fields) for fields in found]


def fit(chosen, steps=600):
    """Return the weights that `judge` reads: the mean of several judges, as one network."""
    members = [_fit_one(chosen, steps, seed) for seed in range(MEMBERS)]
    each = {name: np.array([member[name] for member in members]) for name in members[0]}
    kinds, overall = np.split(each["pair.weight"] / MEMBERS, [KINDS], axis=2)
    return {
        "cell.weight": np.vstack(each["cell.weight"]),
        "cell.bias": each["cell.bias"].ravel(),
        "kinds.weight": block_diag(*each["kinds.weight"]),
        "kinds.bias": each["kinds.bias"].ravel(),
        "pair.weight": np.hstack([*kinds, overall.sum(axis=0)]),
        "pair.bias": each["pair.bias"].mean(axis=0),
    }


def _fit_one(chosen, steps, seed):
    evidence = [one.evidence for one in chosen]
    same = np.array([one.flanks[0] == one.flanks[1] for one in chosen])
    species = np.unique([one.species for one in chosen], return_inverse=True)[1]
    torch.manual_seed(seed)
    cells = torch.from_numpy(np.concatenate([one.cells for one in evidence])).float()
    counts = torch.tensor([len(one.cells) for one in evidence])
    overall = torch.from_numpy(np.array([one.overall for one in evidence])).float()
    kinds = 2 * species + same
    chances = torch.from_numpy(np.where(same, 1, 2) / np.bincount(kinds)[kinds])
    chances *= torch.from_numpy(np.bincount(species)[species] ** 0.5)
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


if __name__ == "__main__":
    torch.set_num_threads(1)
    every = [one for name in sets.SPECIES for one in examples(name)]
    safetensors.numpy.save_file(fit(every), judge.WEIGHTS)
