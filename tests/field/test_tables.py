import io
import math
from datetime import datetime, time, timedelta

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pardus.errors import PardusError
from pardus.exchange.deployments import read_deployments
from pardus.exchange.tables import clean, read_cells, read_table, write_csv, write_xlsx
from pardus.survey.deployments import Deployments

CLEAN = "station,latitude,longitude,start,end\nA 1,-24.5,31.25,2024-03-01,2024-04-20\n"


def read(text):
    return read_deployments(text.encode()).rows


def one(**cells):
    return read_deployments(write_csv(["station", *cells], [["A", *cells.values()]])).rows[0]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").replace(" ", "\xa0"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        "Survey of 2024, by station\n\n" + CLEAN + ",,,,\n  \n",
        "sep=,\n" + CLEAN + CLEAN.splitlines()[0],
        "Station ID,Lat,Long (WGS84),Setup_date,Retrieval_date\n" + CLEAN.splitlines()[1],
        CLEAN.replace("2024-03-01,2024-04-20", "01/03/2024,20/04/2024"),
        CLEAN.replace("2024-03-01,2024-04-20", "3/1/2024,4/20/2024"),
        CLEAN.replace("2024-03-01,2024-04-20", '1.3.2024,"April 20, 2024"'),
        CLEAN.replace("2024-03-01,2024-04-20", "01-Mar-24,20240420"),
        CLEAN.replace("2024-03-01,2024-04-20", "3/1/24,4/20/24"),
        CLEAN.replace("2024-03-01,2024-04-20", "Fri 1st March 2024 00h00,20.04.24"),
        CLEAN.replace("latitude", "Latitude (°S)").replace("-24.5", "24.5"),
        CLEAN.replace("-24.5,31.25", "24°30'S,31 15 00 E"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(text):
    assert read(text) == read(CLEAN)


def test_a_workbook_is_read_from_whichever_sheet_holds_the_table():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    sheet.append(["Station", "Start", "Start time", "End", "Clock offset"])
    sheet.append(
        [7.0, datetime(2024, 3, 1), time(9, 30), datetime(2024, 3, 9), timedelta(hours=26)]
    )
    book.save(file := io.BytesIO())
    (row,) = read_deployments(file.getvalue()).rows
    assert (row.station, row.clock_offset) == ("7", timedelta(hours=26))
    assert (row.start, row.end) == (datetime(2024, 3, 1, 9, 30), datetime(2024, 3, 9, 23, 59, 59))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("lat,lon\n1,2\n", "no column named 'station'"),
        ("station,start\nA,03/04/2024\n", "line 2.*day or the month first"),
        ("station,start\nA,45352\n", "line 2.*not a date"),
        ("station,start\nA,2024-02-30\n", "not a date"),
        ("station,start,end\nA,2024-03-02,2024-03-01\n", "end must follow"),
        ("station,latitude,longitude\nA,1,5,2,5\n", "5 cells"),
        ("station,latitude,longitude\nA,91,2\n", "not in degrees"),
        ("station,latitude,longitude\nA,1,\n", "both latitude and longitude"),
        ("station,latitude,longitude\nA,0,0\n", "no GPS"),
        ("station,latitude,longitude\nA,1,2\na,1.1,2\n", "line 3.*moved station"),
        ("station,x,y\nA,31.5,-24.1\n", "x and y are for metres"),
        ("station,x (km),y (km)\nA,352.5,7331\n", "for metres, not km"),
        ("station,start\nA,03/04/24\n", "day or the month first"),
        ("station,clock offset\nA,2\n", "not a duration"),
        ("station,clock offset hours\nA,1 30\n", "not a duration"),
        ("station,clock error\nA,2 h\n", "'clock error', which would be ignored"),
        ('station,clock offset\nA,"3,600 s"\n', "thousands or a decimal"),
        ("station;x;y\nA;1.500;800\n", "thousands or a decimal"),
        ("station,timezone\nA,IST\n", "not a time zone"),
        ("station,station\nA,B\n", "two station columns"),
        ('station,camera\nA,"open\nB,2\n', "quote"),
        ("station,x,y\n-,m,m\n", "line 2.*cannot name a station"),
        ("station,latitude,longitude\nTotal,120,300\n", "row of totals"),
        ("station,x,y,UTM zone\nA,810000,7000000,35J\nB,190000,7000000,36J\n", "mixes zones"),
        ("station,camera\n,1\n", "line 2: station is blank"),
        ("PK\3\4 broken", "XLSX"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(text, message):
    with pytest.raises(PardusError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("title", "text", "hours"),
    [
        ("clock_offset", "-1:30", -1.5),
        ("clock_offset", "+2 h", 2),
        ("clock_offset", "-365 d 1h", -8761),
        ("Clock offset (min)", "90", 1.5),
        ("clock_offset_hours", "-0,5", -0.5),
        ("clock_offset_seconds", "3\u202f600", 1),
    ],
)
def test_clock_offsets_take_their_unit_from_the_cell_or_the_title(title, text, hours):
    assert one(**{title: text}).clock_offset == timedelta(hours=hours)


def test_a_camera_keeps_the_offset_that_its_zone_had_at_set_up():
    row = one(start="2024-03-01", end="2024-04-20T10:00+02:00", timezone="europe/paris")
    assert (row.utc_offset, row.end) == (timedelta(hours=1), datetime(2024, 4, 20, 9))


@pytest.mark.parametrize(
    "outage",
    [
        {"outages": "2024-03-03..2024-03-05"},
        {"Problem1_from": "2024-03-03", "Problem1_to": "2024-03-05"},
        {"outages": "2024-03-03/2024-03-03; 2024-03-04 to 2024-03-04"},
    ],
)
def test_an_outage_takes_out_its_nights(outage):
    nights = one(start="2024-03-01", end="2024-03-07", **outage).nights()
    assert sorted(night.day for night in nights) == [1, 2, 5, 6]


@pytest.mark.parametrize("x", ["1,352,010.5", "1.352.010,5", "1 352\u202f010,5", "1'352'010.5"])
def test_plainly_grouped_metres_are_read(x):
    assert (one(x=x, y="7,331,200").x, one(x="352,010.5", y=900).x) == (1352010.5, 352010.5)


def test_a_numbered_station_is_the_same_after_pandas():
    assert read("station,camera\n7.0,2.0") == read("station,camera\n7,2")


def test_a_stations_position_is_needed_once():
    assert [row.latitude for row in read("station,camera,lat,lon\nA,1\nA,2,5,6\nA,3")] == [5] * 3


def test_stations_in_two_zones_are_put_on_one_grid():
    rows = read("station,x,y,epsg\nA,805000,7340000,32735\nB,196000,7340000,32736")
    assert math.dist(*Deployments(rows).positions[0].values()) < 2000


def test_projected_positions_with_their_code_give_degrees():
    row = one(utm_x=500000, utm_y=7345773, epsg="EPSG:32736")
    assert (row.latitude, row.longitude) == pytest.approx((-24, 33), abs=1e-4)


@given(st.lists(st.text("=+-@'\"\t\r\n,; a1é", max_size=6), min_size=1, max_size=5))
def test_text_stays_text_in_a_spreadsheet_and_comes_back_the_same(texts):
    data = write_csv(["key", "text"], [("k", text) for text in texts])
    rows = read_table(data, {"key": [], "text": []}, required=["key", "text"])
    assert [row["text"] for row in rows] == [clean(text) for text in texts]
    assert b"k,=" not in data and b'k,"=' not in data


def test_a_workbook_holds_no_formula_and_negative_numbers_stay_numbers():
    sheet = openpyxl.load_workbook(io.BytesIO(write_xlsx(["a", "b"], [["=1+1\x01", -2]]))).active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [("=1+1", "s"), (-2, "n")]
    assert read_cells(write_csv(["a", "b"], [[-2, None]]))[1] == (2, ["-2"])
    assert b"'" not in write_csv(["a"], [[-2]])
