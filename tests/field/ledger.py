"""A project whose sightings and scores are written straight in, to test all that follows them."""

import csv
import hashlib
import io
from collections import defaultdict
from datetime import datetime

from pardus.catalogue import queries
from pardus.catalogue.statuses import settle
from pardus.catalogue.tables import Pair, Question, Sighting
from pardus.exchange.options import ExportOptions
from pardus.photos.metadata import Metadata
from pardus.pipeline import exports, intake, placing
from pardus.pipeline.clustering import cluster_project
from pardus.pipeline.workspace import LOCAL_PROJECT
from tests.studio import Studio, portrait

TABLE = """station,latitude,longitude,start,end,timezone
A,-24.12345,31.54321,2024-03-01,2024-03-11,Africa/Johannesburg
B,-24.14345,31.54321,2024-03-03,2024-03-11,Africa/Johannesburg
C,-24.12345,31.64321,2024-03-01,2024-03-06,Africa/Johannesburg
"""


def cat(flank, box=(0.2, 0.2, 0.5, 0.4), **columns):
    """A sighting of a flank such as "amy left". One of "?" matches nothing."""
    side = flank.split()[-1] if " " in flank else "unknown"
    place = dict(zip(("x", "y", "width", "height"), box, strict=True))
    clear = {"usable": flank[0] != "?", "quality": 0.1 if flank[0] == "?" else 0.9}
    return flank, {**place, **clear, "seen_side": side, "side_confidence": 0.95, **columns}


class Ledger(Studio):
    def __init__(self, folder):
        super().__init__(folder)
        self.coats = defaultdict(list)

    def see(self, path, when, *cats, content="animal"):
        with self.writing() as db:
            photo = self.enter(db, path, when, *cats, content=content)
        for key in (photo.original_key, "chip.jpg"):
            self.workspace.blobs.put(key, portrait(1))
        return photo

    def enter(self, db, path, when, *cats, content="animal"):
        """`when` is "DD HH:MM:SS" in March 2024."""
        clock = when and datetime.fromisoformat(f"2024-03-{when}")
        sha256 = hashlib.sha256(f"{path} {when}".encode()).hexdigest()
        photo = intake.register(db, LOCAL_PROJECT, intake.Arrival(path, sha256, Metadata(clock)))
        photo.content, photo.segmented_with, photo.width, photo.height = content, "-", 1000, 800
        for flank, columns in (cat(one) if isinstance(one, str) else one for one in cats):
            done = {"key": "", "described_with": "-", "scored_with": "-", "dirty": True}
            sighting = Sighting(project_id=LOCAL_PROJECT, photo=photo, **done, **columns)
            db.add(sighting)
            db.flush()
            for other in self.coats[flank][-4:] if flank[0] != "?" else ():
                db.add(Pair(first_id=other, second_id=sighting.id, probability=0.999))
            self.coats[flank].append(sighting.id)
        settle(photo)
        return photo

    def finish(self):
        cluster_project(self.workspace, LOCAL_PROJECT)
        return {row.image: row for row in reversed(self.rows())}

    def deploy(self, table=TABLE):
        return placing.set_deployments(self.workspace, LOCAL_PROJECT, table.encode())

    def ask(self, question, *arguments):
        self.finish()
        with self.workspace.reading() as db:
            return question(db, LOCAL_PROJECT, *arguments)

    def proposed(self):
        """The sightings, left first, and the reason of each link that a person is asked about."""
        self.finish()
        return sorted(
            (q.first_id, q.second_id, q.reason) for q in self.all(Question) if q.kind == "link"
        )

    def animals(self):
        return self.ask(queries.counts).animals

    def export(self, format, **options):
        self.finish()
        made = exports.export(self.workspace, LOCAL_PROJECT, format, ExportOptions(**options))
        return dict(made.files)


def records(data):
    return list(csv.DictReader(io.StringIO(data.decode(), newline="")))


def lines(data):
    return [line.split() for line in data.decode().splitlines() if not line.startswith("#")]
