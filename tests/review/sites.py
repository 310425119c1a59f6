"""A small result with pictures, whose scores are chosen so that no test depends on the matcher."""

import shutil
from itertools import combinations

import pytest
from sqlalchemy import delete, select

from pardus.catalogue.tables import File, Pair, Sighting
from pardus.pipeline.clustering import cluster_project
from pardus.pipeline.workspace import LOCAL_PROJECT
from tests.studio import Studio

MARKUP = "\"'><img src=x onerror=alert(1)>"
PATHS = [f"{MARKUP}/north/{MARKUP}.jpg", *(f"ridge/north/{i}.jpg" for i in range(2, 7))]


def rescore(workspace, project, groups, doubts):
    """Make each group of files match strongly, and each pair in `doubts` as it says."""
    with workspace.writing(project) as db:
        query = select(File.path, Sighting).join(Sighting, Sighting.photo_id == File.photo_id)
        seen = dict(db.execute(query.where(Sighting.project_id == project)).all())
        db.execute(delete(Pair).where(Pair.first_id.in_(s.id for s in seen.values())))
        sure = {pair: 0.99999 for group in groups for pair in combinations(group, 2)}
        for pair, probability in (sure | doubts).items():
            first, second = sorted(seen[path].id for path in pair)
            db.add(Pair(first_id=first, second_id=second, probability=probability))
        for sighting in seen.values():
            sighting.dirty, sighting.usable, sighting.seen_side = True, True, "right"
    cluster_project(workspace, project)


@pytest.fixture(scope="session")
def _original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    studio = Studio(folder)
    for seed, (path, coat) in enumerate(zip(PATHS, (1, 1, 1, 2, 3, 4), strict=True)):
        studio.add(path, coat, seed=seed)
        studio.finish()
    studio.add("ridge/north/empty.jpg")
    studio.finish()
    doubts = {(PATHS[1], PATHS[2]): 0.19, (PATHS[3], PATHS[4]): 0.1}
    rescore(studio.workspace, LOCAL_PROJECT, [PATHS[:2]], doubts)
    studio.workspace.engine.dispose()
    return folder


@pytest.fixture
def studio(_original, tmp_path):
    """Sightings 1 to 6 in photos 1 to 6, and photo 7, which is empty.

    1 and 2 are one flank. The queue asks about 2 and 3, which show one coat, then 4 and 5.
    """
    studio = Studio(shutil.copytree(_original, tmp_path / "result"))
    yield studio
    studio.workspace.engine.dispose()


def code(studio, sighting_id):
    """The code of the individual that a sighting is in."""
    return next(row.individual_id for row in studio.rows() if row.sighting_id == sighting_id)
