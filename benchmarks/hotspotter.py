"""HotSpotter, from its own packages, with Wildbook's shipped settings.

It runs in the environment that `make bench` makes for it, so it imports nothing of Pardus:

    python -m benchmarks.hotspotter CHIPS.npz SCORES.npz
"""

import sys
import time

import cv2
import numpy as np
import pyflann_ibeis
import pyhesaff
import vtool_ibeis

CHIP = 700
NEIGHBOURS = 4
CANDIDATES = 40


def features(chip, mask):
    scale = CHIP / max(mask.shape)
    size = [max(round(side * scale), 16) for side in mask.shape[::-1]]
    picture = cv2.resize(
        cv2.cvtColor(chip, cv2.COLOR_RGB2BGR), size, interpolation=cv2.INTER_LANCZOS4
    )
    points, descriptors = pyhesaff.detect_feats_in_image(picture, rotation_invariance=False)
    x, y = np.minimum(points[:, :2].astype(int), np.subtract(size, 1)).T
    inside = cv2.resize(mask.astype(np.uint8), size)[y, x] > 0
    return points[inside], descriptors[inside], size[0] ** 2 + size[1] ** 2


def scores(described):
    points, descriptors, diagonals = zip(*described, strict=True)
    owner = np.repeat(np.arange(len(points)), [len(p) for p in points])
    local = np.concatenate([np.arange(len(p)) for p in points])
    index = pyflann_ibeis.FLANN()
    index.build_index(np.vstack(descriptors), algorithm="kdtree", trees=8, random_seed=42)
    matrix = np.zeros((len(points), len(points)))
    for query in np.unique(owner):
        # One more as the normaliser, and one for the query's own descriptor.
        found, squares = index.nn_index(descriptors[query], NEIGHBOURS + 2, checks=800, cores=1)
        distances = np.sqrt(squares / (2 * 512**2))
        rows, ranks = np.nonzero(owner[found[:, :-1]] != query)
        hits, weights = found[rows, ranks], distances[rows, -1] - distances[rows, ranks]
        votes = np.bincount(owner[hits], weights, len(points))
        for other in np.argsort(-votes)[: min(CANDIDATES, np.count_nonzero(votes))]:
            theirs = owner[hits] == other
            verified = vtool_ibeis.spatially_verify_kpts(
                points[query],
                points[other],
                np.column_stack([rows[theirs], local[hits[theirs]]]),
                xy_thresh=0.01,
                dlen_sqrd2=diagonals[other],
                match_weights=weights[theirs].astype(np.float64),
            )
            if verified is not None:
                matrix[query, other] = weights[theirs][verified[0]].sum()
    return matrix


if __name__ == "__main__":
    cv2.setNumThreads(1)
    chips = np.load(sys.argv[1])
    loaded = [(chips[f"chip{i}"], chips[f"mask{i}"]) for i in range(len(chips) // 2)]
    start = time.process_time()
    described = [features(chip, mask) for chip, mask in loaded]
    middle = time.process_time()
    matrix = scores(described)
    np.savez(sys.argv[2], scores=matrix, seconds=[middle - start, time.process_time() - middle])
