"""Matching the keypoints of two coats, and keeping the matches that a bending body explains."""

from dataclasses import dataclass

import numpy as np

from pardus.arrays import Floats, Ints
from pardus.compiled import compiled
from pardus.features.describe import UNIT, Features
from pardus.scoring import warp

REACH = 80.0  # pixels within which two matches can support each other
TOLERANCE = 0.3  # how far their offsets may differ, as a share of their distance
SLACK = 3.0  # and in pixels
NEAR = 16.0  # matches closer than this partly repeat one another
GATES = (20.0, 14.0, 9.0)  # pixels from the warp within which a match joins, round by round
STIFFNESS = 0.15
FLOOR = 0.45  # the cosine at which two descriptors begin to count as alike


@dataclass(frozen=True, eq=False)
class Spots:
    """Keypoints of a first coat, each with the place on a second coat that looks most like it."""

    places: Floats  # (n, 2)
    targets: Floats  # (n, 2)
    weights: Floats  # (n,)
    seeds: Ints  # the cluster of matches that agree best
    support: float  # how well they do


def resemblance(a: Features, b: Features) -> Floats:
    """Return the product of each descriptor of `a` (rows) with each of `b`."""
    # Small whole numbers multiply exactly, so every machine finds the same matches.
    return a.descriptors.astype(np.float32) @ b.descriptors.astype(np.float32).T


def match_spots(a: Features, b: Features, similarity: Floats) -> Spots:
    """Pair the keypoints that are each other's nearest."""
    partners = _mutual(similarity)
    first = np.flatnonzero(partners >= 0)
    second = partners[first]
    weights = np.maximum(similarity[first, second] / UNIT**2 - FLOOR, 0.02) * 4
    return arrange(a, b, first, second, weights)


def arrange(a: Features, b: Features, first: Ints, second: Ints, weights: Floats) -> Spots:
    """Find the cluster of matches whose neighbours agree best in offset and scale."""
    places, targets = a.points[first], b.points[second]
    if not len(first):
        return Spots(places, targets, weights, first, 0.0)
    zooms = np.exp2((b.levels[second].astype(np.float32) - a.levels[first]) / 2)
    agreement = (
        _agreement(np.vstack([places.T, targets.T, zooms]).astype(np.float32, order="C")) * weights
    )
    own = agreement.sum(axis=1) * weights
    wider = agreement @ own
    backing = agreement[wider.argmax()] * own
    seeds = np.flatnonzero(backing > 0.3 * backing.max())
    return Spots(places, targets, weights, seeds, float(wider.max() ** 0.5))


def grow(spots: Spots, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """Spread a warp outward from the seeds. Return it, and each match's weight in it."""
    weights = np.zeros_like(spots.weights)
    weights[spots.seeds] = spots.weights[spots.seeds]
    for gate in GATES:
        fitted = warp.fit(size, spots.places, spots.targets, weights, STIFFNESS * gate)
        weights = explained(spots, fitted, gate)
    return warp.fit(size, spots.places, spots.targets, weights, STIFFNESS), weights


def explained(spots: Spots, fitted: Floats, gate: float) -> Floats:
    """Return each match's weight, which fades to 0 at `gate` pixels from the warp."""
    misses = ((warp.carry(fitted, spots.places) - spots.targets) ** 2).sum(axis=1)
    return np.asarray(spots.weights * np.maximum(1 - misses / gate**2, 0) ** 2)


@compiled
def _mutual(similarity: Floats) -> Ints:
    """Return each row's column, where each is the other's best, and else -1."""
    rows, columns = similarity.shape
    best, owner = np.full(columns, -np.inf, np.float32), np.zeros(columns, np.int32)
    for i in range(rows):
        for j in range(columns):  # Written without branches, so that it is vectorised.
            better = similarity[i, j] > best[j]
            best[j] = similarity[i, j] if better else best[j]
            owner[j] = np.int32(i) if better else owner[j]
    partners = np.full(rows, -1)
    for j in range(columns if rows else 0):
        if partners[owner[j]] < 0 or best[j] > best[partners[owner[j]]]:
            partners[owner[j]] = j
    for i in range(rows):
        if partners[i] >= 0:
            rivals, own = 0, best[partners[i]]
            for j in range(columns):
                rivals += similarity[i, j] > own
            partners[i] = -1 if rivals else partners[i]
    return partners


@compiled
def _agreement(matches: Floats) -> Floats:
    """Say how far match j supports match i, at equal scale or at the one that i suggests."""
    ax, ay, bx, by, zooms = matches[0], matches[1], matches[2], matches[3], matches[4]
    agreement = np.empty((len(ax), len(ax)), np.float32)
    tolerance, slack, near = np.float32(TOLERANCE), np.float32(SLACK), np.float32(NEAR)
    for i in range(len(ax)):
        for j in range(len(ax)):
            ux, uy, vx, vy = ax[j] - ax[i], ay[j] - ay[i], bx[j] - bx[i], by[j] - by[i]
            apart = np.sqrt((ux * ux + uy * uy + vx * vx + vy * vy) / np.float32(2))
            level = (ux - vx) ** 2 + (uy - vy) ** 2
            zoomed = ((ux * zooms[i] - vx) ** 2 + (uy * zooms[i] - vy) ** 2) / zooms[i]
            agrees = (apart < np.float32(REACH)) & (
                min(level, zoomed) < (tolerance * apart + slack) ** 2
            )
            agreement[i, j] = min(apart / near, np.float32(1)) * agrees
    return agreement
