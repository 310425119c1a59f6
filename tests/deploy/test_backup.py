from unittest.mock import Mock

import pytest
from sqlalchemy import select

from pardus.catalogue.tables import Photo, Sighting
from pardus.errors import PardusError
from pardus.operations.backup import back_up, restore
from pardus.operations.move import move
from pardus.photos.files import STORE_NAME
from pardus.pipeline import intake, upkeep
from pardus.pipeline.scoring import Matcher
from pardus_services.operations.doctor import examine
from pardus_services.runtime import tokens
from tests.deploy.survey import contents
from tests.studio import portrait

pytestmark = pytest.mark.stack


@pytest.fixture
def server(surveyed, install):
    server = install()
    move(server.workspace, surveyed, "north")
    return server


@pytest.fixture
def backup(server, tmp_path):
    back_up(server.workspace, tmp_path / "backup")
    return tmp_path / "backup"


def state(server):
    """All but the index, which is built again."""
    keys = (key for key in server.store.keys("") if "/index/" not in key)
    blobs = {key: server.store.get(key) for key in keys}
    return contents(server.workspace, "segments", "segment_id"), blobs


def first_photo(server):
    with server.workspace.reading() as db:
        return db.scalars(select(Photo).order_by(Photo.id)).first()


def test_new_stores_get_the_same_catalogue_from_a_backup(server, surveyed, install, tmp_path):
    move(server.workspace, surveyed, "south")
    secret = tokens.create(server.workspace.engine, "north", "upload", "camera")
    taken = server.pardus("backup", tmp_path / "backup")
    assert "Backed up 16 photos of 2 projects" in taken.stdout, taken.stderr
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0

    fresh = install()
    restored = fresh.pardus("restore", tmp_path / "backup")
    assert restored.returncode == 0, restored.stderr
    assert state(fresh) == state(server)
    newest = intake.upload(server.workspace, "north", "too late.jpg", portrait(seed=21)).id
    assert tokens.find(fresh.workspace.engine, secret).label == "camera"
    assert intake.upload(fresh.workspace, "north", "next.jpg", portrait(seed=22)).id > newest
    matcher = Matcher(fresh.workspace)
    with fresh.workspace.reading() as db:
        for sighting in db.scalars(select(Sighting)):
            found = matcher.shortlist(sighting.project_id, matcher.features(sighting))
            assert sighting.id in {other.id for other in found}


def test_a_second_backup_copies_what_is_new_and_forgets_what_is_deleted(server, backup, install):
    deleted = first_photo(server)
    upkeep.delete_photo(server.workspace, "north", deleted.id)
    intake.upload(server.workspace, "north", "new.jpg", portrait(seed=21))
    assert back_up(server.workspace, backup).copied == 1
    assert [path for path in (backup / "blobs" / deleted.key).rglob("*") if path.is_file()] == []
    restore((fresh := install()).workspace, backup)
    assert state(fresh) == state(server)


def test_a_photo_deleted_during_a_backup_leaves_no_hole(server, install, tmp_path, monkeypatch):
    victim, get = first_photo(server), server.store.get

    def delete_first(key):
        if key == victim.original_key:
            upkeep.delete_photo(server.workspace, "north", victim.id)
        return get(key)

    with monkeypatch.context() as racing:
        racing.setattr(server.store, "get", delete_first)
        assert back_up(server.workspace, tmp_path / "backup").lost == []
    restore((fresh := install()).workspace, tmp_path / "backup")
    assert state(fresh) == state(server)


def test_a_failed_backup_or_restore_loses_nothing(server, backup, install, monkeypatch):
    before, fresh = state(server), install()
    intake.upload(server.workspace, "north", "new.jpg", portrait(seed=21))
    for step, side in ((back_up, server), (restore, fresh)):
        with monkeypatch.context() as outage, pytest.raises(ConnectionError):
            outage.setattr(side.store, "get", Mock(side_effect=ConnectionError))
            step(side.workspace, backup)
    assert contents(fresh.workspace)["projects"] == []
    restore(fresh.workspace, backup)
    assert state(fresh) == before


def test_a_wiped_installation_cannot_wipe_its_backup(server, backup, install):
    before, fresh = state(server), install()
    with pytest.raises(PardusError, match="holds the project 'north'"):
        back_up(fresh.workspace, backup)
    for key in list(server.store.keys("")):
        server.store.delete(key)
    back_up(server.workspace, backup)
    restore(fresh.workspace, backup)
    assert state(fresh) == before


def test_a_new_disk_will_do_and_a_killed_runs_draft_is_cleared(server, tmp_path):
    (tmp_path / "lost+found").mkdir()
    back_up(server.workspace, tmp_path)
    (tmp_path / ".partial1/0").mkdir(parents=True)
    assert back_up(server.workspace, tmp_path).copied == 0
    assert list(tmp_path.glob(".partial*")) == []
    assert ("ok", "files") in [finding[:2] for finding in examine(tmp_path, deep=True)]


def test_nothing_is_overwritten(server, backup, studio):
    with pytest.raises(PardusError, match="already has the project 'north'"):
        restore(server.workspace, backup)
    with pytest.raises(PardusError, match="neither empty nor a backup"):
        back_up(server.workspace, studio.folder)


def test_damage_is_named_and_the_rest_is_restored(server, backup, install):
    damaged = first_photo(server).original_key
    (backup / "blobs" / damaged).write_bytes(b"cut short")
    restored = (fresh := install()).pardus("restore", backup)
    assert restored.returncode and damaged in restored.stderr
    assert state(fresh)[0] == state(server)[0]
    (backup / STORE_NAME).write_bytes((backup / STORE_NAME).read_bytes()[:20_000])
    with pytest.raises(PardusError, match="not a whole catalogue"):
        restore(install().workspace, backup)


def test_the_new_installations_tokens_stay_and_revoked_ones_stay_revoked(server, backup, install):
    fresh, shared = install(), tokens.new_secret()
    for side in (server, fresh):
        tokens.adopt(side.workspace.engine, shared)
    tokens.revoke(server.workspace.engine, 1)
    own = tokens.create(fresh.workspace.engine, None, "admin", "operator")
    back_up(server.workspace, backup)
    restore(fresh.workspace, backup)
    assert tokens.find(fresh.workspace.engine, own)
    assert tokens.find(fresh.workspace.engine, shared) is None
