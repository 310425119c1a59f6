"""The catalogue's share of adding a photo: `one_more DIR`, after `big_survey DIR 100000`.

Each new sighting arrives scored, and only its reclustering is timed. This changes DIR.
"""

import sys
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

import numpy as np
from scipy.special import expit
from sqlalchemy import func, select

from benchmarks.big_survey import BORROWED, MATCH, SHOWN, STRANGER
from pardus.catalogue.tables import Flank, Pair, Photo, Sighting
from pardus.pipeline.clustering import cluster_project
from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace
from pardus.review.ledger import members

PHOTOS = 30
PAIRS, MATES = 26, 16  # scored for the new sighting, and the most of them that are in its flank


def arrive(db, flank_id, rng):
    """Add a sighting of a flank, on a visit of its own. Return its ID."""
    known = members(db, db.get(Flank, flank_id))
    model = known[0]
    event, taken = db.execute(select(func.max(Photo.event_id), func.max(Photo.taken))).one()
    place = {"station": model.photo.station, "event_id": event + 1, "taken": taken + timedelta(1)}
    photo = Photo(project_id=LOCAL_PROJECT, sha256=rng.bytes(32).hex(), **SHOWN, **place)
    copied = (*BORROWED, "project_id", "seen_side", "side_confidence", "usable")
    state = {name: getattr(model, name) for name in copied}
    new = Sighting(photo=photo, quality=rng.uniform(0.6, 1), dirty=True, **state)
    others = db.scalars(select(Sighting.id).where(Sighting.flank_id != flank_id)).all()
    mates = rng.permutation([s.id for s in known])[:MATES].tolist()
    strangers = rng.choice(others, PAIRS - len(mates), replace=False).tolist()
    db.add(new)
    db.flush()
    for ids, odds in ((mates, MATCH), (strangers, STRANGER)):
        for other in ids:
            db.add(Pair(first_id=other, second_id=new.id, probability=expit(rng.normal(*odds))))
    return new.id


def main(folder):
    rng, workspace = np.random.default_rng(0), Workspace.local(folder)
    with workspace.reading() as db:
        ids, sizes = np.array(db.execute(select(Flank.id, Flank.size)).all()).T
    cases = {
        "a flank, as often as it is seen": rng.choice(len(ids), PHOTOS, p=sizes / sizes.sum()),
        "the busiest flank": np.full(PHOTOS, sizes.argmax()),
    }
    print(f"{'CPU seconds for one more of':32} median  worst  joined  median size")
    for what, chosen in cases.items():
        seconds, joined = [], 0
        for flank_id in ids[chosen].tolist():
            with workspace.writing(LOCAL_PROJECT) as db:
                new = arrive(db, flank_id, rng)
            start = time.process_time()
            cluster_project(workspace, LOCAL_PROJECT)
            seconds.append(time.process_time() - start)
            with workspace.reading() as db:
                joined += db.get(Sighting, new).flank_id == flank_id
        times = f"{median(seconds):6.3f} {max(seconds):6.3f}"
        print(f"{what:32} {times} {joined:4}/{PHOTOS} {median(sizes[chosen]):12.0f}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
