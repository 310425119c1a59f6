"""The command itself, with the real models."""

import csv
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

import pytest

import pardus
from pardus.evaluation import evaluate
from pardus.synthetic import write_survey

PARDUS = Path(sys.executable).with_name("pardus")


def read_rows(folder):
    with (folder / "sightings.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def segmented(folder):
    uri = f"file:{folder}/catalogue.sqlite?mode=ro"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(uri, uri=True)) as db:
        return db.execute("SELECT count(segmented_with) FROM photos").fetchone()[0]
    return 0


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    write_survey(folder, sizes=(4, 3, 2, 1))
    return folder


def test_a_run_that_is_interrupted_and_then_killed_resumes(survey, tmp_path):
    before = {path: path.read_bytes() for path in survey.rglob("*.jpg")}
    command = [PARDUS, "identify", survey / "photos", "--out", tmp_path]
    for stop in (signal.SIGINT, signal.SIGKILL):
        done = segmented(tmp_path)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            while segmented(tmp_path) == done and process.poll() is None and done < len(before):
                time.sleep(0.02)
            process.send_signal(stop)
            said = process.stderr.read()
        assert "Traceback" not in said
        assert ("Run the same command" in said) == (process.returncode == 130)
    left = len(before) - segmented(tmp_path)
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Flanks: 4" in run.stdout
    assert (f"segmentation: 0/{left}" in run.stderr) == (left > 0)
    assert evaluate(tmp_path, survey / "labels.csv").ami == pytest.approx(1)
    assert (
        sorted(row["status"] for row in read_rows(tmp_path)) == ["empty"] * 2 + ["identified"] * 10
    )
    assert {path: path.read_bytes() for path in survey.rglob("*.jpg")} == before


def test_the_report_needs_no_other_file_and_keeps_names_as_text(survey, tmp_path):
    photos = shutil.copytree(survey / "photos", tmp_path / "photos")
    for number, path in enumerate(sorted(photos.rglob("*.jpg"))):
        path.rename(photos / f"=<img src=x>{number}.jpg")
    result = pardus.identify(photos, photos / "result")
    page = (result.folder / "report.html").read_text()
    assert (page.count("<image "), page.count('href="data:image/jpeg')) == (10, 10)
    assert page.count('aria-label="Matched spots"') == 10 - result.counts.flanks
    assert "<img src=x>" not in page
    assert all(row["image"].startswith("'=") for row in read_rows(result.folder))
    assert pardus.identify(photos, photos / "result").rows == result.rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"species": "dragon"}, "dragon"),
        ({"method": "magic"}, "graph, paper"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_setting_is_named(survey, tmp_path, options, message):
    with pytest.raises(pardus.PardusError, match=message):
        pardus.identify(survey / "photos", tmp_path, **options)


def test_no_photos_give_an_empty_result(tmp_path):
    result = pardus.identify(tmp_path, tmp_path / "result")
    assert (result.rows, result.counts.animals, read_rows(result.folder)) == ([], "0", [])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("identify nowhere --out result", "nowhere is not a folder"),
        ("identify . --out table.csv", "table.csv is a file, where a result folder"),
        ("identify . --out result --deployments typo.csv", "typo.csv: no such file"),
        ("deployments result table.csv", "table.csv is a file, where a result folder"),
        ("review nowhere", "there is no result folder nowhere"),
        ("token list", "DIR/services.env"),
    ],
)
def test_a_slip_is_one_line_of_error(tmp_path, words, message):
    (tmp_path / "table.csv").touch()
    command = [PARDUS, *words.split()]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env={})
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert message in run.stderr


def test_a_folder_with_no_photos_is_pointed_out(tmp_path):
    command = [PARDUS, "identify", tmp_path, "--out", tmp_path / "result"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Is that the right folder?" in run.stderr


def test_exports_of_an_unfinished_result_say_so(survey, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pardus.identify(survey / "photos", tmp_path, progress=interrupt)
    command = [PARDUS, "export", "report", tmp_path, "--out", tmp_path]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert run.stdout == f"Photos not finished yet: 12.\nWritten: {tmp_path / 'report.html'}\n"
    assert "Photos not finished yet" in (tmp_path / "report.html").read_text()


def test_the_version_is_shown():
    shown = subprocess.check_output([PARDUS, "--version"], text=True)
    assert shown == f"pardus {version('pardus')}\n"


def test_a_damaged_result_is_named_and_left_as_it_is(tmp_path):
    (store := tmp_path / "result/catalogue.sqlite").parent.mkdir()
    store.write_text("not a database")
    with pytest.raises(pardus.PardusError, match=r"catalogue\.sqlite: file is not a database"):
        pardus.identify(tmp_path, store.parent)
    assert store.read_text() == "not a database"


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", PARDUS, "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert not loaded & {"numpy", "torch", "sqlalchemy", "grpc", "cv2", "pydantic"}


def test_real_leopards_are_told_apart(material, tmp_path):
    leopards = material / "data" / "leopards"
    pardus.identify(leopards / "images", tmp_path)
    found = evaluate(tmp_path, leopards / "labels.csv")
    assert found.ami >= 0.94
    assert found.misplaced == 0
