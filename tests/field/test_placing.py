import io
from datetime import datetime, timedelta

import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pardus.catalogue.tables import Sighting
from pardus.errors import PardusError
from pardus.exchange.deployments import read_deployments
from pardus.exchange.tables import read_table
from pardus.photos.metadata import Metadata, Origin, read_metadata, read_path
from pardus.pipeline import intake
from pardus.pipeline.workspace import LOCAL_PROJECT
from pardus.survey.deployments import Deployments
from pardus.synthetic import photo
from tests.field.ledger import TABLE, Ledger, cat

NOON = datetime(2024, 3, 5, 12)


@pytest.mark.parametrize("name", ["cards", "cameras"])
def test_every_labelled_capture_time_is_read_exactly(material, name):
    folder = material / "data" / name
    rows = read_table(folder / "labels.csv", {"image": [], "taken": []}, required=["taken"])
    found = [read_metadata((folder / "images" / row["image"]).read_bytes()).taken for row in rows]
    assert len(rows) > 100
    assert [str(taken or "") for taken in found] == [row["taken"] for row in rows]


def test_an_old_reconyx_note_gives_the_serial_and_the_place_in_the_burst(material):
    data = (material / "data/cameras/images/exif-makes/IMG_0164.jpg").read_bytes()
    assert read_metadata(data) == Metadata(datetime(2014, 7, 4, 18, 40, 53), "H600EE04125079", 1)


TIMED = photo(None, 0, width=64, taken=NOON)


@given(st.integers(2, 120), st.binary(min_size=1, max_size=8))
def test_damaged_exif_never_raises(at, noise):
    taken = read_metadata(TIMED[:at] + noise + TIMED[at + len(noise) :]).taken
    assert taken is None or 1900 <= taken.year < 2200


def test_the_date_that_an_editor_wrote_is_not_a_capture_time():
    exif = PIL.Image.Exif()
    exif[0x0132] = "2024:03:05 12:00:00"
    PIL.Image.new("RGB", (32, 32)).save(file := io.BytesIO(), "JPEG", exif=exif)
    assert read_metadata(file.getvalue()).taken is None
    assert read_metadata(TIMED).taken == NOON


@pytest.mark.parametrize(
    ("path", "origin"),
    [
        ("1.jpg", Origin()),
        ("SDZG 1/1.jpg", Origin("SDZG 1")),
        ("A/east/2024-03-05/DCIM/100EK113/1.jpg", Origin("A", "east")),
        ("A/east/2024-03/Card 2/1.jpg", Origin("A", "east")),
        ("north\\3\\Cam 1\\card 2\\1.jpg", Origin("north/3", "Cam 1")),
        ("x/S1__St3__Camera2__CAM4__2024-03-05__12-00-00.JPG", Origin("S1/St3", "Camera2", NOON)),
        ("St__B__2024-3-5__12-0-0(1).JPG", Origin("St", "B", NOON)),
        ("St__2024-13-05__12-00-00(1).JPG", Origin("St")),
    ],
)
def test_paths_give_station_camera_and_time(path, origin):
    assert read_path(path) == origin


@pytest.mark.parametrize(
    ("table", "path", "place"),
    [
        ("station\n3", "2024/Station 03/B/1.jpg", ("3", "B")),
        ("station\n3", "north/3/1.jpg", ("3", "H600")),
        ("station\n1", "9/Camera1/1.jpg", ("9", "Camera1")),
        ("station\n11.2", "1.12/1.jpg", ("1.12", "H600")),
        ("site,station\nS1,3\nS2,3", "S2/Station3/B/1.jpg", ("S2/3", "B")),
        ("site,station\nS1,3", "S2/Station3/B/1.jpg", ("S2/Station3", "B")),
        ("site,station\nS1,3", "3/B/1.jpg", ("S1/3", "B")),
        ("station,camera\nA,H600", "1.jpg", ("A", "H600")),
    ],
)
def test_photos_find_their_station_in_the_table(table, path, place):
    origin, rows = read_path(path), Deployments(read_deployments(table.encode()).rows)
    found = rows.place(origin.station, origin.camera, NOON, "H600")
    assert (found.station, found.camera) == place


def test_a_corrected_clock_changes_times_and_events_and_can_be_taken_back(ledger):
    ledger.see("A/east/1.jpg", "05 20:00:00", "amy left")
    ledger.see("A/west/1.jpg", "05 21:00:10", "amy right")
    before = ledger.finish()
    ledger.deploy("station,camera,clock offset\nA,east,\nA,west,-1 h")
    east, west = map(ledger.finish().get, ("A/east/1.jpg", "A/west/1.jpg"))
    assert (west.taken - east.taken, west.event_id) == (timedelta(seconds=10), east.event_id)
    ledger.deploy("station\nA")
    assert ledger.finish() == before


def test_what_the_table_does_not_explain_is_said(ledger):
    ledger.see("A/east/1.jpg", "20 20:00:00")
    ledger.see("A/east/2.jpg", None)
    ledger.see("Z é/1.jpg", "05 20:00:00")
    dates = "2024-03-01,2024-03-09"
    notes = ledger.deploy(f"station,camera,start,end,clock offset\nA,eats,{dates},1 h\nB,,{dates}")
    assert notes[1:] == [
        "Photos at a station that is not in the table: 1 ('Z é').",
        "Photos outside their station's dates or in an outage: 1 ('A').",
        "Photos with no time: 1 ('A').",
        "Stations with no photo, whose nights count as effort: 'B'.",
        "Clock offsets that correct no photo: 'A eats'.",
    ]


