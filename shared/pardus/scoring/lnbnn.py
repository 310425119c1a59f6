"""The paper's scores: equations 1 and 2 of Guo et al., with spatial verification."""

from collections.abc import Sequence

import faiss
import numpy as np
from scipy import sparse

from pardus.arrays import Floats
from pardus.features.describe import UNIT, Features
from pardus.features.network import DIMENSIONS
from pardus.scoring.spots import arrange, grow

# Equation 1 sets the nearest descriptor against the second. HotSpotter, whose scores the paper
# used, sets each of the nearest four against the fifth, so that one flank's photos can all score.
NEIGHBOURS = 4
OWN = 3  # further neighbours fetched, since some are the query's own
CANDIDATES = 40
PROBES = 8
FEWEST = 5  # matches that must agree for a pair to score
CHANCE = 0.9  # strangers' support grows as the root of their matches, at about 0.6 times it


def paper_scores(features: Sequence[Features]) -> sparse.csr_array:
    """Return the (n, n) scores, rows being queries. Each depends on all the sightings."""
    scores = sparse.lil_array((len(features), len(features)), dtype=np.float64)
    counts = [len(one.points) for one in features]
    if np.count_nonzero(counts) < 2:
        return scores.tocsr()
    descriptors = np.concatenate([one.descriptors for one in features]) / np.float32(UNIT)
    owners = np.repeat(np.arange(len(features)), counts)
    starts = np.cumsum(counts) - counts
    index = _index(descriptors)
    for query in np.flatnonzero(counts).tolist():
        squares, found = index.search(descriptors[owners == query], NEIGHBOURS + 1 + OWN)
        foreign = (found >= 0) & (owners[found] != query)
        ranks = foreign.cumsum(axis=1)
        normalisers = np.where(foreign & (ranks <= NEIGHBOURS + 1), squares, 0).max(axis=1)
        rows, columns = np.nonzero(foreign & (ranks <= NEIGHBOURS))
        hits, deltas = found[rows, columns], normalisers[rows] - squares[rows, columns]  # (1)
        votes = np.bincount(owners[hits], deltas)
        best = np.argsort(-votes, kind="stable")[: min(CANDIDATES, np.count_nonzero(votes))]
        for other in best.tolist():
            theirs = np.flatnonzero(owners[hits] == other)
            theirs = theirs[np.unique(rows[theirs], return_index=True)[1]]  # one for each query
            ends = rows[theirs], hits[theirs] - starts[other]
            spots = arrange(features[query], features[other], *ends, np.ones(len(theirs), "f4"))
            if len(spots.seeds) >= FEWEST and spots.support > CHANCE * len(theirs) ** 0.5:
                verified = grow(spots, features[query].size)[1] > 0
                scores[query, other] = deltas[theirs][verified].sum()  # (2)
    return scores.tocsr()


def _index(descriptors: Floats) -> faiss.Index:
    lists = max(int(len(descriptors) ** 0.5) // 2, 1)
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(DIMENSIONS), DIMENSIONS, lists)
    index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 1, 64
    index.train(descriptors)
    index.add(descriptors)
    index.nprobe = PROBES
    return index
