"""A small result that uses every table. `make store-fixture` saves it as this release's."""

import shutil
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select, text, update

from pardus.catalogue.tables import Base, Individual, Photo, Project, Question, Token, now
from pardus.exchange.sightings import sightings_csv
from pardus.operations import retention
from pardus.photos.decoding import decode, encode_jpeg, shrink
from pardus.pipeline import intake, placing, upkeep
from pardus.pipeline.workspace import LOCAL_PROJECT as LOCAL
from pardus.review import corrections, decisions, history
from pardus.review.conflicts import Contradiction
from tests.studio import Studio, portrait

STORES = Path(__file__).with_name("stores")
COATS = {"deleted": 9, "a1": 1, "a2": 1, "b1": 2, "b2": 2, "c": 3, "empty": None, "dropped": None}
DEPLOYMENTS = b"""station,latitude,longitude,start,end,timezone
ridge,-1.5,35.1,2024-06-01,2024-06-30,Africa/Nairobi
"""


def shot(name):
    """Photos of one coat differ only after their last pixel, so that the archive is small."""
    pixels = decode(portrait(*filter(None, [COATS[name]]))).pixels
    return encode_jpeg(shrink(pixels, 400)) + name.encode()


def insist(decide, workspace, *arguments, project=LOCAL):
    """Decide, in place of any earlier decision to the contrary."""
    try:
        return decide(workspace, project, *arguments, who="tester")
    except Contradiction as earlier:
        return decide(workspace, project, *arguments, who="tester", replace=earlier.token)


def by_name(rows):
    return {Path(row.image).stem: row for row in rows}


def age(workspace, project=LOCAL, *conditions):
    """Make photos a hundred days older."""
    with workspace.writing(project) as db:
        old = update(Photo).filter_by(project_id=project).where(*conditions)
        db.execute(old.values(received=now() - timedelta(days=100)))


def make(folder):
    """Decisions settle every flank, so that the outcome does not depend on the scorer.

    a1 and a2 are the left of Kali and c is her right. b1 and b2 were split, then merged, which
    is the last action.
    """
    studio = Studio(folder)
    workspace, ids = studio.workspace, {}
    for day, name in enumerate(COATS):
        taken = {"taken": f"2024-06-{max(day, 1):02d}T20:00:{day:02d}"}
        ids[name] = intake.upload(
            workspace, LOCAL, f"ridge/{name}.jpg", shot(name), stated=taken
        ).id
    intake.upload(workspace, LOCAL, "ridge/copy.jpg", shot("a1"))
    intake.upload(workspace, LOCAL, "ridge/broken.jpg", b"not a photo")
    placing.set_deployments(workspace, LOCAL, DEPLOYMENTS)
    studio.finish()
    upkeep.delete_photo(workspace, LOCAL, ids["deleted"])

    def row(name):
        return by_name(studio.rows())[name]

    def answer(first, verdict, second):
        pair = row(first).sighting_id, row(second).sighting_id
        return insist(decisions.answer, workspace, *pair, verdict)

    for name in ("a1", "b1", "b2", "c"):
        insist(corrections.overrule_sighting, workspace, row(name).sighting_id, "usable")
    answer("a1", "same", "a2")
    for pair in ("a1 b1", "a1 b2", "a1 c", "b1 c", "b2 c", "b1 b2"):
        answer(pair.split()[0], "different", pair.split()[1])
    insist(corrections.set_side, workspace, row("a1").sighting_id, "left")
    answer("a1", "linked", "c")
    with workspace.reading() as db:
        kali = db.scalar(select(Individual).filter_by(number=int(row("a1").individual_id[1:])))
    about = {"name": "Kali", "sex": "female", "notes": "Torn ear — seen with cubs"}
    corrections.describe(workspace, LOCAL, kali.code, version=kali.version, who="tester", **about)
    mistake = insist(corrections.overrule_photo, workspace, ids["empty"], "person")
    history.undo(workspace, LOCAL, mistake.action.id, who="tester")
    insist(decisions.merge, workspace, row("b1").flank_id, row("b2").flank_id)

    age(workspace, LOCAL, Photo.id == ids["dropped"])
    with studio.writing() as db:
        db.get(Project, LOCAL).retention_days = 30
        db.add(Token(digest="0" * 64, role="read", label="tester", revoked=True))
        ends = {"first_id": row("a1").sighting_id, "second_id": row("b1").sighting_id}
        db.merge(Question(project_id=LOCAL, kind="link", probability=0.5, value=1, **ends))
    retention.enforce(workspace)
    with studio.writing() as db:
        db.get(Project, LOCAL).retention_days = None
    (folder / "sightings.csv").write_bytes(sightings_csv(studio.rows()))
    return studio


def contents(workspace, *leaving_out):
    """Every row of every table, less the tables and columns named."""
    with workspace.reading() as db:
        return {
            table.name: [
                {column: value for column, value in row.items() if column not in leaving_out}
                for row in db.execute(select(table).order_by(*table.primary_key)).mappings()
            ]
            for table in Base.metadata.sorted_tables
            if table.name not in leaving_out
        }


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        engine = make(Path(scratch)).workspace.engine
        with engine.connect() as connection:
            assert not connection.execute(text("PRAGMA foreign_key_check")).all()
        engine.dispose()
        STORES.mkdir(exist_ok=True)
        print(shutil.make_archive(STORES / version("pardus"), "xztar", scratch))
