"""CPU time of placing, linking, the exports and the report on a small and a large survey.

One photo in ten shows an animal. The ratio of the two shows what grows faster than the survey.
Give a folder to keep the surveys in, and to use them again.
"""

import sys
import tempfile
import time
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from sqlalchemy import insert, select, update
from sqlalchemy.orm import joinedload

from benchmarks import big_survey
from pardus.catalogue.projects import get_project
from pardus.catalogue.tables import DONE, File, Flank, Photo, Sighting
from pardus.exchange.options import ExportOptions
from pardus.photos.metadata import Metadata
from pardus.pipeline import exports, intake, placing
from pardus.pipeline.linking import relink
from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace

SIZES = 10_000, 100_000
FEED = 100  # photos that are added one at a time


def table(clock_offset):
    rows = (
        f"Station{n},{-24 + n // 20 * 0.02},{31 + n % 20 * 0.02},2020-01-01,2020-06-30,UTC+2,"
        + (clock_offset if n == 7 else "")
        for n in range(big_survey.STATIONS)
    )
    return "\n".join(["station,latitude,longitude,start,end,timezone,clock offset", *rows]).encode()


def make(folder, size):
    big_survey.make(folder, size // 10)
    rng, workspace = np.random.default_rng(1), Workspace.local(folder)
    photos, files = [], []
    for number in range(size, 2 * size - size // 10):
        clock = datetime(2020, 1, 1) + timedelta(minutes=int(rng.integers(180 * 24 * 60)))
        row = {"id": number, "project_id": LOCAL_PROJECT, "sha256": rng.bytes(32).hex()}
        photos.append(row | {"clock": clock, "stage": DONE, "content": "empty", "status": "empty"})
        station = number % big_survey.STATIONS
        files.append({"photo_id": number, "path": f"Station{station}/Camera0/IMG_{number}.JPG"})
    with workspace.writing(LOCAL_PROJECT) as db:
        db.execute(update(Photo).values(clock=Photo.taken))
        db.execute(insert(Photo), photos)
        db.execute(insert(File), files)
    placing.set_deployments(workspace, LOCAL_PROJECT, table(""))


def measure(folder):
    workspace, seconds = Workspace.local(folder), defaultdict(float)

    def timed(name, work, *arguments, share=1):
        start = time.process_time()
        work(*arguments)
        seconds[name] += (time.process_time() - start) * share

    for offset in ("1 h", ""):
        change = placing.set_deployments, workspace, LOCAL_PROJECT, table(offset)
        timed("correct a clock", *change, share=1 / 2)
    with workspace.reading() as db:  # Nothing that is done here is kept.
        flanks = db.scalars(select(Flank).where(Flank.size > 0)).all()
        timed("link all flanks", relink, db, get_project(db, LOCAL_PROJECT), flanks, [])
        numbers = [flank.id for flank in flanks]
    for number in range(FEED):
        clock = datetime(2020, 2, 1) + timedelta(number)
        arrival = intake.Arrival(f"Station{number}/Camera0/new.JPG", "0" * 64, Metadata(clock))
        with workspace.reading() as db:
            timed("place one photo", intake.register, db, LOCAL_PROJECT, arrival, share=1 / FEED)
            flank = db.get(Flank, numbers[number * len(numbers) // FEED])
            members = db.query(Sighting).filter_by(flank=flank)
            members = members.options(joinedload(Sighting.photo)).all()
            change = relink, db, get_project(db, LOCAL_PROJECT), [flank], members
            timed("link after one photo", *change, share=1 / FEED)
    for format in ("secr", "oscr", "camtrap-dp", "report"):
        timed(format, export, workspace, format, folder)
    return seconds


def export(workspace, format, folder):
    made = exports.export(workspace, LOCAL_PROJECT, format, ExportOptions())
    (folder / made.filename).write_bytes(b"".join(made.chunks()))


def main(root):
    columns = []
    for size in SIZES:
        if not (folder := root / str(size)).exists():
            make(folder, size)
        columns.append(measure(folder))
    print(f"| CPU seconds | {SIZES[0]:,} photos | {SIZES[1]:,} photos | Ratio |\n|---|---|---|---|")
    for name, small in columns[0].items():
        large = columns[1][name]
        print(f"| {name} | {small:.3g} | {large:.3g} | {large / small:.1f} |")
    print(f"The larger report has {(folder / 'report.html').stat().st_size / 1e6:.0f} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
