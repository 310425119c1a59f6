"""The queue, the viewer and the corrections, by keyboard, mouse and touch."""

import re
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect

from pardus.catalogue.tables import Decision, Photo
from pardus.review.corrections import describe
from pardus.review.decisions import answer
from pardus.web.local import LOOPBACK, Laptop
from tests.review.sites import code
from tests.stack import eventually
from tests.studio import portrait

pytestmark = pytest.mark.browser


@pytest.fixture
def root(studio, page, tmp_path):
    with Laptop(tmp_path, studio, "first") as laptop, socket.create_server((LOOPBACK, 0)) as port:
        server = uvicorn.Server(uvicorn.Config(laptop.app(), log_config=None))
        thread = threading.Thread(target=server.run, args=[[port]])
        thread.start()
        try:
            page.goto(f"http://{LOOPBACK}:{port.getsockname()[1]}/login/{laptop.code}")
            yield page.url
        finally:
            page.close()
            server.should_exit = True
            thread.join()


def said(studio):
    return [(*d.ends, d.verdict) for d in studio.all(Decision) if d.standing]


def tab_to(page, text):
    """Press Tab until the focus is on a control with this text or label."""
    page.wait_for_load_state()
    words = "() => { const it = document.activeElement; return (it.labels?.[0] ?? it).innerText }"
    for _ in range(60):
        page.keyboard.press("Tab")
        if text in page.evaluate(words) and not page.evaluate("document.activeElement.id"):
            return page.keyboard
    pytest.fail(f"the keyboard cannot reach {text!r}")


def follow(page, text):
    keyboard = tab_to(page, text)
    with page.expect_navigation():
        keyboard.press("Enter")


def test_the_keyboard_alone_reviews_names_splits_and_undoes(page, root, studio):
    follow(page, "Queue")
    expect(page.locator("#queue article")).to_have_count(2)
    page.keyboard.type("sc")
    expect(page.locator("#tally")).to_have_text("2 answered, 0 left")
    assert said(studio) == [(2, 3, "same"), (4, 5, "unsure")]
    follow(page, "See the catalogue")
    follow(page, code(studio, 1))
    tab_to(page, "Name").type("Sundus")  # Its letters are all shortcuts elsewhere.
    tab_to(page, "Sex").type("f")
    follow(page, "Save")
    tab_to(page, "ridge")
    tab_to(page, "ridge").press("Space")
    tab_to(page, "Split off").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Same animal")
    follow(page, "Withdraw those")
    assert [row.name for row in studio.rows()].count("Sundus") == 2
    with page.expect_navigation():
        page.keyboard.press("u")
    assert [row.name for row in studio.rows()].count("Sundus") == 3


def test_the_next_pair_does_not_wait_for_the_last_answer_to_be_saved(page, root, studio):
    page.goto(root + "queue")
    expect(page.locator("#queue article")).to_have_count(2)
    with studio.writing():
        page.keyboard.press("d")
        expect(page.locator("#queue article:visible")).to_have_attribute("data-first", "4")
        page.keyboard.type("su")
        expect(page.locator("#tally")).to_contain_text("saving")
    expect(page.locator("#tally")).to_have_text("1 answered, 1 left")
    assert said(studio) == [(2, 3, "different")]


def test_zoom_is_linked_and_blink_and_other_views_load(page, root, studio):
    page.goto(root + "queue")
    viewer = page.locator(".viewer").first
    panes = viewer.locator("figure > svg")

    def widths():
        return panes.evaluate_all("all => all.map((svg) => Math.round(svg.viewBox.baseVal.width))")

    expect(viewer.locator(".rings circle").first).to_be_visible()
    page.keyboard.type("+m")
    assert widths() == [667, 667]
    expect(viewer.locator(".rings circle").first).to_be_hidden()
    before = panes.last.get_attribute("viewBox")
    page.keyboard.press("ArrowRight")
    assert panes.last.get_attribute("viewBox") != before
    page.keyboard.press("0")
    touch = page.context.new_cdp_session(page)
    for kind, reach in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90)):
        fingers = [{"x": 340 + side * reach, "y": 300} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    eventually(lambda: max(widths()) < 700)
    with page.expect_response(re.compile("/onto/")) as overlay:
        page.keyboard.press("b")
    assert overlay.value.ok
    page.keyboard.press("1")
    expect(viewer).to_have_attribute("data-first", "1")
    expect(viewer.get_by_role("button", name="Matched spots", pressed=False)).to_be_visible()
    page.keyboard.press("s")
    expect(page.locator("#last")).to_contain_text("Same animal")
    assert said(studio) == [(1, 3, "same")]


def test_two_reviewers_never_overwrite_each_other_unawares(page, root, studio):
    page.goto(root + "queue")
    expect(page.locator("#queue article")).to_have_count(2)
    answer(studio.workspace, "local", 2, 3, "different", who="second")
    page.keyboard.press("s")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"Different animals.*\(second, "))
    assert said(studio) == [(2, 3, "different")]
    page.get_by_role("button", name="Withdraw those").press("Enter")
    expect(page.locator("#last")).to_contain_text("Same animal")
    assert said(studio) == [(2, 3, "same")]

    page.goto(f"{root}individuals/{code(studio, 6)}")
    describe(studio.workspace, "local", code(studio, 6), version=0, name="Asha", who="second")
    page.get_by_label("Notes").fill("Limps")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("“Asha” (second, ")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Notes")).to_have_value("Limps")


