"""Pardus beside HotSpotter on the same chips and masks: `make bench [SETS="leopards ..."]`."""

import sys
import tempfile
import time

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import sets
from benchmarks.common import DATA, PARDUS, cost
from benchmarks.peer import hotspotter
from pardus.clustering.graph import cluster_scores
from pardus.clustering.paper import cluster_paper
from pardus.evaluation import evaluate, measure
from pardus.features.describe import describe
from pardus.scoring.pair import compare


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def ours(labelled):
    """Return the matrix of log-odds made positive, and each stage's CPU seconds."""
    cut = list(zip(labelled.chips, labelled.masks, strict=True))
    first = describe(*cut[0])
    compare(first, first), sets.shortlisted([first, first])  # Loads the compiled code.
    features, describing = timed(lambda: [describe(*one) for one in cut])
    pairs, searching = timed(lambda: sets.shortlisted(features))
    matches, comparing = timed(lambda: [compare(features[i], features[j]) for i, j in pairs])
    _, grouping = timed(lambda: labelled.cluster(pairs, np.array([m.probability for m in matches])))
    scores = sets.as_matrix(len(cut), pairs, [np.exp(match.score) for match in matches])
    return scores, np.array([describing, searching, comparing, grouping])


def bench(name):
    result = sets.identified(name)
    labelled = sets.load(name)
    truth, n = labelled.identities, len(labelled.names)
    theirs, their_cpu = hotspotter(labelled)
    theirs = theirs + theirs.T
    scores, cpu = ours(labelled)
    print(f"\n{name}: {n} photos of {len(set(truth))} flanks")
    for title, matrix in (("HotSpotter", theirs), ("Pardus", scores)):
        top, precision = sets.top_one(matrix, truth), sets.pair_precision(matrix, truth)
        print(f"  {title}: top-1 {top:.3f}, pair AP {precision:.3f}")
    rows = (result / "sightings.csv").read_text()
    for title, found in (
        ("HotSpotter, then the paper's clustering", measure(truth, cluster_paper(theirs, seed=0))),
        ("HotSpotter, then `pardus cluster`", measure(truth, cluster_scores(theirs))),
        ("`pardus identify`", evaluate(result, DATA / name / "labels.csv")),
    ):
        print(
            f"  {title}: AMI {found.ami:.3f}, {found.misplaced} misplaced, "
            f"{found.found_count} groups"
        )
    print(f"  Sightings set aside as unidentifiable: {rows.count(',unidentifiable,')}")
    print(
        "  HotSpotter's CPU ms a photo: features {:.0f}, matching {:.0f}".format(
            *their_cpu / n * 1e3
        )
    )
    stages = "features {:.0f}, shortlist {:.0f}, pairs {:.0f}, clustering {:.1f}"
    print(f"  Pardus's: {stages.format(*cpu / n * 1e3)}")
    print(
        f"  Features and scoring take 1/{their_cpu.sum() / cpu[:3].sum():.1f} of HotSpotter's CPU"
    )
    if name == "leopards":
        with tempfile.TemporaryDirectory() as out:
            whole = cost([PARDUS, "identify", DATA / name / "images", "--out", out]).cpu
        print(f"  The whole run takes {whole:.1f} s, {whole / their_cpu.sum():.2f} of HotSpotter's")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for name in sys.argv[1:] or sets.SPECIES:
            bench(name)
