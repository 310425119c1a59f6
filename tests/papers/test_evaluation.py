import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import pardus.cli.clustering  # noqa: F401
from pardus.cli.app import app
from pardus.errors import PardusError
from pardus.evaluation import Tally, evaluate, measure
from pardus.exchange.matrix import read_matrix

SIGHTINGS = """image,status,width,height,flank_id
a/1.jpg,identified,10,10,F2
a/1.jpg,identified,50,50,F1
a/2.jpg,identified,9,9,F1
'=3.jpg,identified,9,9,F2
b/4.jpg,empty,,,
b/5.jpg,unidentifiable,90,90,
b/5.jpg,identified,9,9,F2
b/2.jpg,identified,9,9,F3
"""


@pytest.fixture
def score(tmp_path):
    def run(labels):
        (tmp_path / "sightings.csv").write_text(SIGHTINGS)
        (tmp_path / "labels.csv").write_text(labels)
        return evaluate(tmp_path, tmp_path / "labels.csv")

    return run


def test_measures_of_a_worked_example():
    result = measure("aabbbccd", [1, 1, 2, 2, 3, 4, 4, 4])
    assert result.correct == Tally(1, 2)
    assert result.partial == Tally(2, 3)
    assert result.incorrect == Tally(1, 3)
    assert (result.precision, result.recall) == (3 / 5, 3 / 5)
    assert (result.misplaced, result.count_error) == (1, 0)
    assert result.ari == pytest.approx((3 - 25 / 28) / (5 - 25 / 28))


@given(st.lists(st.integers(0, 30), min_size=1, max_size=20))
def test_a_renamed_truth_is_perfect(labels):
    result = measure(labels, [f"F{label}" for label in labels])
    assert (result.ami, result.ari, result.precision, result.recall) == (1, 1, 1, 1)
    assert result.correct == Tally(len(set(labels)), len(labels))


def test_a_photo_counts_by_its_largest_sighting_or_as_a_group_of_one(score):
    result = score("image,identity\na/1.jpg,x\na/2.jpg,x\n=3.jpg,y\nb/4.jpg,z\nb/5.jpg,w\n6.jpg,w")
    assert (result.ami, result.found_count, result.unlabelled, result.missing) == (1, 4, 1, 1)


def test_labels_may_spell_paths_another_way(score):
    result = score("File;ID\n1.JPG;x\nC:\\photos\\a\\2.jpg;x\n./b/2.jpg;y\nb/4.jpg;NA\n")
    assert (result.photos, result.ami) == (3, 1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("2.jpg,x", "could be"),
        ("a/1.jpg,x\na/1.jpg,y", "both 'x' and 'y'"),
        ("a/1.jpg,x\na/2.jpg,X", "only in case"),
        ("c/=3.jpg,x\nd/=3.jpg,x", "another path"),
        ("9.jpg,x", "no identity to any photo"),
    ],
)
def test_ambiguous_labels_are_refused(score, rows, message):
    with pytest.raises(PardusError, match=message):
        score(f"image,identity\n{rows}\n")


def test_evaluate_prints_a_table_or_json(score, tmp_path):
    score("image,identity\na/1.jpg,x\na/2.jpg,y\n")
    command = ["evaluate", str(tmp_path), "--labels", str(tmp_path / "labels.csv")]
    assert "-1 (1 found, 2 true)" in CliRunner().invoke(app, command).output
    assert json.loads(CliRunner().invoke(app, [*command, "--json"]).output)["misplaced"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "0,1.5,2\n3,0,0\n4,5,0\n",
        "Scores\n\ninf;1,5;2\n3;inf;NA\n4;5;inf\n",
        "0;1,500;2,0\n3;0;0\n4;5;0\n",
        ",1.5,2\n3,,0\n4,5,\n",
        "a,b,c\n0,1.5,2\n3,0,0\n4,5,0\n",
        "0,1,2\n0,1.5,2\n3,0,0\n4,5,0\n",
        "a,0,1.5,2\nb,3,0,0\nc,4,5,0\n",
        "a,b,c\na,0,1.5,2\nb,3,0,0\nc,4,5,0\n",
        ",0,1,2\n0,0,1.5,2\n1,3,0,0\n2,4,5,0\n",
        "id,17,9,30\n17,0,1.5,2\n9,3,0,0\n30,4,5,0\n",
        ",V1,V2,V3\n1,0,1.5,2\n2,3,0,0\n3,4,5,0\n",
        "image\tc\ta\tb\na\t2\t0\t1.5\nb\t0\t3\t0\nc\t0\t4\t5\n",
    ],
)
def test_a_matrix_reads_the_same_however_it_is_saved(tmp_path, text):
    (tmp_path / "m.csv").write_text(text)
    assert read_matrix(tmp_path / "m.csv").tolist() == [[0, 1.5, 2], [3, 0, 0], [4, 5, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,7,2\n3,0,1\n", "line 1: the matrix must be square"),
        ("0,7\n3,0\n4,4\n", "square"),
        ("0,7,2\n3,0\n4,5,0\n", "line 2"),
        ("0,x,2\n3,0,0\n4,5,0\n", "'x' is not a number"),
        ("hello\n", "no scores"),
        ("", "empty"),
        ('0,"1,800"\n950,0\n', "thousands"),
        ("0;1.800\n12,5;0\n", "thousands"),
    ],
)
def test_a_broken_matrix_is_refused(tmp_path, text, message):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(PardusError, match=message):
        read_matrix(tmp_path / "m.csv")


@pytest.mark.parametrize("method", ["graph", "paper", "plain", "spectral"])
def test_cluster_writes_a_row_for_each_row(tmp_path, method):
    scores, out = tmp_path / "m.csv", tmp_path / "new" / "out.csv"
    truth, rng = np.arange(18) % 6, np.random.default_rng(0)
    matrix = rng.lognormal(0, 0.3, (18, 18)) * np.where(np.equal.outer(truth, truth), 100, 1)
    np.savetxt(scores, matrix, delimiter=",")
    CliRunner().invoke(app, ["cluster", str(scores), "--out", str(out), "--method", method])
    assert out.read_text().split() == ["row,cluster", *(f"{i},{i % 6}" for i in range(18))]


def test_cluster_never_overwrites_its_input(tmp_path):
    (scores := tmp_path / "m.csv").write_text("0\n")
    result = CliRunner().invoke(app, ["cluster", str(scores), "--out", str(scores)])
    assert "overwrite" in str(result.exception)
    assert scores.read_text() == "0\n"
