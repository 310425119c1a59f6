import io
import json
import math
import re
import zipfile
from collections import defaultdict
from datetime import date, datetime, timedelta
from pathlib import Path

import frictionless
import jsonschema
import openpyxl
import PIL.Image
import pytest

from pardus.catalogue.tables import Individual
from pardus.errors import PardusError
from pardus.exchange.options import ExportOptions
from pardus.exchange.saving import save
from pardus.exchange.sources import read_source
from pardus.pipeline import exports
from pardus.pipeline.surveys import load_survey
from pardus.pipeline.workspace import LOCAL_PROJECT
from pardus.report.figures import history_grid
from pardus.report.page import render_report
from tests.field.ledger import TABLE, cat, lines, records


@pytest.fixture
def survey(ledger):
    """Amy is linked. There are two more left flanks, one right flank, and one of no known side."""
    for day in ("01", "04"):
        ledger.see(f"A/east/{day}.jpg", f"{day} 23:59:58", "amy left")
        ledger.see(f"A/west/{day}.jpg", f"{day} 23:59:59", "amy right")
    ledger.see("A/east/dawn.jpg", "05 05:00:00", "amy left")
    ledger.see("B/east/01.jpg", "07 13:00:00", "amy right")
    ledger.see("B/east/02.jpg", "08 01:00:00", "bea left", cat("cub left", (0.7, 0.7, 0.2, 0.2)))
    ledger.see("B/east/03.jpg", "09 01:00:00", "cal right")
    ledger.see("B/east/04.jpg", "09 03:00:00", "dot")
    ledger.see("B/east/=late..jpg", "10 03:00:00", "?")
    ledger.see("C/wrong clock.jpg", "20 01:00:00", "bea left")
    ledger.see("C/no time.jpg", None, "bea left")
    ledger.see("C/grass.jpg", "02 10:00:00", content="empty")
    ledger.see("C/ranger.jpg", "02 11:00:00", content="person")
    ledger.see("C/rangers boot.jpg", "02 11:00:01", content="empty")
    ledger.deploy()
    ledger.code = {row.image: row.individual_id for row in ledger.finish().values()}
    return ledger


def describe(ledger, code, **traits):
    with ledger.writing() as db:
        db.query(Individual).filter_by(number=int(code[1:])).update(traits)


def test_secr_counts_a_night_once_and_says_what_it_left_out(survey):
    files, amy = survey.export("secr"), survey.code["A/east/01.jpg"]
    captures = lines(files["captures.txt"])
    assert [row[2:] for row in captures if row[1] == amy] == [["1", "A"], ["4", "A"], ["7", "B"]]
    assert len({row[1] for row in captures}) == 3
    traps = {name: (float(x), float(y), usage) for name, x, y, usage in lines(files["traps.txt"])}
    assert [trap[2] for trap in traps.values()] == ["1111111111", "0011111111", "1111100000"]
    assert math.dist(traps["A"][:2], traps["B"][:2]) == pytest.approx(2215, abs=2)
    notes = files["NOTES.txt"].decode()
    assert survey.code["B/east/03.jpg"] in notes and survey.code["B/east/04.jpg"] in notes
    for why in ("with no time", "not identified", "outside their station's dates"):
        assert f"Left out 1 sighting {why}" in notes
    lost = {row["image"] for row in records(files["left-out.csv"])}
    assert lost == {
        "B/east/03.jpg",
        "B/east/04.jpg",
        "B/east/=late..jpg",
        "C/no time.jpg",
        "C/wrong clock.jpg",
    }


def test_side_occasions_cubs_and_sex_shape_the_history(survey):
    amy, bea, cal = map(survey.code.get, ("A/east/01.jpg", "C/no time.jpg", "B/east/03.jpg"))
    cub = next(row.individual_id for row in survey.rows() if row.width == 200)
    describe(survey, cub, age_class="cub")
    describe(survey, amy, sex="female")
    assert {row[1] for row in lines(survey.export("secr", side="right")["captures.txt"])} == {
        amy,
        cal,
    }
    files = survey.export("oscr", cubs=False, occasion_days=4)
    assert [tuple(row.values()) for row in records(files["encounters.csv"])] == [
        ("1", amy, "1", "A", "female"),
        ("1", amy, "2", "B", "female"),
        ("1", bea, "2", "B", "unknown"),
    ]
    assert b'sex.nacode = "unknown"' in files["read.R"]
    assert list(records(files["traps.csv"])[2].values())[3:] == ["1", "1", "0"]


