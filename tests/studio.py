"""Synthetic cats on a blue screen, to test the stages after segmentation with no model."""

from functools import cache

import cv2
import numpy as np
from sqlalchemy import select

from pardus import synthetic
from pardus.catalogue import queries
from pardus.catalogue.projects import create_project
from pardus.catalogue.tables import Decision, Photo, Sighting
from pardus.photos.decoding import encode_jpeg
from pardus.pipeline import intake
from pardus.pipeline.local import Runner
from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace
from pardus.segmentation.base import Region
from pardus.triage.verdicts import Animal, Scene


@cache
def portrait(*coats, seed=0):
    """A JPEG of these coats side by side."""
    frames = [synthetic.frame(coat, seed + i, width=720) for i, coat in enumerate(coats or [None])]
    blue = np.array([0, seed % 60, 255], np.uint8)
    return encode_jpeg(np.hstack([np.where(f.mask[..., None], f.pixels, blue) for f in frames]))


class BlueScreen:
    def __init__(self, margin=0):
        self.margin, self.fingerprint, self.seen = margin, f"blue screen {margin}", 0

    def observe(self, frame, species, detections=None):
        self.seen += 1
        return self._scene(frame)

    def outline(self, frame, box, species):
        return Animal(Region(box, np.ones((8, 8), bool), 1.0), True, "unknown", 0.0)

    def _scene(self, frame):
        figure = (frame[..., 2].astype(int) - frame[..., 0] < 100).astype(np.uint8)
        figure = cv2.dilate(figure, np.ones((2 * self.margin + 1,) * 2, np.uint8))
        count, parts, stats, _ = cv2.connectedComponentsWithStats(figure)
        animals = tuple(
            Animal(Region.from_frame_mask(parts == part, 1.0), True, "right", 0.9)
            for part in range(1, count)
            if stats[part, cv2.CC_STAT_AREA] > 2000
        )
        return Scene("animal" if animals else "empty", animals)


class Studio(Runner):
    """A local project to add portraits to."""

    def __init__(self, folder):
        super().__init__(Workspace.local(folder, create=True))
        self.screen = BlueScreen()
        with self.writing() as db:
            create_project(db, LOCAL_PROJECT)

    def observer(self, project):
        return self.screen

    def writing(self):
        return self.workspace.writing(LOCAL_PROJECT)

    def add(self, name, *coats, seed=0):
        return intake.upload(self.workspace, LOCAL_PROJECT, name, portrait(*coats, seed=seed)).id

    def finish(self):
        """Do all that is owed, and return each file's first row."""
        self.run(LOCAL_PROJECT)
        return {row.image: row for row in reversed(self.rows())}

    def rows(self):
        with self.workspace.reading() as db:
            return queries.rows(db, LOCAL_PROJECT)

    def all(self, table=Photo):
        with self.workspace.reading() as db:
            return db.scalars(select(table)).all()

    def decide(self, first, second, verdict):
        """Replace all earlier decisions with one about two rows."""
        with self.writing() as db:
            for decision in db.scalars(select(Decision)):
                decision.standing = False
            ids = {"first_id": first.sighting_id, "second_id": second.sighting_id}
            db.add(Decision(project_id=LOCAL_PROJECT, verdict=verdict, who="tester", **ids))
            for sighting_id in ids.values():
                db.get(Sighting, sighting_id).dirty = True
        return self.finish()


def partition(rows):
    """The groups of images that share a flank."""
    groups = {}
    for row in rows:
        if row.flank_id:
            groups.setdefault(row.flank_id, set()).add(row.image)
    return sorted(map(sorted, groups.values()))
