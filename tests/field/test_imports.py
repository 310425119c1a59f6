import json
import re
import shutil
from datetime import datetime

import pytest
from typer.testing import CliRunner

import pardus.cli.exchange  # noqa: F401
from pardus import api
from pardus.catalogue.tables import Decision, Individual, Sighting
from pardus.cli.app import app
from pardus.errors import PardusError
from pardus.exchange.megadetector import read_detections
from pardus.exchange.sources import read_source
from pardus.pipeline.local import Runner
from pardus.pipeline.workspace import Workspace
from tests.field.ledger import TABLE, lines
from tests.studio import BlueScreen, portrait


class Told(BlueScreen):
    """Keeps the boxes that it was given."""

    def observe(self, frame, species, detections=None):
        self.boxes = [*getattr(self, "boxes", []), detections]
        return super().observe(frame, species)


@pytest.fixture(autouse=True)
def screen(monkeypatch):
    screen = Told()
    monkeypatch.setattr(Runner, "observer", lambda *_: screen)
    return screen


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder


def stored(out, table):
    with Workspace.local(out).reading() as db:
        return db.query(table).all()


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_folder_for_each_animal_names_later_photos_and_imports_only_once(tmp_path):
    known = {
        "Amy/left/1.jpg": portrait(1),
        "Amy/right/1.jpg": portrait(2),
        "Amy/right/2.jpg": portrait(3),
        "=Bea_Left/1.jpg": portrait(4),
        "Cal/crop.jpg": portrait(),
    }
    catalogue, out = write(tmp_path / "known", known), tmp_path / "out"
    first = api.bring_in(catalogue, out)
    assert [row.name for row in first.rows] == ["=Bea", "Amy", "Amy", "Amy", "Cal"]
    assert (first.counts.flanks, first.counts.most_animals) == (4, 3)
    assert {row.station for row in first.rows} == {""}
    assert api.bring_in(catalogue, out).rows == first.rows
    assert (len(stored(out, Decision)), len(stored(out, Individual))) == (2, 4)
    cards = write(tmp_path / "cards", {"A/1.jpg": portrait(2, seed=5), "B/1.jpg": portrait(4)})
    rows = {row.image: row for row in api.identify(cards, out).rows}
    assert (rows["A/1.jpg"].name, rows["B/1.jpg"].station) == ("Amy", "B")
    table = write(tmp_path, {"stations.csv": "station\nA\nB"}) / "stations.csv"
    assert "not in the table" not in run("deployments", table, out)


def test_a_table_keeps_lookalikes_apart_and_gives_no_name_in_a_frame_of_two(tmp_path):
    photos = {"A/x/1.jpg": portrait(1), "B/x/1.jpg": portrait(1, seed=1), "2.jpg": portrait(2, 3)}
    api.identify(write(tmp_path / "cards", photos), out := tmp_path / "out")
    table = "File;ID;Sex\nA\\x\\1.jpg;Amy;F\nB/x/1.jpg;Bea;\n2.jpg;Cal;\nlost.jpg;Dot;"
    result = api.bring_in(
        write(tmp_path, {"known.csv": table}) / "known.csv", out, photos=tmp_path / "cards"
    )
    assert [row.name for row in result.rows[2:]] == ["Amy", "Bea"]
    assert "Cal" not in [row.name for row in result.rows]
    assert [animal.name for animal in stored(out, Individual) if animal.sex == "female"] == ["Amy"]
    assert "'lost.jpg'" in result.notes[1] and "'2.jpg'" in result.notes[2]
    write(tmp_path, {"cards/A/known.csv": "image,name\n1.jpg,Zoe"})
    again = api.bring_in(tmp_path / "cards/A/known.csv", out)
    assert again.rows == result.rows and "keep the name" in again.notes[1]
    write(tmp_path, {"cards/known.csv": "image,name\n1.jpg,Amy"})
    with pytest.raises(PardusError, match=r"line 2.*give its folder"):
        read_source(tmp_path / "cards/known.csv")


