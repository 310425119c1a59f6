"""Guo et al.'s clustering and its ablations, on their snow leopards and at their full size."""

import time

import numpy as np
from scipy import sparse

from benchmarks.common import DATA
from pardus.clustering.paper import cluster_paper
from pardus.clustering.silhouette import silhouette
from pardus.clustering.similarity import renumber, similarity
from pardus.evaluation import LABEL_COLUMNS, measure
from pardus.exchange.matrix import read_matrix
from pardus.exchange.tables import read_table

VARIANTS = {
    "paper": {},
    "paper, no verification": {"verification": False},
    "plain k-medoids++": {"algorithm": "plain", "verification": False},
    "plain, verified": {"algorithm": "plain"},
    "4-nn spectral": {"algorithm": "spectral", "verification": False},
}


def identities(name):
    rows = read_table(DATA / "paper" / name, LABEL_COLUMNS, required=LABEL_COLUMNS)
    return renumber(np.array([row["identity"] for row in rows]))


def simulate(truth, snow, snow_truth, rng):
    """Draw scores from the snow leopards': mates from the three best, and 40 strangers a row."""
    same = np.equal.outer(snow_truth, snow_truth)
    mates, strangers = np.sort(snow * same)[:, -3:].ravel(), snow[~same & (snow > 0)]
    shape = len(truth), len(truth)
    scores = rng.choice(strangers, shape) * (rng.random(shape) < 40 / len(truth))
    return sparse.csr_array(
        np.where(np.equal.outer(truth, truth), rng.choice(mates, shape), scores)
    )


def report(name, scores, truth, seeds, **options):
    results, start = [], time.process_time()
    for seed in range(seeds):
        results.append(measure(truth, cluster_paper(scores, seed=seed, **options)))
    seconds = (time.process_time() - start) / seeds
    middle = sorted(results, key=lambda result: result.ami)[seeds // 2]
    print(
        f"| {name} | {middle.ami:.3f} | {middle.found_count} / {middle.true_count} "
        f"| {middle.incorrect.photos} | {seconds:.2f} |",
        flush=True,
    )


def main():
    snow = read_matrix(DATA / "paper" / "snow-leopard-scores.csv")
    truth = identities("snow-leopard-labels.csv")
    check = silhouette(similarity(snow), truth)
    print(f"Silhouette of the true labels: mean {check.mean:.5f}, T {check.threshold:.5f}\n")
    cluster_paper(snow[:9, :9])  # compiles
    print("| Method | Median AMI | Found / true | In mixed groups | CPU s |\n|---|---|---|---|---|")
    for name, options in VARIANTS.items():
        report(name, snow, truth, 5, **options)
    report("paper, from the true k", snow, truth, 5, k=truth.max() + 1)
    african = identities("african-leopard-labels.csv")
    scores = simulate(african, snow, truth, np.random.default_rng(0))
    report(f"paper, {len(african)} images with simulated scores", scores, african, 1)


if __name__ == "__main__":
    main()
