import io
import os
import re
from html import unescape

import numpy as np
import PIL.Image
import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pardus.catalogue.projects import create_project
from pardus.catalogue.tables import Action, Photo, Sighting
from pardus.pipeline import intake, jobs
from pardus.review.decisions import answer
from pardus.web import guard
from pardus.web.app import SECTIONS, create_app
from pardus.web.host import Visitor
from pardus.web.images import overlay, warp
from pardus.web.local import Laptop
from pardus_services.runtime.tokens import GRANTS
from tests.review.sites import MARKUP, code
from tests.studio import portrait

ROOT, HTML = "/p/local", {"accept": "text/html"}
NEEDS = {
    "": ["GET /"],
    "upload": ["POST /upload"],
    "admin": ["POST /deployments"],
    "read": [
        *("GET /progress", "GET /individuals", "GET /individuals/{code}", "GET /compare"),
        *("GET /pair", "GET /search", "POST /search", "GET /history"),
        *("GET /photos", "GET /photos/{photo_id}", "GET /exports", "GET /exports/{format}"),
        "GET /photos/{photo_id}/{size}.jpg",
        "GET /sightings/{sighting_id}/{size}.jpg",
        "GET /sightings/{sighting_id}/onto/{other_id}.jpg",
    ],
}  # Every other route needs the review role.
EXAMPLES = {"code": "A1", "size": "small", "format": "sightings", "other_id": 2}
ROUTES = [
    (method, route.path)
    for section in SECTIONS
    for route in section.router.routes
    for method in route.methods
]


class Tokens(Laptop):
    """Secrets are ROLE or ROLE.PROJECT."""

    def authenticate(self, secret):
        role, _, project = secret.partition(".")
        if role in GRANTS:
            return Visitor(f"{role} {MARKUP}", frozenset(GRANTS[role]), project or None)


@pytest.fixture
def visit(studio, tmp_path):
    app = create_app(studio.workspace, Tokens(tmp_path, studio, "nobody"))

    def visit(secret="review"):
        client = TestClient(app, headers={"x-csrf-token": "none"}, follow_redirects=False)
        if secret:
            assert client.post("/login", data={"token": secret}).status_code == 200
            page = client.get(f"{ROOT}/", headers=HTML).text
            client.headers["x-csrf-token"] = re.search('name="csrf" content="(.*?)"', page)[1]
        return client

    return visit


def address(path, root=ROOT):
    return root + re.sub("{(.*?)}", lambda name: str(EXAMPLES.get(name[1], 1)), path)


def test_every_route_needs_a_login_its_role_and_the_right_project(visit):
    nobody, stranger = visit(None), visit("admin.elsewhere")
    clients = {role: visit(role) for role in GRANTS}
    for method, path in ROUTES:
        need = next((role for role in NEEDS if f"{method} {path}" in NEEDS[role]), "review")
        assert nobody.request(method, address(path)).status_code == 401
        assert stranger.request(method, address(path)).status_code == 403
        for role, client in clients.items():
            refused = client.request(method, address(path)).status_code == 403
            assert refused == (need not in {"", *GRANTS[role]}), (role, method, path)
    assert "ridge" not in clients["upload"].get(f"{ROOT}/").text


def test_one_projects_rows_cannot_be_reached_through_another(visit, studio):
    with studio.writing() as db:
        create_project(db, "other")
    answer(studio.workspace, "local", 2, 3, "same", who="first")
    client = visit("admin.other")
    fields = {"first": 1, "second": 2, "side": "left", "content": "empty", "flank": "F1"}
    for method, path in ROUTES:
        if "_id}" in path or path in ("/pair", "/answer"):
            box = dict.fromkeys(("x", "y", "width", "height"), 40)
            data = fields | box | {"verdict": "same" if path == "/answer" else "usable"}
            reply = client.request(method, address(path, "/p/other"), params=fields, data=data)
            assert reply.status_code == 404, path
    assert [action.standing for action in studio.all(Action)] == [True]


