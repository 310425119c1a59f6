import gc
import tempfile
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import Engine, event, select, text

from pardus.catalogue.names import name_groups, resolve
from pardus.catalogue.projects import create_project, get_project
from pardus.catalogue.tables import Base, Flank, Individual, Photo, Sighting
from pardus.errors import NotFound, PardusError
from pardus.geometry import Box
from pardus.pipeline.clustering import cluster_project
from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace
from tests.review.surveys import Survey
from tests.studio import Studio


def test_the_migrations_make_the_tables(studio):
    with studio.workspace.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_store_from_a_later_release_is_refused(studio, tmp_path):
    with studio.writing() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(PardusError, match="newer Pardus"):
        Workspace.local(tmp_path / "result")


@pytest.mark.parametrize("name", ["", "../other", "a b", "a.b", "*", "a\n", "x" * 64])
def test_a_project_name_cannot_reach_into_keys_or_subjects(studio, name):
    with studio.writing() as db, pytest.raises(PardusError, match="cannot name a project"):
        create_project(db, name)


def test_clustering_more_sightings_takes_no_more_statements(tmp_path_factory):
    def statements(size):
        heard = []

        def hear(connection, cursor, statement, *_):
            if not statement.startswith(("INSERT INTO photos", "INSERT INTO sightings")):
                heard.append(statement)

        event.listen(Engine, "before_cursor_execute", hear)
        try:
            Survey(tmp_path_factory.mktemp("survey"), [range(1, size), range(size, 2 * size)])
        finally:
            event.remove(Engine, "before_cursor_execute", hear)
        return len(heard)

    statements(2)  # The first survey also makes the schema.
    assert statements(5) == statements(40)


def test_a_failed_clustering_leaves_the_garbage_collector_running(studio):
    with pytest.raises(NotFound):
        cluster_project(studio.workspace, "missing")
    assert gc.isenabled()


@pytest.mark.parametrize(("quality", "best"), [(0.8, "whole"), (0.4, "cut")])
@pytest.mark.parametrize("x", [0, 0.5])
def test_a_flanks_best_view_is_of_the_whole_animal_unless_that_is_poor(studio, x, quality, best):
    with studio.writing() as db:
        project, views = get_project(db, LOCAL_PROJECT), {}
        for name, seen in {"cut": (x, 0.9), "whole": (0.2, quality)}.items():
            photo, box = Photo(project=project, sha256=name), Box(seen[0], 0, 0.5, 1)._asdict()
            views[name] = Sighting(project_id=project.id, photo=photo, quality=seen[1], **box)
        db.add_all(views.values())
        db.flush()
        (flank,) = name_groups(db, project, [list(views.values())], [])
        assert flank.best_sighting_id == views[best].id


@settings(max_examples=15)
@given(st.lists(st.lists(st.integers(0, 3), min_size=6, max_size=6), min_size=1, max_size=4))
def test_every_name_ever_given_leads_to_a_present_flank_and_animal(history):
    with tempfile.TemporaryDirectory() as folder, Studio(Path(folder)).writing() as db:
        project, box = get_project(db, LOCAL_PROJECT), {"x": 0, "y": 0, "width": 1, "height": 1}
        sightings = [
            Sighting(project_id=project.id, photo=Photo(project=project, sha256=str(n)), **box)
            for n in range(6)
        ]
        db.add_all(sightings)
        db.flush()
        given_names = set()
        for labels in history:
            members = list(zip(sightings, labels, strict=True))
            groups = [[s for s, label in members if label == k] for k in set(labels)]
            named = []
            for _ in range(2):
                name_groups(db, project, groups, [])
                db.flush()
                named.append([sighting.flank.code for sighting in sightings])
            assert named[0] == named[1]
            assert len(set(named[0])) == len(set(zip(named[0], labels, strict=True))) == len(groups)
            assert sum(db.scalars(select(Flank.size))) == 6
            assert sum(db.scalars(select(Individual.live))) == len(groups)
            given_names |= set(named[0])
            for code in given_names:
                assert resolve(db, Flank, project.id, code).size > 0
                assert resolve(db, Individual, project.id, "A" + code[1:]).live
