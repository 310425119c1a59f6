"""The paper's scores: equations 1 and 2 of Guo et al., with spatial verification."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from pardus.features.describe import Features
from pardus.scoring.index import Index, Segment
from pardus.scoring.pair import compare


def paper_scores(features: Sequence[Features]) -> sparse.csr_array:
    index = Index()
    index.add(Segment.build(range(len(features)), features))
    scores = sparse.lil_array((len(features), len(features)), dtype=np.float64)
    for i, query in enumerate(features):
        for j in index.shortlist(query, exclude=[i]):
            scores[i, j] = compare(query, features[j]).score
    return scores.tocsr()