def test_the_official_example_imports_once(material, tmp_path):
    example = material / "formats/camtrap-dp-1.0.2/example"
    result = api.bring_in(example, tmp_path)
    assert result.notes[0] == "Photos: 10. Names: 0. New deployments: 4."
    assert result.notes[1].startswith("Photos that are not at hand: 413")
    first = result.rows[0]
    assert (first.station, first.taken) == ("B_DM_val 4_'t WAD", datetime(2021, 4, 11, 20, 43, 9))
    again = api.bring_in(example / "datapackage.json", tmp_path)
    assert again.rows == result.rows and "New deployments: 0" in again.notes[0]


def test_a_survey_goes_through_camtrap_dp_and_back_by_the_commands(tmp_path):
    stamp = "__2024-03-04__20-00-00.jpg"
    photos = {f"A__east{stamp}": portrait(1), f"B__west{stamp}": portrait(2, 3, seed=2)}
    api.identify(write(tmp_path / "cards", photos), out := tmp_path / "out")
    table = TABLE.replace("timezone", "timezone,clock offset").replace("burg", "burg,1 h")
    run("deployments", write(tmp_path, {"stations.csv": table}) / "stations.csv", out)
    before = (out / "sightings.csv").read_text()
    assert before.count("2024-03-04 21:00:00") == 3

    run("export", "camtrap-dp", out, "--out", tmp_path / "dp", "--photos", "--exact-coordinates")
    copy = api.bring_in(tmp_path / "dp", tmp_path / "copy")
    assert sorted((r.station, r.camera, r.taken.hour, r.name[:3]) for r in copy.rows) == [
        *[("A", "east", 21, "A00")],
        *[("B", "west", 21, "A00")] * 2,
    ]
    assert all(re.fullmatch(r"A000\d-[0-9a-f]{6}", row.name) for row in copy.rows)
    for folder in (out, tmp_path / "copy"):
        run("export", "secr", folder, "--out", folder / "secr")
    assert lines((out / "secr/traps.txt").read_bytes()) == lines(
        (tmp_path / "copy/secr/traps.txt").read_bytes()
    )

    run("export", "camtrap-dp", out, "--out", tmp_path / "shared")
    assert "rounded" in run("import", tmp_path / "shared", out)
    run("export", "sightings", out, "--out", tmp_path / "after.csv")
    after = (tmp_path / "after.csv").read_text()
    assert after == before


def test_a_package_withholds_its_people_and_reaches_no_file_outside_itself(material, tmp_path):
    folder = shutil.copytree(
        material / "formats/camtrap-dp-1.0.2/example",
        tmp_path / "dp",
        copy_function=shutil.copyfile,
    )
    write(tmp_path, {"outside.jpg": portrait(1)})
    for name, old, new in (
        ("media.csv", "media/20210531082541-RCNX0040.JPG", "../outside.jpg"),
        ("observations.csv", ",event,animal,", ",event,human,"),
    ):
        (folder / name).write_text((folder / name).read_text().replace(old, new))
    rows = api.bring_in(folder, tmp_path / "out").rows
    assert [row.status for row in rows] == ["person"] * 9


def package(folder, photos, observations):
    """A package of one deployment, with a photo each minute from 20:00."""
    at = "2024-03-04T20:0{}:00Z".format
    tables = {
        "deployments": "deploymentID,latitude,longitude,deploymentStart,deploymentEnd\n"
        f"d,1,2,{at(0)},{at(9)}",
        "media": "mediaID,deploymentID,timestamp,filePath\n"
        + "\n".join(f"m{n},d,{at(n)},{n}.jpg" for n in range(len(photos))),
        "observations": "deploymentID,mediaID,observationType,eventStart,eventEnd,"
        "scientificName,count,individualID\n"
        + "\n".join(f"d,,animal,{at(a)},{at(b)},{said}" for a, b, said in observations),
    }
    resources = [{"name": name, "path": f"{name}.csv"} for name in tables]
    write(folder, {f"{name}.csv": text for name, text in tables.items()})
    write(folder, {f"{n}.jpg": data for n, data in enumerate(photos)})
    return write(folder, {"datapackage.json": json.dumps({"resources": resources})})