def test_a_missed_animal_is_boxed_and_a_photo_is_corrected(page, root, studio):
    page.goto(root + "photos/6")
    with page.expect_navigation():
        page.keyboard.press("n")
    frame = page.locator(".frame").bounding_box()
    for share, then in ((0.1, page.mouse.down), (0.6, page.mouse.up)):
        page.mouse.move(frame["x"] + share * frame["width"], frame["y"] + share * frame["height"])
        then()
    page.get_by_role("button", name="Add this animal").click()
    expect(page.locator(".facts .tag")).to_have_text(re.compile("identif"))
    assert studio.finish()["ridge/north/empty.jpg"].width == pytest.approx(360, abs=2)

    page.goto(root + "photos/3")
    page.locator(".few .card").first.click()
    page.get_by_role("button", name="Move it to").click()
    expect(page.locator("h1")).to_contain_text("3 sightings")
    page.get_by_label("Side").select_option("left")
    page.get_by_role("button", name="Change side").click()
    expect(page.get_by_role("heading", name="Left side")).to_be_visible()
    page.goto(root + "photos/4")
    page.get_by_label("This photo shows").select_option("person")
    page.get_by_role("button", name="Change", exact=True).click()
    expect(page.get_by_text("Photos of people are never shown")).to_be_visible()


def test_a_chosen_folder_keeps_its_paths_and_waits_for_a_busy_server(page, root, studio, tmp_path):
    folder = tmp_path / "Kloof/Camera1"
    folder.mkdir(parents=True)
    (folder / "IMG_0001.JPG").write_bytes(portrait(seed=7))
    (folder / "._IMG_0001.JPG").write_bytes(b"x")
    page.route("**/upload?*", lambda route: route.fulfill(status=429, json={}), times=1)
    page.get_by_label("Choose a folder").set_input_files(folder.parent)
    expect(page.locator("#dropped")).to_contain_text("Sent 1 of 1")
    assert (studio.all(Photo)[-1].station, studio.all(Photo)[-1].camera) == ("Kloof", "Camera1")


def test_exports_that_need_a_deployments_table_wait_for_one(page, root):
    page.goto(root + "exports")
    expect(page.get_by_role("button", disabled=True)).to_have_count(3)
    rows = b"station,latitude,longitude,start,end\nridge,-24.1,31.5,2024-01-01,2024-12-31\n"
    table = {"name": "stations.csv", "mimeType": "text/csv", "buffer": rows}
    page.get_by_label("Choose a file").set_input_files(table)
    expect(page.get_by_role("button", disabled=True)).to_have_count(0)
    page.reload()
    expect(page.get_by_role("button", name="Download for secr")).to_be_enabled()


# The other views of a flank are left out of the tab order, since one key steps through them.
UNREACHED = """() => [...document.querySelectorAll("a, button, input, select, textarea, summary")]
  .filter((it) => it.checkVisibility() && !it.disabled && !it.dataset.view && !it.reached)
  .map((it) => it.outerHTML)"""


def test_every_page_fits_a_tablet_and_tab_reaches_all_its_controls(page, root, studio):
    page.set_viewport_size({"width": 768, "height": 1024})
    page.add_init_script("addEventListener('focusin', ({ target }) => (target.reached = true))")
    answer(studio.workspace, "local", 4, 5, "different", who="first")
    animal = code(studio, 1)
    paths = ["", "individuals", f"individuals/{animal}", "queue", "photos", "photos/3", "exports"]
    paths += ["search", "history", f"compare?first=3&second={animal}", "individuals/nobody"]
    for path in paths:
        assert page.goto(root + path).status == (404 if "nobody" in path else 200)
        assert page.evaluate("document.documentElement.scrollWidth") <= 768, path
        for _ in range(len(page.evaluate(UNREACHED)) + page.locator("[data-view]").count()):
            page.keyboard.press("Tab")
        assert page.evaluate(UNREACHED) == [], path