def test_exports_that_give_away_positions_are_for_admins(visit):
    for export in ("secr", "oscr", "wildbook?exact_coordinates=on"):
        assert visit("review").get(f"{ROOT}/exports/{export}").status_code == 403


def test_a_change_needs_this_logins_csrf_token_and_must_come_from_this_site(visit, studio):
    client, other = visit(), visit("admin").headers["x-csrf-token"]
    forged = [{"x-csrf-token": token} for token in ("", "none", other)]
    forged += [{"sec-fetch-site": site} for site in ("cross-site", "same-site")]
    posts = [address(path) for method, path in ROUTES if method == "POST"]
    data = {"first": 2, "second": 3, "verdict": "same"}
    for path in [*posts, "/logout"]:
        for headers in forged:
            assert client.post(path, data=data, headers=headers).status_code == 403
    login = client.post("/login", data={"token": "admin"}, headers={"x-csrf-token": ""})
    assert (login.status_code, studio.all(Action)) == (403, [])
    assert client.post(f"{ROOT}/answer", data=data).status_code == 200


def test_logging_in_and_out(visit):
    client = visit(None)
    wanted = f"{ROOT}/photos?status=empty"
    login = client.get(wanted, headers=HTML).headers["location"]
    back = unescape(re.search('name="next" value="(.*?)"', client.get(login).text)[1])
    assert client.post("/login", data={"token": "guess"}).status_code == 401
    reply = client.post("/login", data={"token": " read\n", "next": back})
    assert reply.json() == {"location": wanted}
    assert "HttpOnly" in reply.headers["set-cookie"]
    away = client.post("/login", data={"token": "read", "next": "//example.org/p/"})
    assert away.json() == {"location": "/"}
    client = visit()
    client.post("/logout")
    assert client.get(f"{ROOT}/progress").status_code == 401


def test_the_local_link_works_once_and_only_under_a_loopback_name(studio, tmp_path):
    laptop = Laptop(tmp_path, studio, "first")
    app = laptop.app()
    guesser, owner, latecomer = (TestClient(app, "http://127.0.0.1:8000") for _ in range(3))
    assert guesser.get("/login/guess").status_code == 401
    assert TestClient(app, "http://rebound.test").get(f"/login/{laptop.code}").status_code == 400
    assert [owner.get(f"/login/{laptop.code}").status_code for _ in range(2)] == [200, 200]
    assert "works once" in latecomer.get(f"/login/{laptop.code}", headers=HTML).text
    assert latecomer.get(f"{ROOT}/sightings/1/small.jpg").status_code == 401


def test_files_that_a_killed_review_left_behind_are_brought_up_to_date(studio, tmp_path):
    table = tmp_path / "sightings.csv"
    table.write_text("stale")
    os.utime(table, (0, 0))
    answer(studio.workspace, "local", 2, 3, "same", who="first")
    with Laptop(tmp_path, studio, "first"):
        pass
    assert table.read_text().count(code(studio, 3)) == 3


def test_a_result_from_another_release_is_matched_again_when_it_is_opened(studio, tmp_path):
    with studio.writing() as db:
        db.get(Sighting, 1).described_with = "older"
    with Laptop(tmp_path, studio, "first"):
        pass
    studio.finish()
    assert len({sighting.described_with for sighting in studio.all(Sighting)}) == 1


