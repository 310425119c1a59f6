"""The labelled sets, as the chips and masks that the default segmenter cuts from them."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sqlalchemy import select

from benchmarks.common import DATA
from pardus.catalogue.tables import ACTIVE, File
from pardus.clustering.graph import cluster_graph, heed_sides
from pardus.photos.decoding import decode, decode_mask
from pardus.pipeline.clustering import chance_of_left
from pardus.pipeline.workspace import Workspace
from pardus.scoring.index import Index, Segment

SPECIES = {"leopards": "leopard", "tigers": "tiger", "zebras": "zebra", "nyala": "any"}
RESULTS = Path(os.environ.get("PARDUS_BENCH", ".cache/bench"))


@dataclass(frozen=True)
class Labelled:
    """A set's photos, each by its largest sighting. A photo with none has an empty mask."""

    names: list[str]
    identities: np.ndarray
    chips: list[np.ndarray]
    masks: list[np.ndarray]
    lefts: np.ndarray  # the chance that each shows a left flank

    def cluster(self, pairs, probabilities):
        return cluster_graph(len(self.names), pairs, heed_sides(pairs, probabilities, self.lefts))


def identified(name, photos=None, out=None):
    """Return the folder of `pardus identify`'s result for a set, brought up to date."""
    from pardus.api import identify

    out = out or RESULTS / name
    identify(photos or DATA / name / "images", out, species=SPECIES[name])
    return out


def load(name):
    folder = RESULTS / name
    workspace = Workspace.local(folder if folder.exists() else identified(name))
    with (DATA / name / "labels.csv").open() as file:
        truth = {row["image"]: row["identity"] for row in csv.DictReader(file)}
    cut = dict.fromkeys(truth, (np.zeros((8, 8, 3), np.uint8), np.zeros((8, 8), bool), 0.5))
    with workspace.reading() as db:
        for file in db.scalars(select(File)):
            found = [s for s in file.photo.sightings if s.found]
            largest = max(found, key=lambda sighting: sighting.box.area, default=None)
            if largest and largest.status in ACTIVE:
                chip, mask = map(workspace.blobs.get, (largest.chip_key, largest.mask_key))
                cut[file.path] = decode(chip).pixels, decode_mask(mask), chance_of_left(largest)
    identities = np.unique(list(truth.values()), return_inverse=True)[1]
    chips, masks, lefts = map(list, zip(*cut.values(), strict=True))
    return Labelled(list(truth), identities, chips, masks, np.array(lefts))


def shortlisted(features):
    """Return the pairs (m, 2) that the index proposes."""
    index = Index()
    index.add(Segment.build(range(len(features)), features))
    found = [(i, j) for i, one in enumerate(features) for j in index.shortlist(one, exclude=[i])]
    return np.unique(np.sort(np.array(found, int).reshape(-1, 2)), axis=0)


def as_matrix(n, pairs, values):
    matrix = np.zeros((n, n))
    matrix[tuple(pairs.T)] = values
    return matrix + matrix.T


def top_one(scores, identities):
    """Of the photos that have a mate, the share whose best score is above 0 and with a mate."""
    others = ~np.eye(len(scores), dtype=bool)
    same = (identities[:, None] == identities) & others
    mate, stranger = (np.where(kind, scores, 0).max(axis=1) for kind in (same, others & ~same))
    return float((mate > stranger)[same.any(axis=1)].mean())


def pair_precision(scores, identities):
    """Average precision of "same flank" over all pairs."""
    from sklearn.metrics import average_precision_score

    i, j = np.triu_indices(len(scores), 1)
    return float(average_precision_score(identities[i] == identities[j], scores[i, j]))
