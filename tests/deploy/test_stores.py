"""What any release has stored, every later one opens whole. Nothing here depends on a model."""

import csv
import io
import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select

from pardus.catalogue.tables import Base, Sighting
from pardus.exchange.options import FORMATS, ExportOptions
from pardus.operations.backup import LABEL, restore
from pardus.operations.copying import blobs_of
from pardus.photos.files import STORE_NAME
from pardus.pipeline import exports, upkeep
from pardus.pipeline.workspace import LOCAL_PROJECT as LOCAL
from pardus.results import write_outputs
from pardus.review import history
from tests.deploy import survey
from tests.deploy.pages import crawl
from tests.studio import Studio

ARCHIVES = {path.name.removesuffix(".tar.xz"): path for path in survey.STORES.glob("*.tar.xz")}


@pytest.fixture(params=[*sorted(ARCHIVES), "other models"])
def folder(request, tmp_path):
    """Each release's store, and today's as it will look to a release with other models."""
    folder = tmp_path / "old"
    if request.param in ARCHIVES:
        shutil.unpack_archive(ARCHIVES[request.param], folder, filter="data")
        return folder
    shutil.copytree(request.getfixturevalue("surveyed"), folder)
    with closing(sqlite3.connect(folder / STORE_NAME)) as db, db:
        db.execute("UPDATE photos SET segmented_with = 'old' WHERE segmented_with NOT NULL")
        db.execute("UPDATE sightings SET described_with = 'old', scored_with = 'old'")
        db.execute("UPDATE segments SET fingerprint = 'old'")
    for path in list(folder.rglob("features-*")):
        path.rename(path.with_name("features-old"))
    for path in (*folder.rglob("features-old"), *folder.glob("blobs/*/index/*")):
        path.write_bytes(b"a format that only its own release reads")
    return folder


def raw_rows(folder):
    with closing(sqlite3.connect(folder / STORE_NAME)) as db:
        db.row_factory = sqlite3.Row
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        return {
            name: [dict(row) for row in db.execute(f"SELECT * FROM {name} ORDER BY 1, 2")]
            for name in tables & Base.metadata.tables.keys()
        }


def holds(new_rows, old_rows):
    return all(old.items() <= new.items() for new, old in zip(new_rows, old_rows, strict=True))


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_there_is_a_store_and_the_next_will_use_every_table(studio):
    assert ARCHIVES
    assert [name for name, rows in survey.contents(studio.workspace).items() if not rows] == []


def test_an_old_store_keeps_every_row_and_gives_the_same_table(folder):
    before, written = raw_rows(folder), (folder / "sightings.csv").read_bytes()
    studio = Studio(folder)
    after = raw_rows(folder)
    assert [name for name in before if not holds(after[name], before[name])] == []
    assert survey.contents(studio.workspace).keys() == after.keys()
    write_outputs(studio, folder)
    assert holds(table((folder / "sightings.csv").read_bytes()), table(written))
    assert "Kali" in (folder / "report.html").read_text()
    with studio.workspace.reading() as db:
        assert blobs_of(db).keys() <= set(studio.workspace.blobs.keys(""))


def test_an_old_store_can_be_browsed_and_exported(folder):
    workspace = Studio(folder).workspace
    assert any("Torn ear — seen with cubs" in page for page in crawl(workspace, LOCAL).values())
    for format in FORMATS:
        assert b"".join(exports.export(workspace, LOCAL, format, ExportOptions()).chunks())


def test_names_and_decisions_outlast_new_models_and_can_still_be_undone(folder):
    def names(rows):
        return {row.image: (row.status, row.flank_id, row.individual_id, row.name) for row in rows}

    studio = Studio(folder)
    before = studio.rows()
    studio.screen.margin, studio.screen.fingerprint = 1, "a later segmenter"
    with studio.writing() as db:
        upkeep.reprocess(db, LOCAL)
        (merge,) = history.history(db, LOCAL, limit=1)
    studio.finish()
    assert studio.screen.seen == 6
    assert names(studio.rows()) == names(before)
    history.undo(studio.workspace, LOCAL, merge.id, who="tester")
    rows = survey.by_name(studio.rows())
    assert rows["b1"].flank_id != rows["b2"].flank_id


@pytest.mark.stack
def test_an_old_store_restores_as_a_backup(folder, install):
    (folder / LABEL).write_text('{"version": 1}')
    server = install().workspace
    assert restore(server, folder).lost == []
    restored, old = survey.contents(server), survey.contents(Studio(folder).workspace)
    for name in ("individuals", "flanks", "decisions", "actions", "edits", "files"):
        assert restored[name] == old[name]
    with server.reading() as db:
        assert db.scalars(select(Sighting).where(upkeep.OUTDATED)).all() == []
