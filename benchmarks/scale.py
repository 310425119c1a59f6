"""Real leopards planted among generated sightings: `python -m benchmarks.scale [SIZE ...]`.

A generated sighting is a patchwork of described tiles, drawn from flipped real leopards and from
synthetic coats. So each is new, has a real coat's descriptors, and costs no pass of the network.
"""

import resource
import sys
import time
from itertools import product

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import sets
from pardus import synthetic
from pardus.clustering.graph import cluster_graph
from pardus.evaluation import measure
from pardus.features.describe import Features, describe
from pardus.pipeline.segments import FAN, TOP_LEVEL
from pardus.scoring.index import Index, Segment
from pardus.scoring.pair import compare

TILE, ACROSS, DOWN = 64, 5, 3
CORNERS = np.array(list(product(range(ACROSS), range(DOWN)))) * TILE
PLANTED = 10**6  # the first real sighting's ID


def tiles(features):
    """Yield the tiles that lie wholly on a coat, each as the features of a small frame."""
    width, height = features.size
    for corner in product(range(0, width - TILE, TILE // 2), range(0, height - TILE, TILE // 2)):
        window = tuple(slice(start // 2, (start + TILE) // 2) for start in corner[::-1])
        if features.depth[window].all():
            points = (features.points - corner).astype(np.float32)
            on = ((points >= 0) & (points < TILE)).all(axis=1)
            arrays = points[on], features.levels[on], features.descriptors[on]
            yield Features(*arrays, features.markings[window], features.depth[window], 1.0)


class Crowd:
    def __init__(self, labelled):
        cut = list(zip(labelled.chips, labelled.masks, strict=True))
        coats = [[np.flip(x, axes).copy() for x in one] for axes in (0, 1, (0, 1)) for one in cut]
        coats += [(f.pixels, f.mask) for f in (synthetic.frame(k, k) for k in range(20))]
        self.tiles = [tile for coat in coats for tile in tiles(describe(*coat))]
        self.entries = [Segment.build([0], [tile]) for tile in self.tiles]
        outline = np.pad(np.ones((DOWN * TILE // 2, ACROSS * TILE // 2), np.uint8), 1)
        self.depth = cv2.distanceTransform(outline, cv2.DIST_L2, 3)[1:-1, 1:-1].astype(np.uint8)

    def chosen(self, number):
        return np.random.default_rng(number).choice(len(self.tiles), len(CORNERS))

    def features(self, number):
        parts = [self.tiles[k] for k in self.chosen(number)]
        grid = [[part.markings for part in parts[row::DOWN]] for row in range(DOWN)]
        points = np.vstack([part.points + at for part, at in zip(parts, CORNERS, strict=True)])
        levels = np.concatenate([part.levels for part in parts])
        descriptors = np.vstack([part.descriptors for part in parts])
        return Features(points.astype("f4"), levels, descriptors, np.block(grid), self.depth, 1.0)

    def segment(self, numbers):
        """Equal to building from `features`, but for rounding of places, and far quicker."""
        parts = [self.entries[k] for number in numbers for k in self.chosen(number)]
        counts = [len(part.words) for part in parts]
        slot = np.repeat(np.arange(len(parts)), counts)
        places = np.vstack([part.places for part in parts]) + CORNERS[slot % len(CORNERS)]
        words = np.concatenate([part.words for part in parts])
        signatures = np.concatenate([part.signatures for part in parts])
        columns = words, signatures, (slot // len(CORNERS)).astype(np.int32)
        places = (places // (ACROSS, DOWN)).astype(np.uint8)
        order = np.argsort(words, kind="stable")
        return Segment(np.array(numbers), *(column[order] for column in (*columns, places)))


def main(sizes):
    labelled = sets.load("leopards")
    truth, crowd = labelled.identities, Crowd(labelled)
    cut = list(zip(labelled.chips, labelled.masks, strict=True))
    real = {PLANTED + i: describe(*one) for i, one in enumerate(cut)}
    index, held, full = Index(), 0, FAN**TOP_LEVEL
    index.add(Segment.build(list(real), list(real.values())))
    index.shortlist(real[PLANTED]), compare(real[PLANTED], real[PLANTED])
    mated = np.bincount(truth)[truth] > 1
    print(f"{len(crowd.tiles)} tiles, {len(crowd.features(0).points)} keypoints a sighting\n")
    print(
        "| Sightings | CPU s, median | Worst | GB | Mate shortlisted | Top-1 | AMI "
        "| False merges | Best stranger |"
    )
    print("|---" * 9 + "|")
    for size in sizes:
        for start in range(held, size, full):
            index.add(crowd.segment(range(start, min(start + full, size))))
        held, seconds, scored, listed, first = size, [], {}, [], []
        for own, one in zip(real, cut, strict=True):
            start = time.process_time()
            query = describe(*one)
            others = index.shortlist(query, exclude=[own])
            matches = {k: compare(query, real.get(k) or crowd.features(k)) for k in others}
            seconds.append(time.process_time() - start)
            scored |= {(min(own, k), max(own, k)): m.probability for k, m in matches.items()}
            mates = {k for k in others if k in real and truth[k - PLANTED] == truth[own - PLANTED]}
            listed.append(bool(mates))
            first.append(max(others, key=lambda k: matches[k].score) in mates)
        ids, pairs = np.unique([*scored, *zip(real, real, strict=True)], return_inverse=True)
        labels = cluster_graph(len(ids), pairs[: len(scored)], np.array(list(scored.values())))
        found = measure(truth, labels[ids >= PLANTED])
        merges = found.misplaced + np.isin(labels[ids < PLANTED], labels[ids >= PLANTED]).sum()
        stranger = max((p for (low, _), p in scored.items() if low < PLANTED), default=0)
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        recall, top = (np.mean(np.array(hits)[mated]) for hits in (listed, first))
        print(
            f"| {size:,} | {np.median(seconds):.2f} | {max(seconds):.2f} | {gigabytes:.1f} "
            f"| {recall:.3f} | {top:.3f} | {found.ami:.3f} | {merges} | {stranger:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main([int(size) for size in sys.argv[1:]] or [1_000, 10_000, 100_000])