def test_each_session_has_its_traps_in_order_and_an_empty_one_is_marked(survey):
    files = survey.export(
        "secr", sessions=("a b=2024-03-09..2024-03-10", "z=2024-03-01..2024-03-02")
    )
    assert [row[:3] for row in lines(files["captures.txt"])] == [
        ["1-z", survey.code["A/east/01.jpg"], "1"],
        ["2-a-b", "NONE", "2"],
    ]
    assert [row[0] for row in lines(files["traps-1-z.txt"])] == ["A", "C"]
    assert 'c("traps-1-z.txt", "traps-2-a-b.txt")' in files["read.R"].decode()


def test_odd_station_names_become_distinct_detectors_and_none_is_dropped(ledger):
    names = ["a_b c", "Ж", "Щ", "07", "#1 x", "NA", "=é"]
    rows = [f"{name},{1000 * n},5000,2024-03-01,2024-03-03" for n, name in enumerate(names, 1)]
    ledger.deploy("\n".join(["station,x,y,start,end", *rows]))
    for n, name in enumerate(names):
        ledger.see(f"{name}/1.jpg", "01 20:00:00", f"cat{n} left")
    files = ledger.export("secr")
    detectors = {row[3] for row in lines(files["captures.txt"])}
    assert detectors == {row[0] for row in lines(files["traps.txt"])}
    assert len(detectors) == len(names)
    assert all(re.fullmatch("[A-Za-z][A-Za-z0-9-]*", name) for name in detectors)


@pytest.mark.parametrize(
    ("table", "format", "options", "message"),
    [
        ("station\nA", "secr", {}, "needs a position.*'A'"),
        ("station,x,y\nA,500,500", "oscr", {}, "needs a start and an end"),
        (TABLE.replace("Africa/Johannesburg", ""), "camtrap-dp", {}, "needs a time zone"),
        (TABLE, "secr", {"sessions": ("spring",)}, "write a session as"),
        (TABLE, "secr", {"sessions": ("2020-01-01..2020-02-01",)}, "no station worked"),
        (TABLE, "secr", {"occasion_days": 0}, "from 1 to 366"),
        (TABLE, "oscr", {}, "cannot read a session with no capture"),
        (TABLE, "wildbook", {}, "needs a date and a station"),
        (TABLE, "excel", {}, "unknown format"),
    ],
)
def test_an_export_that_cannot_be_right_is_refused(ledger, table, format, options, message):
    ledger.deploy(table)
    with pytest.raises(PardusError, match=message):
        ledger.export(format, **options)


def test_the_african_leopard_history_agrees_with_a_plain_tally(ledger, material):
    labels = records((material / "data/paper/african-leopard-labels.csv").read_bytes())
    shots = []
    with ledger.writing() as db:
        for row in labels:
            site, station, _, _, day, clock = row["image"][:-4].split("__")
            animal, side = row["identity"].lower().rsplit("_", 1)
            ledger.enter(db, row["image"], None, f"{animal} {side}")
            taken = datetime.strptime(day + clock, "%Y-%m-%d%H-%M-%S")
            shots.append((row["image"], f"{site}-{station}", taken, animal, side))
    stations = sorted({station for _, station, *_ in shots})
    table = [
        f"{name.replace('-', ',')},{-27 + n % 20 / 1000},{32 + n // 20 / 1000},2012-01-01,"
        "2019-01-01,2017-03-01..2017-03-15"
        for n, name in enumerate(stations)
    ]
    ledger.deploy("\n".join(["site,station,lat,lon,start,end,outages", *table]))
    files, found = ledger.export("secr", side="left"), ledger.finish()

    sides, truth = defaultdict(set), defaultdict(set)
    for image, _, _, animal, side in shots:
        sides[found[image].individual_id].add(side)
        truth[found[image].individual_id].add(animal)
    assert sum(len(own) == 2 for own in sides.values()) >= 20
    tally = {
        ("1", found[image].individual_id, str((night - date(2012, 1, 1)).days + 1), station)
        for image, station, taken, _, _ in shots
        for night in [taken.date() - timedelta(taken.hour < 12)]
        if "left" in sides[found[image].individual_id]
        and night.year > 2011  # One camera's clock says 2000.
        and not date(2017, 3, 1) <= night < date(2017, 3, 15)
    }
    assert sorted(map(tuple, lines(files["captures.txt"]))) == sorted(tally)
    counted = [animal for code in {row[1] for row in tally} for animal in truth[code]]
    assert len(counted) == len(set(counted)) > 300
    usage = "1" * 1886 + "0" * 14 + "1" * 657
    assert [(row[0], row[3]) for row in lines(files["traps.txt"])] == [(s, usage) for s in stations]


