import shutil
from dataclasses import replace

import pytest
from sqlalchemy import Integer, select

from pardus.catalogue import queries
from pardus.catalogue.tables import Base, File, Sighting
from pardus.errors import PardusError
from pardus.operations.copying import blobs_of
from pardus.operations.move import LOOSE, move
from pardus.photos.files import list_photos
from pardus.pipeline import intake
from pardus.pipeline.scoring import Matcher
from pardus.pipeline.workspace import LOCAL_PROJECT as LOCAL
from pardus.review import history
from tests.deploy.pages import crawl
from tests.deploy.survey import by_name, contents
from tests.studio import portrait

pytestmark = pytest.mark.stack


def rows(workspace, project):
    with workspace.reading() as db:
        return [replace(row, sighting_id=0, event_id=0) for row in queries.rows(db, project)]


def test_every_column_that_holds_an_id_is_known():
    columns = (column for table in Base.metadata.sorted_tables for column in table.c)
    loose = (c for c in columns if isinstance(c.type, Integer) and not c.foreign_keys)
    assert {column.name for column in loose if column.name.endswith("_id")} == LOOSE.keys()


def test_every_blob_is_copied_or_can_be_made_again(studio):
    with studio.workspace.reading() as db:
        others = set(studio.workspace.blobs.keys("")) - blobs_of(db).keys()
    assert {key.split("/")[1] for key in others} == {"index"}


def test_a_result_joins_a_busy_server_with_its_names_and_history(studio, install):
    server = install()
    move(server.workspace, studio.folder, "first")
    first, laptop = contents(server.workspace), contents(studio.workspace)
    moved = server.pardus("move", studio.folder, "--project", "second")
    assert "now holds 8 photos" in moved.stdout, moved.stderr
    assert rows(server.workspace, "second") == rows(studio.workspace, LOCAL)
    assert contents(studio.workspace) == laptop

    both = contents(server.workspace)
    for name in first:
        assert both[name][: len(first[name])] == first[name]
        assert len(both[name]) == 2 * len(first[name])
    for name, table in Base.metadata.tables.items():
        for column in (column.name for column in table.c if column.name.endswith("_id")):
            old = {row[column] for row in first[name]} - {None}
            assert old.isdisjoint(row[column] for row in both[name][len(first[name]) :]), column

    with server.workspace.reading() as db:
        (merge,) = history.history(db, "second", limit=1)
    history.undo(server.workspace, "second", merge.id, who="tester")
    with studio.workspace.reading() as db:
        (merge,) = history.history(db, LOCAL, limit=1)
    history.undo(studio.workspace, LOCAL, merge.id, who="tester")
    assert rows(server.workspace, "second") == rows(studio.workspace, LOCAL)
    assert any("Kali" in page for page in crawl(server.workspace, "second").values())


def test_moved_sightings_can_be_found_by_new_photos(surveyed, install):
    workspace = install().workspace
    move(workspace, surveyed, "first")
    move(workspace, surveyed, "second")
    matcher = Matcher(workspace)
    with workspace.reading() as db:
        sightings = db.scalars(select(Sighting).filter_by(project_id="second")).all()
    for sighting in sightings:
        found = matcher.shortlist("second", matcher.features(sighting))
        assert sighting.id in {other.id for other in found} <= {s.id for s in sightings}


def test_photos_are_fetched_from_their_folder_even_if_it_has_moved(studio, install, tmp_path):
    card, workspace = tmp_path / "card", install().workspace
    card.mkdir()
    (card / "new.jpg").write_bytes(portrait(seed=20))
    intake.follow_folder(studio.workspace, LOCAL, list_photos(card), lambda _: None)
    studio.finish()
    elsewhere = shutil.move(card, tmp_path / "elsewhere")
    with pytest.raises(PardusError, match=r"1 photos, such as 'new\.jpg'.*--photos"):
        move(workspace, studio.folder, "north")
    assert list(workspace.blobs.keys("")) == []

    move(workspace, studio.folder, "north", elsewhere)
    shutil.rmtree(elsewhere)
    assert by_name(rows(workspace, "north"))["new"].status == "empty"
    with workspace.reading() as db:
        file = db.scalars(select(File).filter_by(path="new.jpg")).one()
        assert (file.location, workspace.original(file.photo)) == (None, portrait(seed=20))


@pytest.mark.parametrize(
    ("project", "message"), [("taken", "already a project"), ("../up", "cannot name a project")]
)
def test_a_name_that_cannot_be_used_changes_nothing(surveyed, install, project, message):
    workspace = install().workspace
    move(workspace, surveyed, "taken")
    before = contents(workspace), set(workspace.blobs.keys(""))
    with pytest.raises(PardusError, match=message):
        move(workspace, surveyed, project)
    assert (contents(workspace), set(workspace.blobs.keys(""))) == before
