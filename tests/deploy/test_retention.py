from datetime import timedelta
from unittest.mock import Mock

import pytest
from sqlalchemy import update

from pardus.catalogue import queries
from pardus.catalogue.tables import Action, Photo, Project, now
from pardus.errors import Conflict
from pardus.exchange.options import FORMATS, ExportOptions
from pardus.operations import retention
from pardus.operations.move import move
from pardus.pipeline import exports, intake, upkeep
from pardus.pipeline.workspace import LOCAL_PROJECT as LOCAL
from pardus.results import write_outputs
from pardus.review import corrections, history
from tests.deploy.pages import crawl
from tests.deploy.survey import age, by_name, insist, shot


def photo(studio, name):
    sha256 = by_name(studio.rows())[name].sha256
    return next(photo for photo in studio.all(Photo) if photo.sha256 == sha256)


def stored(studio, name):
    return list(studio.workspace.blobs.keys(photo(studio, name).key))


def expire(studio, days=30, *, actions_too=True):
    age(studio.workspace)
    with studio.writing() as db:
        db.get(Project, LOCAL).retention_days = days
        if actions_too:
            db.execute(update(Action).values(made=now() - timedelta(days=100), undone=None))
    return retention.enforce(studio.workspace)


@pytest.fixture
def unmasked(studio):
    """The action that said that b2, which has a chip, shows a person."""
    return insist(corrections.overrule_photo, studio.workspace, photo(studio, "b2").id, "person")


def test_only_old_empty_and_people_frames_lose_their_pixels(studio, unmasked):
    rows, everything = studio.rows(), set(studio.workspace.blobs.keys(f"{LOCAL}/photos/"))
    doomed = {*stored(studio, "b2"), *stored(studio, "empty")}
    assert len(doomed) >= 4
    assert (expire(studio, None), expire(studio, 101), expire(studio, 99)) == (0, 0, 2)
    assert set(studio.workspace.blobs.keys(f"{LOCAL}/photos/")) == everything - doomed
    assert studio.rows() == rows
    assert retention.enforce(studio.workspace) == 0


def test_a_fresh_correction_leaves_time_to_undo_it(studio, unmasked):
    assert expire(studio, actions_too=False) == 0


def test_reprocessing_exports_and_pages_do_without_the_pixels(studio, unmasked):
    expire(studio)
    with studio.writing() as db:
        counts = queries.counts(db, LOCAL)
        upkeep.reprocess(db, LOCAL)
    studio.finish()
    assert write_outputs(studio, studio.folder)[0] == counts
    assert f"/p/{LOCAL}/photos/{photo(studio, 'empty').id}" in crawl(studio.workspace, LOCAL)
    for format in FORMATS:
        export = exports.export(studio.workspace, LOCAL, format, ExportOptions(photos=True))
        assert b"".join(export.chunks())


def test_no_correction_leaves_a_photo_waiting_for_pixels(studio, unmasked):
    expire(studio)
    with pytest.raises(Conflict, match="retention"):
        insist(corrections.overrule_photo, studio.workspace, photo(studio, "empty").id, "animal")
    history.undo(studio.workspace, LOCAL, unmasked.action.id, who="tester")
    assert {row.status for row in studio.finish().values()}.isdisjoint({"pending", "failed"})


def test_uploading_a_photo_again_brings_it_back(studio, unmasked):
    expire(studio)
    intake.upload(studio.workspace, LOCAL, "ridge/b2.jpg", shot("b2"))
    history.undo(studio.workspace, LOCAL, unmasked.action.id, who="tester")
    rows = by_name(studio.finish().values())
    assert rows["b2"].flank_id == rows["b1"].flank_id
    assert retention.enforce(studio.workspace) == 0


def test_an_interrupted_drop_is_finished_even_if_the_rule_has_gone(studio, monkeypatch):
    with monkeypatch.context() as broken, pytest.raises(ConnectionError):
        broken.setattr(studio.workspace.blobs, "delete", Mock(side_effect=ConnectionError))
        expire(studio)
    assert stored(studio, "empty")
    assert expire(studio, None) == 1
    assert stored(studio, "empty") == []


@pytest.mark.stack
def test_the_command_asks_before_it_drops_anything(surveyed, install):
    server = install()
    move(server.workspace, surveyed, "north")
    age(server.workspace, "north")
    with server.workspace.writing("north") as db:
        db.execute(update(Action).values(made=now() - timedelta(days=100), undone=None))
    before = set(server.store.keys(""))
    declined = server.pardus("retention", "--project=north", "--days=30", answer="n\n")
    assert declined.returncode and "pixels of 1 photo " in declined.stdout
    assert retention.enforce(server.workspace) == 0
    agreed = server.pardus("retention", "--project=north", "--days=30", answer="y\n")
    assert "for 30 days" in agreed.stdout
    assert len(before - set(server.store.keys(""))) == 1
    assert "for ever" in server.pardus("retention", "--project=north", "--off").stdout
