import os
from unittest.mock import patch

import pytest
from sqlalchemy import select, update

from pardus.catalogue.tables import Photo, Sighting
from pardus.operations.move import move
from pardus.photos.files import STORE_NAME
from pardus.v1.jobs_pb2 import Job
from pardus_services.operations.doctor import examine
from pardus_services.runtime import tokens
from pardus_services.stack.up import free_port

pytestmark = pytest.mark.stack


def faults(variables, folder=None, deep=False):
    with patch.dict(os.environ, variables, clear=True):
        found = [finding for finding in examine(folder, deep) if finding.level == "FAULT"]
    return "\n".join(f"{finding.subject}: {finding.text}" for finding in found)


@pytest.fixture
def server(surveyed, install):
    server = install()
    move(server.workspace, surveyed, "north")
    tokens.create(server.workspace.engine, None, "admin", "operator")
    return server


def test_sound_stores_have_no_fault(server, surveyed):
    assert faults(server.variables, deep=True) == faults({}, surveyed, deep=True) == ""


def test_each_wrong_setting_is_named_and_no_secret_is_shown(server):
    database = server.variables["PARDUS_DATABASE_URL"].replace("pardus:", "pardus:wrong")
    wrong = {"PARDUS_S3_SECRET_KEY": "wrong", "PARDUS_NATS_TOKEN": "wrong"}
    wrong |= {"PARDUS_SERVER": f"127.0.0.1:{free_port()}", "PARDUS_TOKEN": "wrong"}
    run = server.pardus("doctor", PARDUS_DATABASE_URL=database, **wrong)
    assert (run.returncode, run.stderr) == (1, "pardus: faults found: 4\n")
    for hint in ("password authentication", "PARDUS_S3_", "PARDUS_NATS_", "is unavailable"):
        assert hint in run.stdout
    assert "wrong" not in run.stdout
    assert "PARDUS_S3_URL: not set" in faults(server.variables | {"PARDUS_S3_URL": ""})


def test_stores_that_are_not_set_up_or_belong_to_a_later_release(install, server):
    assert faults(install(set_up=False).variables).count("run `pardus setup`") == 2
    assert "nobody can get in" in faults(install().variables)
    server.execute("UPDATE alembic_version SET version_num = '9999'")
    assert "newer release" in faults(server.variables)


def test_work_that_nobody_is_doing(server):
    server.queue.publish(Job(stage="features", project="north", photo=1))
    try:
        assert faults(server.variables).startswith("features: no worker is running, with 1 job ")
        server.queue.on_wake("features", lambda: None)
        assert faults(server.variables) == ""
    finally:
        server.queue.acknowledge(server.queue.take("features", "bulk"))


def test_failures_old_features_and_lost_files(server):
    with server.workspace.writing("north") as db:
        sighting = db.scalars(select(Sighting)).first()
        sighting.photo.status, sighting.photo.failure = "failed", "scoring failed: no memory"
        db.execute(update(Sighting).values(scored_with="an earlier scorer"))
        server.store.delete(db.get(Photo, sighting.photo_id).original_key)
        server.store.delete(sighting.chip_key)
    for deep in (False, True):
        found = faults(server.variables, deep=deep)
        assert "no memory" in found and "pardus retry --project north" in found
        assert "pardus reprocess --project north" in found
        assert "2 are missing, such as the photo 'ridge/a1.jpg'" in found


def test_a_damaged_result_and_a_machine_without_models(studio, tmp_path):
    studio.workspace.engine.dispose()
    (studio.folder / STORE_NAME).write_bytes(b"not a catalogue")
    assert "not a whole catalogue" in faults({}, studio.folder)
    assert "pardus models" in faults({"PARDUS_MODELS": str(tmp_path)})


def test_a_running_stack_has_every_worker(stack):
    with patch.dict(os.environ):
        found = {finding.subject: finding.level for finding in examine(stack.folder, False)}
    parts = ("database", "store", "queue", "segmentation", "features", "scoring", "clustering")
    assert {found[part] for part in (*parts, "gateway")} == {"ok"}