def test_a_camera_still_in_the_field_explains_its_photos_and_unused_columns_are_named(ledger):
    ledger.see("A/1.jpg", "20 20:00:00")
    notes = ledger.deploy("station,start,end,days lost\nA,2024-01-01,2024-02-01,3\nA,2024-03-01,")
    assert notes[1:] == ["Columns that are not used: 'days lost'."]


def test_a_corrected_clock_makes_only_its_own_events_owed(ledger):
    ledger.deploy("station\nA\nB")
    ledger.see("A/1.jpg", "05 20:00:00", "amy left")
    ledger.see("B/1.jpg", "05 20:00:00", "bea left")
    ledger.finish()
    ledger.deploy("station,clock offset\nA,\nB,1 h")
    assert [sighting.dirty for sighting in ledger.all(Sighting)] == [False, True]


def test_a_lost_minus_sign_is_noticed(ledger):
    notes = ledger.deploy(TABLE.replace("B,-", "B,"))
    assert notes[1:] == ["Stations over 200 km from any other, as when a sign is lost: 'B'."]


def test_a_refused_table_leaves_the_last_one_in_force(ledger):
    ledger.deploy("station,clock offset\nA,1 h")
    with pytest.raises(PardusError):
        ledger.deploy("station,clock offset\nA,soon")
    assert ledger.see("A/1.jpg", "05 11:00:00").taken == NOON


def test_a_stated_place_and_time_outrank_the_photos_own(ledger):
    ledger.deploy("station,timezone\nA,UTC+2")
    stated = {"station": "a", "taken": "2024-03-06T01:00:00Z"}
    sent = intake.upload(ledger.workspace, LOCAL_PROJECT, "B/x/1.jpg", TIMED, stated=stated)
    assert (sent.station, sent.camera, sent.taken) == ("A", None, datetime(2024, 3, 6, 3))
    for wrong in ({"stated": {"taken": "soon"}}, {"detections": [["animal", [0, 0, 9, 9], 1]]}):
        with pytest.raises(PardusError):
            intake.upload(ledger.workspace, LOCAL_PROJECT, "2.jpg", TIMED, **wrong)


@settings(max_examples=6)
@given(st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 12)), unique=True, min_size=4))
def test_events_do_not_depend_on_the_order_of_arrival(tmp_path_factory, shots):
    ledger = Ledger(tmp_path_factory.mktemp("events"))
    with ledger.writing() as db:
        for station, minute in shots:
            ledger.enter(db, f"{station}/{minute}.jpg", f"05 20:{minute:02}:00")
    one_by_one = ledger.finish()
    ledger.deploy("station\nA")
    assert ledger.finish() == one_by_one
    for station, minute in shots:
        later = min((m for s, m in shots if s == station and m > minute), default=None)
        if later is not None:
            events = {one_by_one[f"{station}/{m}.jpg"].event_id for m in (minute, later)}
            assert (len(events) == 1) == (later - minute <= 2)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (0, 2, 1)])
def test_blurred_frames_take_the_identity_of_the_clear_one_whichever_comes_first(ledger, order):
    burst = [cat("amy left"), cat("?", (0.3, 0.2, 0.5, 0.4)), cat("?", (0.45, 0.2, 0.5, 0.4))]
    for n in order:
        ledger.see(f"A/{n}.jpg", f"05 20:00:0{n}", burst[n])
        rows = ledger.finish().values()
    assert {(row.status, row.side) for row in rows} == {("identified", "left")}
    assert len({row.flank_id for row in rows}) == 1


@pytest.mark.parametrize(
    ("path", "when", "follower"),
    [
        ("A/x/2.jpg", "05 20:00:02", cat("?", (0.3, 0.3, 0.35, 0.25))),
        ("A/x/2.jpg", "05 20:00:02", cat("?", (0.6, 0.5, 0.4, 0.4))),
        ("A/x/2.jpg", "05 20:00:02", cat("? right")),
        ("A/x/2.jpg", "05 20:01:00", cat("?")),
        ("A/y/2.jpg", "05 20:00:02", cat("?")),
        ("A/x/2.jpg", "05 20:00:02", cat("bea left")),
    ],
    ids=["cub", "elsewhere", "other side", "later", "other camera", "clear and unlike"],
)
def test_a_frame_that_may_show_another_animal_takes_no_identity(ledger, path, when, follower):
    ledger.see("A/x/1.jpg", "05 20:00:00", "amy left")
    ledger.see(path, when, follower)
    rows = ledger.finish()
    assert rows[path].flank_id != rows["A/x/1.jpg"].flank_id


def test_a_mother_and_cub_are_followed_apart_through_a_burst(ledger):
    big, small = (0.1, 0.2, 0.5, 0.4), (0.7, 0.5, 0.2, 0.15)
    ledger.see("A/1.jpg", "05 20:00:00", cat("amy left", big), cat("cub left", small))
    ledger.see("A/2.jpg", "05 20:00:01", cat("?", small), cat("?", big))
    ledger.finish()
    flanks = [row.flank_id for row in ledger.rows()]
    assert flanks[:2] == flanks[2:] and len(set(flanks)) == 2


def test_a_person_can_take_a_blurred_frame_away_again(ledger):
    ledger.see("A/1.jpg", "05 20:00:00", "amy left")
    ledger.see("A/2.jpg", "05 20:00:01", "?")
    rows = ledger.decide(*ledger.finish().values(), "different")
    assert rows["A/2.jpg"].status == "unidentifiable"