def test_what_people_type_stays_text_on_every_page(visit, studio):
    client, animal = visit("admin"), code(studio, 1)
    described = {"version": 0, "name": MARKUP, "notes": f"</textarea>{MARKUP}"}
    assert client.post(f"{ROOT}/individuals/{animal}", data=described).status_code == 200
    client.post(f"{ROOT}/answer", data={"first": 1, "second": 6, "verdict": "unsure"})
    intake.upload(studio.workspace, "local", MARKUP, portrait(seed=9))
    jobs.fail(studio.workspace, 8, "segmentation", MARKUP)
    pages = ["", "individuals", f"individuals/{animal}", "queue", "photos", "photos/1", "photos/8"]
    pages += ["history", f"compare?first=3&second={animal}", f"individuals/{MARKUP}x"]
    pages += [f"individuals?q={MARKUP}&station={MARKUP}", f"photos?q={MARKUP}&page=2"]
    replies = [client.get(f"{ROOT}/{page}", headers=HTML) for page in pages]
    replies.append(client.post(f"{ROOT}/search", content=portrait(1, seed=0)))
    replies.append(client.get("/login", params={"next": MARKUP}))
    for reply in replies:
        assert "<img src=x" not in reply.text
        assert "&lt;img src=x" in reply.text.rpartition("</header>")[2] + reply.text[:2000]
        assert "script-src 'self';" in reply.headers["content-security-policy"]


def test_pictures_carry_no_metadata_and_never_show_people_or_unchecked_frames(visit, studio):
    client, exif, file = visit(), PIL.Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8825)[1] = "S"
    PIL.Image.open(io.BytesIO(portrait(5))).save(file, "JPEG", exif=exif, comment="secret place")
    client.post(f"{ROOT}/upload?path=gps.jpg", content=file.getvalue())
    pictures = [f"{ROOT}/photos/8/{size}.jpg" for size in ("small", "large")]
    assert {client.get(picture).status_code for picture in pictures} == {404}
    studio.finish()
    pictures += [f"{ROOT}/sightings/7/{it}.jpg" for it in ("small", "medium", "large", "onto/1")]
    for picture in pictures:
        served = PIL.Image.open(io.BytesIO(client.get(picture).content))
        assert not {"exif", "comment"} & set(served.info)
    client.post(f"{ROOT}/photos/8/triage", data={"content": "person"})
    assert {client.get(picture).status_code for picture in pictures} == {404}


def test_the_catalogue_is_searched_and_filtered(visit, studio):
    client, first, last = visit(), code(studio, 1), code(studio, 6)
    fields = {"version": 0, "name": "Émile 100%", "sex": "male", "notes": "Torn ear"}
    client.post(f"{ROOT}/individuals/{last}", data=fields)
    client.post(f"{ROOT}/sightings/6/side", data={"side": "left"})

    def found(**filters):
        page = client.get(f"{ROOT}/individuals", params=filters).text
        return re.findall(r'class="card" href=".*/(A\d+)"', page)

    assert (len(found()), found()[0], found(order="name")[0]) == (5, first, last)
    for q in ("émile", "ÉMILE", "%", " torn ", last.lower()):
        assert found(q=q) == [last], q
    assert found(sex="male") == found(sides="left") == [last]
    assert found(station=MARKUP) == [first]
    assert found(sides="both") == found(page=2) == []
    assert client.get(f"{ROOT}/individuals/éMILE 100%25").headers["location"].endswith(last)
    client.post(f"{ROOT}/merge", data={"first": first, "second": last})
    assert found(sides="both") == found(q=first) == found(q=last) == [code(studio, 1)]


def test_an_error_page_keeps_the_menu_of_a_project_that_the_visitor_may_see(visit):
    def menu(secret, path):
        reply = visit("read").get(path, headers=HTML | {"cookie": f"pardus-0={secret}"})
        return reply.status_code, ">Catalogue</a>" in reply.text

    assert menu("read", f"{ROOT}/individuals/nobody") == (404, True)
    assert menu("read", f"{ROOT}/photos?page=0") == (400, True)
    assert menu("read", f"{ROOT}/queue") == (403, True)
    assert menu("read.elsewhere", f"{ROOT}/photos") == (403, False)
    assert menu("read", "/p/missing/photos") == (404, False)
    assert "no page at this address" in visit().get(f"{ROOT}/nothing", headers=HTML).text


def test_an_empty_list_says_whether_a_search_emptied_it(visit, studio):
    with studio.writing() as db:
        create_project(db, "new")
    for noun in ("individual", "photo"):
        assert f"There are no {noun}s yet" in visit().get(f"/p/new/{noun}s").text
        assert f"No {noun} fits" in visit().get(f"{ROOT}/{noun}s?q=nothing").text


