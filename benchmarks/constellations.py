"""Whether the layout of a coat's spots adds anything to the matcher.

    python -m benchmarks.constellations

Each spot is described by where its neighbours lie. A pair's score counts the mutually nearest
spots whose neighbours agree. The two scores are joined by a regression fitted to the other sets.
"""

import time
from itertools import combinations

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.preprocessing import normalize

from benchmarks import sets
from pardus.features.describe import describe
from pardus.scoring.pair import compare
from pardus.spots.extraction import find_spots, list_spots

PHOTOS, PER_FLANK = 48, 4
GRID = (np.linspace(-2, 2, 9)[:, None] + 1j * np.linspace(-2, 2, 9)).ravel()  # in spot spacings


def constellation(chip, mask):
    """Return the 400 largest spots' places, as complex numbers, and their descriptors."""
    spots = sorted(list_spots(find_spots(chip, mask)), key=lambda spot: -spot.area)[:400]
    if len(spots) < 8:
        return np.zeros(1), np.zeros((1, len(GRID)))
    x, y, areas = np.transpose(spots)
    places = (x + 1j * y) / np.sqrt(mask.sum())
    offsets = places - places[:, None]
    nearest = np.argsort(abs(offsets))[:, 1:21]
    offsets = np.take_along_axis(offsets, nearest, axis=1)
    offsets /= abs(offsets[:, :6]).mean(axis=1, keepdims=True)
    blobs = np.exp(-((abs(offsets[..., None] - GRID) / 0.4) ** 2)) * areas[nearest, None] ** 0.25
    descriptors = normalize(blobs.sum(axis=1))
    return places, normalize(descriptors - descriptors.mean(axis=0))


def agreement(first, second):
    similarity = first[1] @ second[1].T
    best = similarity.argmax(axis=1)
    mutual = np.flatnonzero(similarity.argmax(axis=0)[best] == np.arange(len(best)))
    here, there = (p - p[:, None] for p in (first[0][mutual], second[0][best[mutual]]))
    support = ((abs(here) < 0.25) & (abs(here - there) < 0.3 * abs(here))).sum(axis=1)
    return support[support >= 3].sum()


def scored(name):
    """Return each pair's two scores, whether it is one flank, and CPU seconds a photo."""
    photos = sets.load(name)
    flanks = [np.flatnonzero(photos.identities == i) for i in np.unique(photos.identities)]
    most = None if len(photos.names) <= PHOTOS else PER_FLANK
    chosen = np.concatenate([flank[:most] for flank in flanks if len(flank) > 1])[:PHOTOS]
    cutouts = [(photos.chips[i], photos.masks[i]) for i in chosen]
    coats, start = [describe(*cutout) for cutout in cutouts], time.process_time()
    layouts = [constellation(*cutout) for cutout in cutouts]
    seconds = (time.process_time() - start) / len(chosen)
    i, j = np.transpose(list(combinations(range(len(chosen)), 2)))
    scores = [
        (compare(coats[a], coats[b]).score, agreement(layouts[a], layouts[b]))
        for a, b in zip(i, j, strict=True)
    ]
    return np.arcsinh(scores), photos.identities[chosen[i]] == photos.identities[chosen[j]], seconds


def main():
    results = {name: scored(name) for name in ("leopards", "tigers", "nyala")}
    print(
        "| Pair AP | Matcher | Constellations | Both | Extra CPU s a photo |\n" + "|---" * 5 + "|"
    )
    for name, (scores, same, seconds) in results.items():
        others = [result[:2] for other, result in results.items() if other != name]
        fusion = LogisticRegression().fit(*map(np.concatenate, zip(*others, strict=True)))
        columns = (*scores.T, fusion.decision_function(scores))
        cells = [*(average_precision_score(same, column) for column in columns), seconds]
        print(f"| {name} |", *(f"{cell:.3f} |" for cell in cells))


if __name__ == "__main__":
    main()
