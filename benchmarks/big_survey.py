"""Make a large result folder without the work of matching it: `big_survey DIR SIGHTINGS`.

Visits, scores and errors are drawn at random, and the product's own clustering groups them.
Every sighting borrows the picture and features of one of a few synthetic cats.
"""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from scipy.special import expit
from sqlalchemy import insert

from pardus.catalogue.tables import DONE, File, Photo, Sighting
from pardus.pipeline.clustering import cluster_project
from pardus.pipeline.workspace import LOCAL_PROJECT
from tests.studio import Studio

SIGHTINGS_AN_ANIMAL = 50  # on average; residents have ten times as many
STATIONS = 400
BOTH_SIDES, COMPANY = 0.25, 0.02  # the shares of visits that show the other side, another animal
MATES, STRANGERS = 6, 10  # pairs scored for each sighting
MISSED, MISTAKEN = 0.1, 0.02  # the shares of sightings that match poorly, and that match a stranger
MATCH, STRANGER = (6, 2), (-8, 1.3)  # the mean and spread of a pair's log-odds
BORROWED = ("key", "described_with", "scored_with", "x", "y", "width", "height")
SHOWN = {"stage": DONE, "content": "animal", "segmented_with": "", "width": 720, "height": 540}


def visits(count, rng):
    """Yield the flank, event, station, camera and time of each sighting."""
    rates = rng.lognormal(0, 1, max(count // SIGHTINGS_AN_ANIMAL, 2))
    for event, animal in enumerate(rng.choice(len(rates), count, p=rates / rates.sum()).tolist()):
        station = (animal + int(rng.integers(6))) % STATIONS
        start = datetime(2020, 1, 1) + timedelta(minutes=30 * event)
        flanks = [2 * animal + int(rng.integers(2))]
        if rng.random() < BOTH_SIDES:
            flanks.append(flanks[0] ^ 1)
        elif rng.random() < COMPANY:
            flanks.append((flanks[0] + int(rng.integers(2, 12))) % (2 * len(rates)))
        for camera, flank in enumerate(flanks):
            for frame in range(int(rng.integers(1, 4))):
                yield flank, event + 1, station, camera, start + timedelta(seconds=frame + camera)


def scores(flanks, rng):
    """Return the probability of each compared pair of positions."""
    count = len(flanks)
    order, sizes = np.argsort(flanks, kind="stable"), np.bincount(flanks)
    starts, own = np.cumsum(sizes) - sizes, np.arange(count)[:, None]
    mates = order[starts[flanks, None] + rng.integers(sizes[flanks, None], size=(count, MATES))]
    poor = rng.random(count) < MISSED
    odds = np.hstack(
        [
            rng.normal(np.where(poor[own] | poor[mates], -1, MATCH[0]), MATCH[1]),
            rng.normal(*STRANGER, (count, STRANGERS)),
        ]
    )
    odds[rng.random(count) < MISTAKEN, -1] += 7
    others = np.hstack([mates, rng.integers(count, size=(count, STRANGERS))])
    ends = np.stack([np.minimum(own, others), np.maximum(own, others)], axis=-1).reshape(-1, 2)
    ends, first = np.unique(ends, axis=0, return_index=True)
    kept = ends[:, 0] < ends[:, 1]
    return ends[kept], expit(odds.ravel()[first][kept])


def make(folder, count):
    rng, studio = np.random.default_rng(0), Studio(folder)
    for seed in range(8):
        studio.add(f"{seed}.jpg", seed % 4, seed=seed)
    studio.finish()
    models = [{name: getattr(s, name) for name in BORROWED} for s in studio.all(Sighting)]
    seen = [visit for _, visit in zip(range(count), visits(count, rng), strict=False)]
    photos, files, sightings = [], [], []
    for i, (flank, event, station, camera, taken) in enumerate(seen, 100):
        row = {"id": i, "project_id": LOCAL_PROJECT}
        place = {"station": f"Station{station}", "camera": f"Camera{camera}", "taken": taken}
        photos.append(row | SHOWN | place | {"sha256": rng.bytes(32).hex(), "event_id": event})
        files.append({"photo_id": i, "path": f"Station{station}/Camera{camera}/IMG_{i}.JPG"})
        side = {"seen_side": ("left", "right")[flank % 2], "side_confidence": 0.9}
        state = {"photo_id": i, "quality": rng.uniform(0.6, 1), "usable": True, "dirty": True}
        sightings.append(row | models[i % len(models)] | side | state)
    ends, probabilities = scores(np.array([visit[0] for visit in seen]), rng)
    pairs = list(zip(*(ends + 100).T.tolist(), probabilities.tolist(), strict=True))
    with studio.writing() as db:
        for table, rows in ((Photo, photos), (File, files), (Sighting, sightings)):
            db.execute(insert(table), rows)
        columns = "pairs (first_id, second_id, probability)"
        db.connection().exec_driver_sql(f"INSERT INTO {columns} VALUES (?, ?, ?)", pairs)
    cluster_project(studio.workspace, LOCAL_PROJECT)
    studio.workspace.engine.dispose()


if __name__ == "__main__":
    make(Path(sys.argv[1]), int(sys.argv[2]))