@pytest.mark.parametrize("photos", [False, True])
def test_camtrap_dp_validates_against_the_official_schemas(survey, material, tmp_path, photos):
    survey.deploy(
        TABLE.replace("timezone", "timezone,outages").replace("\nB", ",2024-03-06..2024-03-07\nB")
    )
    describe(survey, survey.code["A/east/01.jpg"], name="Amy", sex="female", age_class="cub")
    made = exports.export(
        survey.workspace, LOCAL_PROJECT, "camtrap-dp", ExportOptions(photos=photos)
    )
    save(made.chunks(), "camtrap-dp", folder := tmp_path / "package")
    package = json.loads((folder / "datapackage.json").read_bytes())

    official = material / "formats/camtrap-dp-1.0.2"
    profile = json.loads((official / "camtrap-dp-profile.json").read_bytes())
    del profile["allOf"][0]  # Remote: frictionless itself checks that this is a data package.
    geojson = Path(frictionless.__file__).parent / "assets/profiles/geojson.json"
    del profile["allOf"][0]["properties"]["spatial"]["$ref"]
    jsonschema.validate(package, profile)
    jsonschema.validate(package["spatial"], json.loads(geojson.read_bytes()))
    del package["profile"]
    for resource in package["resources"]:
        resource["schema"] = json.loads((official / resource["schema"].split("/")[-1]).read_bytes())
    report = frictionless.Package(package, basepath=str(folder)).validate()
    assert report.valid, report.flatten(["type", "note"])
    assert [task.stats["rows"] for task in report.tasks] == [4, 11, 22]
    media = records((folder / "media.csv").read_bytes())
    assert all((folder / row["filePath"]).exists() == photos for row in media)
    assert media[0]["timestamp"] == "2024-03-01T23:59:58+02:00"


def test_camtrap_dp_events_count_no_animal_twice_and_name_no_doubtful_frame(ledger, tmp_path):
    ledger.deploy()
    small = (0.8, 0.8, 0.1, 0.1)
    ledger.see("A/east/1.jpg", "02 20:00:00", "amy left")
    ledger.see("A/east/2.jpg", "02 20:01:00", "amy left")
    ledger.see("A/west/1.jpg", "02 20:01:40", "who right")
    ledger.see("A/west/2.jpg", "02 20:01:55", "?")
    ledger.see("A/east/3.jpg", "03 20:00:00", "amy left", cat("cub right", small), cat("?", small))
    ledger.see("A/east/4.jpg", "04 20:00:00", cat("?", is_target=False))
    ledger.see("A/east/5.jpg", "04 20:00:30", content="empty")
    ledger.see("A/east/6.jpg", "05 20:00:00", content="empty")
    ledger.see("A/east/7.jpg", "06 20:00:00", content="vehicle")
    files = ledger.export("camtrap-dp")
    code = {(row.image, row.side): row.individual_id for row in ledger.rows()}
    amy, cub = code["A/east/1.jpg", "left"], code["A/east/3.jpg", "right"]
    rows = records(files["observations.csv"])
    events = [row for row in rows if row["observationLevel"] == "event"]
    columns = "observationType", "scientificName", "count", "individualID"
    assert [(row["eventEnd"][8:19], *map(row.get, columns)) for row in events] == [
        ("02T20:01:55", "animal", "Panthera pardus", "1", amy),
        ("03T20:00:00", "animal", "Panthera pardus", "1", amy),
        ("03T20:00:00", "animal", "Panthera pardus", "1", cub),
        ("03T20:00:00", "animal", "Panthera pardus", "1", ""),
        ("04T20:00:30", "animal", "", "1", ""),
        ("05T20:00:00", "blank", "", "", ""),
        ("06T20:00:00", "vehicle", "", "", ""),
    ]
    assert {row["eventID"] for row in rows} == {row["eventID"] for row in events}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    names = {label.path: label.name for label in read_source(tmp_path).labels}
    assert names["A/east/1.jpg"].startswith(amy) and not names["A/west/2.jpg"]


@pytest.mark.parametrize("format", ["camtrap-dp", "wildbook"])
def test_what_is_shared_has_no_person_no_exact_place_and_no_gps(survey, format):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    exif.get_ifd(0x8825)[2] = (24.0, 7.0, 24.42)
    PIL.Image.new("RGB", (64, 32)).save(file := io.BytesIO(), "JPEG", exif=exif)
    for photo in survey.all():
        survey.workspace.blobs.put(photo.original_key, file.getvalue())

    def text(**options):
        parts = []
        for name, data in survey.export(format, photos=True, **options).items():
            if name.endswith(".jpg"):
                image = PIL.Image.open(io.BytesIO(data))
                assert (image.size, dict(image.getexif())) == ((32, 64), {})
            elif name.endswith(".xlsx"):
                data = str(list(openpyxl.load_workbook(io.BytesIO(data)).active.values)).encode()
            parts.append(name.encode() + data)
        return b"".join(parts)

    assert b"-24.1" in (shared := text())
    assert not re.search(rb"24\.1[24]|31\.[56]4|ranger", shared)
    assert b"-24.12345" in text(exact_coordinates=True)


