import csv

import numpy as np
import PIL.Image
import pytest

from benchmarks.spotted_coats import coat
from pardus import api
from pardus.errors import PardusError
from pardus.segmentation.confusion import confusion
from pardus.segmentation.metric.segmenter import WEIGHTS

METRIC = "--method", "metric"


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, **options)


def read(path):
    mask = np.array(PIL.Image.open(path))
    assert set(np.unique(mask)) <= {0, 255} and mask.ndim == 2
    return mask > 0


def files(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


@pytest.fixture
def photos(tmp_path, cats):
    for number, (image, mask) in enumerate(cats[:2]):
        save(tmp_path / f"photos/{number}.jpg", image, quality=95)
        save(tmp_path / f"masks/{number}.png", mask)
    return tmp_path / "photos"


def test_a_trained_model_serves_segment_and_identify(command, photos, cats, tmp_path):
    model = tmp_path / "new/cats.safetensors"
    save(photos / "2.jpg", cats[2][0], quality=95)
    said = command(
        "train", *METRIC, "--images", photos, "--masks", tmp_path / "masks", "--out", model
    )
    assert "no mask: '2.jpg'" in said and files(model.parent) == [model.name]
    command("segment", photos / "2.jpg", "--out", tmp_path / "out", *METRIC, "--model", model)
    assert confusion(read(tmp_path / "out/2.png"), cats[2][1]).iou > 0.5
    result = api.identify(
        photos, tmp_path / "result", species="any", segmenter="metric", model=model
    )
    assert result.counts.photos.keys() <= {"identified", "unidentifiable"}


def test_the_default_is_scored_against_true_masks(command, photos, tmp_path):
    said = command("segment", photos, "--out", tmp_path / "out", "--truth", tmp_path / "masks")
    assert float(said.split("IoU")[1].split()[0]) > 0.7


def test_every_photo_gets_a_name_of_its_own(command, cats, tmp_path):
    for name in ["a/x.jpg", "b/x.jpg", "b/X.png", "b/x.jpg.tif", "é 1.2.jpg"]:
        save(tmp_path / "photos" / name, cats[0][0][:40, :40])
    command("spots", tmp_path / "photos", "--out", tmp_path / "out", "--segmenter", "none")
    stems = ["a/x", "b/X.png", "b/x.jpg", "b/x.jpg.tif", "é 1.2"]
    assert files(tmp_path / "out") == [f"{s}.{kind}" for s in stems for kind in ("csv", "png")]


def test_a_mask_has_the_size_of_its_upright_photo(command, cats, tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    save(tmp_path / "x.jpg", np.rot90(cats[0][0]).repeat(6, 0).repeat(6, 1), exif=exif)
    command("segment", tmp_path / "x.jpg", "--out", tmp_path, *METRIC, "--overlays")
    assert confusion(read(tmp_path / "x.png")[::6, ::6], cats[0][1]).iou > 0.5
    assert not PIL.Image.open(tmp_path / "x.overlay.jpg").getexif()


def test_an_unreadable_photo_is_named_and_stops_nothing(command, photos, tmp_path):
    (photos / "0.jpg").write_bytes((photos / "0.jpg").read_bytes()[:900])
    (photos / "gone.jpg").symlink_to("nowhere")
    said = command("segment", photos, "--out", tmp_path / "out", *METRIC)
    assert "0.jpg: the photo is damaged" in said and "gone.jpg" in said
    assert files(tmp_path / "out") == ["1.png"]
    with pytest.raises(PardusError, match="no photo could be read"):
        command("segment", photos / "0.jpg", "--out", tmp_path / "out", *METRIC)
    with pytest.raises(PardusError, match=r"0\.jpg: the photo is damaged"):
        command("train", "--images", photos, "--masks", tmp_path / "masks", "--out", tmp_path / "m")


def test_a_rerun_replaces_its_own_files_and_takes_none_for_a_photo(command, photos):
    for _ in range(2):
        command("segment", photos, "--out", photos / "out", *METRIC, "--overlays")
    assert files(photos / "out") == ["0.overlay.jpg", "0.png", "1.overlay.jpg", "1.png"]


def test_no_photo_mask_or_table_of_the_users_is_overwritten(command, photos, cats, tmp_path):
    save(photos / "2.png", cats[2][0])
    (tmp_path / "0.csv").write_text("notes")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for out in (photos, tmp_path / "masks", tmp_path):
        with pytest.raises(PardusError, match="would be overwritten"):
            command("spots", photos, "--out", out)
    with pytest.raises(PardusError, match="model's file"):
        command("train", "--images", photos, "--masks", photos, "--out", photos / "2.png")
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}


def test_spots_are_written_listed_and_scored(command, tmp_path):
    image, truth = coat(1)
    save(tmp_path / "coat.png", image)
    save(tmp_path / "truth/coat.png", truth)
    said = command(
        "spots", tmp_path / "coat.png", "--out", tmp_path / "out", "--truth", tmp_path / "truth"
    )
    found = read(tmp_path / "out/coat.png")
    rows = list(csv.DictReader((tmp_path / "out/coat.csv").read_text().splitlines()))
    assert sum(int(row["area"]) for row in rows) == found.sum()
    assert all(found[round(float(row["y"])), round(float(row["x"]))] for row in rows)
    assert confusion(found, truth).iou > 0.9 and "0 over, 0 under" in said


def test_spots_keep_within_the_users_masks(command, photos, cats, tmp_path):
    command("spots", photos, "--out", tmp_path / "out", "--masks", tmp_path / "masks")
    found = read(tmp_path / "out/1.png")
    assert found.any() and not (found & ~cats[1][1]).any()


@pytest.mark.parametrize("method", ["default", "maskrcnn", "metric"])
def test_a_missing_or_foreign_model_is_named(command, photos, maskrcnn_model, tmp_path, method):
    foreign = maskrcnn_model if method == "metric" else WEIGHTS
    for model in (tmp_path / "none", tmp_path, photos / "0.jpg", foreign):
        with pytest.raises(PardusError, match=model.name):
            command(
                "segment", photos, "--out", tmp_path / "out", "--method", method, "--model", model
            )


def test_train_refuses_another_methods_option(command, photos, tmp_path):
    with pytest.raises(PardusError, match="metric has no --steps"):
        command(
            "train",
            *METRIC,
            "--images",
            photos,
            "--masks",
            photos,
            "--out",
            tmp_path / "m",
            "--steps",
            1,
        )
