import os
import shutil

import pytest

from pardus.photos.files import MAX_BYTES, list_photos
from pardus.pipeline.intake import follow_folder
from pardus.pipeline.workspace import LOCAL_PROJECT
from tests.studio import partition, portrait


@pytest.fixture
def card(tmp_path):
    folder = tmp_path / "card"
    folder.mkdir()
    for seed, name in enumerate(("a.jpg", "b.JPG")):
        (folder / name).write_bytes(portrait(1, seed=seed))
    return folder


def follow(studio, folder):
    follow_folder(studio.workspace, LOCAL_PROJECT, list_photos(folder), lambda _: None)
    return studio.finish()


def test_bad_files_get_a_status_and_a_reason_and_stop_nothing(studio, card):
    whole = portrait(2)
    (card / "empty.jpg").touch()
    (card / "also empty.jpg").touch()
    (card / "text.jpg").write_text("not a photo")
    (card / "cut.jpg").write_bytes(whole[: len(whole) // 2])
    (card / "dangling.jpg").symlink_to(card / "nowhere")
    os.mkfifo(card / "pipe.jpg")
    with (card / "huge.jpg").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    reasons = {
        "empty": "is empty",
        "also empty": "is empty",
        "text": "not a JPEG",
        "cut": "truncated",
        "dangling": "No such file",
        "pipe": "not a regular file",
        "huge": "larger than 64 MiB",
    }
    rows = follow(studio, card)
    for name, reason in reasons.items():
        assert rows[f"{name}.jpg"].status == "unreadable"
        assert reason in rows[f"{name}.jpg"].reason
    assert partition(rows.values()) == [["a.jpg", "b.JPG"]]
    assert follow(studio, card) == rows


def test_a_rerun_does_only_what_is_new(studio, card):
    before = follow(studio, card)
    (card / "c.jpg").write_bytes(portrait(1, seed=2))
    assert follow(studio, card)["c.jpg"].flank_id == before["a.jpg"].flank_id
    assert studio.screen.seen == 3


def test_a_file_that_was_still_being_copied_is_read_again(studio, card):
    whole = portrait(1, seed=2)
    for data, status in ((whole[:3000], "unreadable"), (whole, "identified")):
        (card / "c.jpg").write_bytes(data)
        follow(studio, card)
        assert [row.status for row in studio.rows() if row.image == "c.jpg"] == [status]


def test_a_removed_photo_leaves_the_result_and_returns_with_its_name(studio, card, tmp_path):
    (card / "c.jpg").write_bytes(portrait(2))
    before = follow(studio, card)
    shutil.move(card / "c.jpg", tmp_path)
    assert set(follow(studio, card)) == {"a.jpg", "b.JPG"}
    shutil.move(tmp_path / "c.jpg", card)
    assert follow(studio, card) == before
    assert studio.screen.seen == 3


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_folder_gives_the_same_result(studio, card, tmp_path, carry):
    follow(studio, card)
    before = studio.rows()
    carry(card, tmp_path / "elsewhere")
    follow(studio, tmp_path / "elsewhere")
    assert studio.rows() == before


def test_another_folder_joins_the_result_after_the_first_is_unplugged(studio, card, tmp_path):
    follow(studio, card)
    shutil.rmtree(card)
    (tmp_path / "second").mkdir()
    (tmp_path / "second" / "c.jpg").write_bytes(portrait(1, seed=2))
    assert partition(follow(studio, tmp_path / "second").values()) == [["a.jpg", "b.JPG", "c.jpg"]]


def test_odd_names_are_kept_and_other_files_are_named(studio, card):
    for seed, name in enumerate(("=1+1 %41 é#?.jpg", os.fsdecode(b"latin\xe9.jpg"))):
        (card / name).write_bytes(portrait(1, seed=seed + 2))
    for name in ("clip.AVI", "._a.jpg", "Thumbs.db"):
        (card / name).write_bytes(b"0")
    (card / "loop").symlink_to(card)
    assert partition(follow(studio, card).values()) == [
        ["=1+1 %41 é#?.jpg", "a.jpg", "b.JPG", "latin\\xe9.jpg"]
    ]
    assert [path.name for path in list_photos(card).skipped] == ["._a.jpg", "Thumbs.db", "clip.AVI"]
