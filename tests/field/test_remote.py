import subprocess
import sys
import zipfile

import pytest

from pardus.synthetic import photo
from tests.field.ledger import TABLE, lines, records


def test_the_commands_need_nothing_beyond_the_client():
    modules = "cli.exchange", "exchange.sources", "exchange.saving", "exchange.megadetector"
    code = f"import sys, {', '.join(f'pardus.{name}' for name in modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "PIL", "sqlalchemy", "pyproj", "openpyxl"} & set(loaded)


@pytest.mark.stack
def test_a_catalogue_and_a_table_go_to_a_server_and_a_history_comes_back(stack, tmp_path):
    def run(*arguments):
        done = stack.pardus(*map(str, arguments), "--project", project)
        assert done.returncode == 0, done.stderr
        return done.stdout

    project = stack.project(species="any")
    for coat, side in enumerate(("left", "right")):
        (tmp_path / f"{side}.jpg").write_bytes(photo(coat, coat, side=side, width=720))
    (tmp_path / "stations.csv").write_text(TABLE)
    (tmp_path / "known.csv").write_text(
        "image,name,side,station,taken\n"
        "left.jpg,Amy,L,A,2024-03-02 01:00\nright.jpg,Amy,R,B,2024-03-05 20:00\n"
    )
    assert "Names: 1" in run("import", tmp_path / "known.csv")
    assert "3 stations" in run("deployments", tmp_path / "stations.csv")
    stack.settle(project)
    run("export", "sightings", "--out", tmp_path / "sightings.csv")
    rows = records((tmp_path / "sightings.csv").read_bytes())
    assert [(row["name"], row["side"]) for row in rows] == [("Amy", "left"), ("Amy", "right")]
    assert "1 linked" in run("export", "secr", "--out", tmp_path / "secr.zip")
    captures = lines(zipfile.ZipFile(tmp_path / "secr.zip").read("captures.txt"))
    assert [row[2:] for row in captures] == [["1", "A"], ["5", "B"]]
    run("export", "report", "--out", tmp_path)
    assert all(part in (tmp_path / "report.html").read_text() for part in ("Amy", "data:image"))
    run("export", "camtrap-dp", "--photos", "--out", tmp_path / "dp")
    assert len(list((tmp_path / "dp/media").iterdir())) == 2
