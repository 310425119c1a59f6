"""Small catalogues with chosen pair probabilities, and no photos behind them."""

from datetime import datetime
from functools import cache
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select

from pardus.catalogue.projects import create_project
from pardus.catalogue.tables import DONE, Pair, Photo, Sighting
from pardus.photos.files import STORE_NAME
from pardus.pipeline.clustering import cluster_project
from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace
from pardus.review.questions import next_questions


@cache
def _empty_store():
    with TemporaryDirectory() as folder:
        Workspace.local(Path(folder), create=True).engine.dispose()
        return Path(folder, STORE_NAME).read_bytes()


class Survey:
    """Sightings 1 to n. Those in one of `groups` match strongly, and `pairs` adds other scores."""

    def __init__(self, folder, groups, pairs=(), *, left=(), frames=(), poor=(), met=()):
        (folder / STORE_NAME).write_bytes(_empty_store())
        self.folder, self.workspace = folder, Workspace.local(folder)
        self.ids = sorted(i for group in groups for i in group)
        shared = {other: first for first, other in frames}
        scores = {pair: 0.99999 for group in groups for pair in combinations(group, 2)} | dict(
            pairs
        )
        with self.workspace.writing(LOCAL_PROJECT) as db:
            create_project(db, LOCAL_PROJECT)
            seen = {"stage": DONE, "content": "animal", "segmented_with": "a", "width": 400}
            for i in set(self.ids) - set(shared):
                db.add(Photo(id=i, project_id=LOCAL_PROJECT, sha256=f"{i:064}", height=300, **seen))
            db.add_all(
                Sighting(
                    id=i,
                    project_id=LOCAL_PROJECT,
                    photo_id=shared.get(i, i),
                    x=0.5 * (i in shared),
                    y=0,
                    width=0.4,
                    height=0.4,
                    key=f"{i}/",
                    seen_side="left" if i in left else "right",
                    side_confidence=0.9,
                    described_with="a",
                    scored_with="a",
                    usable=i not in poor,
                    dirty=True,
                )
                for i in self.ids
            )
            db.flush()
            for event, pair in enumerate(met):
                for camera, i in enumerate(pair):
                    photo = db.get(Photo, i)
                    photo.station, photo.camera, photo.event_id = "Ridge", str(camera), event + 1
                    photo.taken = datetime(2024, 6, 1 + event, 21, 0, 5 * camera)
            db.add_all(Pair(first_id=a, second_id=b, probability=p) for (a, b), p in scores.items())
        cluster_project(self.workspace, LOCAL_PROJECT)

    def do(self, function, *arguments, who="first", **options):
        return function(self.workspace, LOCAL_PROJECT, *arguments, who=who, **options)

    def each(self, read):
        with self.workspace.reading() as db:
            return {s.id: read(s) for s in db.scalars(select(Sighting))}

    @property
    def flanks(self):
        return self.each(lambda s: s.flank and s.flank.code)

    @property
    def animals(self):
        return self.each(lambda s: s.flank and (s.flank.individual.code, s.flank.individual.name))

    @property
    def groups(self):
        flanks = self.flanks
        return sorted(
            [i for i in flanks if flanks[i] == code] for code in {*flanks.values()} - {None}
        )

    def questions(self, **options):
        with self.workspace.reading() as db:
            found = next_questions(db, LOCAL_PROJECT, **options)
            return [(q.kind, q.first_id, q.second_id) for q in found]

    def start_afresh(self):
        """Reopen the store, and work every flank out again."""
        self.workspace.engine.dispose()
        self.workspace = Workspace.local(self.folder)
        with self.workspace.writing(LOCAL_PROJECT) as db:
            for sighting in db.scalars(select(Sighting)):
                sighting.dirty = True
        cluster_project(self.workspace, LOCAL_PROJECT)