def test_wildbook_gets_plain_unique_files_and_no_name_for_a_frame_of_two(survey):
    describe(survey, survey.code["A/east/01.jpg"], name="=Amy")
    survey.workspace.blobs.delete(survey.see("A/gone.jpg", "09 20:00:00", "amy left").original_key)
    files = survey.export("wildbook")
    header, *rows = openpyxl.load_workbook(io.BytesIO(files["encounters-1.xlsx"])).active.values
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    by_file = {row["Encounter.researcherComments"].split(": ")[1]: row for row in rows}
    names = [name for row in rows for n in "01" if (name := row[f"Encounter.mediaAsset{n}"])]
    assert {f"photos/{name}" for name in names} == {name for name in files if name[-1] == "g"}
    assert len(set(names)) == 11 and all(re.fullmatch(r"[A-Za-z0-9. ]+", name) for name in names)
    assert {row["Encounter.state"] for row in rows} == {"unapproved"}
    assert by_file["B/east/02.jpg"]["MarkedIndividual.individualID"] is None
    code = by_file["B/east/03.jpg"]["MarkedIndividual.individualID"]
    assert re.fullmatch(survey.code["B/east/03.jpg"] + "-[0-9a-f]{6}", code)
    both_sides = [value for value in by_file["A/east/01.jpg, A/west/01.jpg"].values() if value]
    assert [both_sides[1], *both_sides[3:11]] == [
        *("left", "right", "=Amy", "unapproved", "Panthera", "pardus", 2024, 3, 1)
    ]
    assert b"'A/gone.jpg' is gone" in files["NOTES.txt"]


def test_saving_again_removes_only_what_the_last_export_left(survey, tmp_path):
    def write(out, **options):
        made = exports.export(survey.workspace, LOCAL_PROJECT, "secr", ExportOptions(**options))
        save(made.chunks(), "secr", out)

    write(tmp_path / "out", sessions=("2024-03-01..2024-03-02", "2024-03-03..2024-03-09"))
    (tmp_path / "out/mine.R").touch()
    write(tmp_path / "out")
    write(tmp_path / "out.zip")
    expected = {"mine.R", *zipfile.ZipFile(tmp_path / "out.zip").namelist()}
    assert {path.name for path in (tmp_path / "out").glob("[!.]*")} == expected
    (tmp_path / "traps.txt").write_text("mine")
    with pytest.raises(PardusError, match=r"already holds 'traps\.txt'"):
        write(tmp_path)
    assert (tmp_path / "traps.txt").read_text() == "mine"


def test_nothing_doubtful_near_a_person_and_no_vehicle_is_pictured(ledger):
    ledger.deploy()
    ledger.see("A/1.jpg", "02 11:00:00", content="person")
    ledger.see("A/leg.jpg", "02 11:00:05", "?")
    ledger.see("A/car.jpg", "03 11:00:00", content="vehicle")
    files = ledger.export("camtrap-dp", photos=True)
    assert [(r["filePath"], r["filePublic"]) for r in records(files["media.csv"])] == [
        ("A/car.jpg", "false")
    ]
    assert not [name for name in files if name.endswith(".jpg")]
    assert b"data:image" not in ledger.export("report")["report.html"]


def test_a_wrong_clock_does_not_squeeze_the_reports_grid(survey):
    survey.deploy("station,clock offset\nC,-3650 d\nA,\nB,")
    grid = history_grid(survey.ask(load_survey))
    assert (grid.nights, [len(block) for block in grid.blocks]) == (1, [1, 8])
    assert sum(bool(cell) for _, cells in grid.rows for cell in cells) == 8


def test_the_report_has_the_figures_and_neither_coordinates_nor_people(survey):
    survey.see("<b>D/1.jpg", "09 20:00:00", "bea left")
    survey.see("C/too soon.jpg", "05 05:03:00", "amy left")
    survey.finish()
    page = render_report(survey.matcher, LOCAL_PROJECT, ["A/clip.avi"])
    page = re.sub('"data:[^"]*"', "", page)
    for part in ('id="discovery"', 'id="history"', 'id="stations"', "C/grass.jpg", "A/clip.avi"):
        assert part in page
    assert "Impossible travel: 1 journey." in page
    assert "a person is in the frame" in page and "&lt;b&gt;D" in page
    assert not re.search(r"ranger\.|24\.12|31\.54|35\d{4}|733\d{4}|<b>D", page)