def test_an_events_name_goes_to_no_empty_frame_no_companion_and_no_other_species(tmp_path):
    photos = [portrait(1), portrait(), portrait(2), portrait(3)]
    said = [(0, 1, "Panthera pardus,1,Amy"), (2, 2, "Panthera pardus,2,Bea")]
    said.append((3, 3, "Panthera leo,1,Leo"))
    result = api.bring_in(package(tmp_path / "dp", photos, said), tmp_path / "out")
    assert [row.status for row in result.rows] == ["identified", "empty", *["identified"] * 2]
    named = [sighting.given_name for sighting in stored(tmp_path / "out", Sighting)]
    assert (len(named), list(filter(None, named))) == (3, ["Amy"])
    assert "'Panthera leo'" in result.notes[1]


def batch(tmp_path, images):
    (tmp_path / "md.json").write_text(json.dumps({"images": images}))
    return tmp_path / "md.json"


def box(category="1", conf=0.9, bbox=(0.1, 0.2, 0.3, 0.4)):
    return [{"category": category, "conf": conf, "bbox": bbox}]


def test_megadetector_paths_are_matched_whole_and_its_failures_left_to_our_detector(tmp_path):
    file = batch(
        tmp_path,
        [
            {"file": "D:\\survey\\A\\1.jpg", "detections": box() + box(conf=0.05)},
            {"file": "D:\\survey\\B\\1.jpg", "detections": box("2", 0.15)},
            {"file": "D:\\survey\\B\\2.jpg", "failure": "Failure image access"},
            {"file": "D:\\survey\\B\\3.jpg", "detections": []},
        ],
    )
    found = read_detections(file, ["A/1.jpg", "B/1.jpg", "B/2.jpg", "B/3.jpg", "C/1.jpg", "1.jpg"])
    kinds = {name: [content for content, *_ in boxes] for name, boxes in found.items()}
    assert kinds == {"A/1.jpg": ["animal"], "B/1.jpg": ["person"], "B/3.jpg": []}
    with pytest.raises(PardusError, match="unambiguously"):
        read_detections(file, ["1.jpg"])


@pytest.mark.parametrize(
    "images", [7, [{}], [{"file": "1.jpg", "detections": box(bbox=[9, 9, 50, 50])}]]
)
def test_other_json_is_refused(tmp_path, images):
    with pytest.raises(PardusError, match="not MegaDetector output"):
        read_detections(batch(tmp_path, images), ["1.jpg"])


def test_every_sample_of_megadetector_output_is_read(material):
    samples = list((material / "formats/megadetector").glob("*.json"))
    for sample in samples:
        files = [
            image["file"].split("/")[-1] for image in json.loads(sample.read_bytes())["images"]
        ]
        found = read_detections(sample, files)
        assert set(found) == set(files) and any(found.values())
    assert len(samples) == 3


def test_identify_uses_megadetectors_boxes_and_redoes_only_photos_whose_boxes_change(
    tmp_path, screen
):
    cards = write(tmp_path / "cards", {"1.jpg": portrait(), "2.jpg": portrait(seed=1)})
    api.identify(cards, tmp_path / "out")
    for _ in range(2):
        file = batch(tmp_path, [{"file": "2.jpg", "detections": box("2")}])
        result = api.identify(cards, tmp_path / "out", megadetector=file)
    assert [found and found[0].content for found in screen.boxes] == [None, None, "person"]
    assert result.notes == ["Photos with MegaDetector's boxes: 1 of 2."]