def test_a_photo_with_no_time_goes_by_its_file_name(visit, studio):
    for path in ("", "queue", f"individuals/{code(studio, 2)}"):
        page = visit().get(f"{ROOT}/{path}").text
        assert "<bdi>2.jpg</bdi>" in page
        assert "no date" not in page


def test_failed_photos_are_listed_and_retried(visit, studio):
    client = visit()
    jobs.fail(studio.workspace, studio.add("late.jpg", 5), "segmentation", "out of memory")
    assert re.search("late.jpg.*out of memory", client.get(f"{ROOT}/progress").text)
    client.post(f"{ROOT}/retry")
    assert studio.finish()["late.jpg"].status == "identified"


def test_requests_that_are_too_large_are_refused_unread(visit, studio):
    client = visit()
    huge = {"content-length": str(2**27)}
    assert client.post(f"{ROOT}/upload?path=a.jpg", headers=huge).status_code == 413
    assert client.post(f"{ROOT}/answer", content=b"x" * 2**19).status_code == 413
    assert client.post(f"{ROOT}/upload?path=a.jpg", content=iter([b"x"])).status_code == 411
    assert "photo" in client.post(f"{ROOT}/search", content=b"not a picture").json()["error"]
    assert len(studio.all(Photo)) == 7


def test_files_beyond_those_being_taken_are_refused_at_once(visit, monkeypatch):
    monkeypatch.setattr(guard, "MAX_FILES", 1)
    client, replies = visit(), []

    def send(*_):
        replies.append(client.post(f"{ROOT}/upload?path=a.jpg", content=b"x").status_code)

    monkeypatch.setattr(Tokens, "upload", send)  # so that a second arrives during the first
    send()
    send()
    assert replies == [429, 200] * 2


VALUES = st.sampled_from(["", "0", "-1", "1", "3", "9" * 30, "A1", "F3", "nan", "²", "%", "a\0"])
FIELDS = "first second besides before page photo q sighting flank version x y width height status"


@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_no_address_or_form_makes_the_server_fail(visit, data):
    client = visit("admin")
    for method, path in ROUTES:
        fields = {name: data.draw(VALUES) for name in FIELDS.split()}
        filled = re.sub(r"{(\w+_id|code)}", data.draw(VALUES).strip("\0"), path)
        params = {name: value for name, value in fields.items() if "\0" not in value}
        reply = client.request(method, address(filled), params=params, data=fields)
        assert reply.status_code < 500


def test_the_blink_overlay_lays_matched_spots_on_each_other():
    rng = np.random.default_rng(0)
    there = rng.uniform(0.15, 0.85, (20, 2))
    here = 0.8 * there + 0.05 + 0.03 * there[:, ::-1] ** 2
    rows, columns = np.mgrid[:200, :200]
    ramp = np.dstack([columns, rows, rows]).astype(np.uint8)
    bent = warp(ramp, np.hstack([there, here]), (150, 300))
    x, y = (there * (300, 150)).astype(int).T
    assert np.abs(bent[y, x, :2] - 200 * here).max() < 2.5


def test_the_blink_overlay_takes_the_others_light_and_none_of_its_pattern():
    rng = np.random.default_rng(0)
    night = rng.integers(10, 50, (100, 100, 3), np.uint8)
    day = np.hstack([night * 3 + 60, rng.integers(90, 210, (100, 100, 3), np.uint8)])
    there = rng.uniform(0.1, 0.4, (20, 2))
    laid = overlay(night, np.hstack([there, there * (2, 1)]), day).astype(int)
    assert np.abs(laid - day)[5:95, 10:90].mean() < 2
    assert not np.ptp(laid[:, 110:], axis=(0, 1)).any()
    assert laid[:, 110:].mean() == pytest.approx(day.mean(), abs=3)
