"""The chance that two sightings show the same flank."""

from dataclasses import dataclass

import numpy as np

from pardus.arrays import Floats
from pardus.features.describe import Features

FINGERPRINT = "pair-0"


@dataclass(frozen=True, eq=False)
class Match:
    probability: float
    score: float
    points: Floats  # (n, 4): xa, ya, xb, yb as fractions of each chip, best first


def compare(a: Features, b: Features) -> Match:
    if a.descriptors.tobytes() > b.descriptors.tobytes():
        match = compare(b, a)
        return Match(match.probability, match.score, match.points[:, [2, 3, 0, 1]])
    if not len(a.points) or not len(b.points):
        return Match(0.0, 0.0, np.zeros((0, 4)))
    similarity = a.descriptors.astype(np.float32) @ b.descriptors.astype(np.float32).T
    best = similarity.argmax(axis=1)
    i = np.flatnonzero(similarity.argmax(axis=0)[best] == np.arange(len(best)))
    p, q = a.points[i], b.points[best[i]]
    u, v = (x[:, 0] + 1j * x[:, 1] for x in (p, q))
    du, dv = u[:, None] - u, v[:, None] - v
    support = ((abs(du) < 70) & (abs(du) > 6) & (abs(du - dv) < 0.3 * abs(du))).sum(axis=1)
    kept = np.argsort(-support)[: (support >= 4).sum()]
    probability = float(1 / (1 + np.exp((30 - len(kept)) / 4)))
    return Match(probability, len(kept), np.hstack([p / a.size, q / b.size])[kept])
