"""How the judge of pairs does on identities, and on whole species, that it was not fitted to."""

from itertools import pairwise

import numpy as np
import torch
from scipy.special import expit

from benchmarks import sets
from pardus.evaluation import measure
from pardus.scoring.judge import log_odds
from training.coat_judge import examples, fit

FOLDS = 4
BANDS = (0, 0.05, 0.2, 0.5, 0.8, 0.97, 1.001)


def judged(chosen, weights):
    found = [(one.evidence.cells.astype(np.float32), one.evidence.overall) for one in chosen]
    return np.array([log_odds(*evidence, weights) for evidence in found])


def report(title, labelled, chosen, odds):
    """Print a set's figures, and return each pair's probability and truth."""
    pairs, truth = np.array([one.ends for one in chosen]), labelled.identities
    real = pairs[:, 1] < len(truth)
    pairs, chances = pairs[real], expit(odds[real])
    found = measure(truth, labelled.cluster(pairs, chances))
    top = sets.top_one(sets.as_matrix(len(truth), pairs, chances), truth)
    print(f"| {title} | {found.ami:.3f} | {found.misplaced} | {top:.3f} |", flush=True)
    return chances, truth[pairs[:, 0]] == truth[pairs[:, 1]]


def main():
    torch.set_num_threads(1)
    found = {name: examples(name) for name in sets.SPECIES}
    every = [one for chosen in found.values() for one in chosen]
    # Folds are paired, so that two strangers are both unseen by the judge that scores them.
    unseen = [(a, b) for a in range(FOLDS) for b in range(a)]
    judges = {
        folds: fit([one for one in every if all(f % FOLDS not in folds for f in one.flanks)])
        for folds in unseen
    }
    print("| Set, and what the judge never saw | AMI | Misplaced | Top-1 |\n|---|---|---|---|")
    outcomes = []
    for name, chosen in found.items():
        labelled = sets.load(name)
        odds = np.array([judged(chosen, judges[folds]) for folds in unseen])
        fair = [[all(f % FOLDS in folds for f in one.flanks) for one in chosen] for folds in unseen]
        odds = odds[np.argmax(fair, axis=0), np.arange(len(chosen))]
        outcomes.append(report(f"{name}, these flanks", labelled, chosen, odds))
        others = fit([one for one in every if one.species != name])
        report(f"{name}, this species", labelled, chosen, judged(chosen, others))
    chances, same = map(np.concatenate, zip(*outcomes, strict=True))
    print("\n| Probability | Pairs | Mean | Share that are one flank |\n|---|---|---|---|")
    for low, high in pairwise(BANDS):
        band = (low <= chances) & (chances < high)
        figures = f"{band.sum()} | {chances[band].mean():.3f} | {same[band].mean():.3f}"
        print(f"| {low} to {min(high, 1)} | {figures} |")


if __name__ == "__main__":
    main()
