"""One survey from upload to export, through `pardus review` and through the gateway."""

import csv
from base64 import b64encode

import pytest
from playwright.sync_api import expect

from pardus import synthetic
from pardus.catalogue.projects import create_project
from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace
from tests.browser.programs import reviewing
from tests.review.sites import MARKUP, rescore

pytestmark = pytest.mark.browser
COATS = {"a.jpg": 1, "b.jpg": 1, "c.jpg": 2, f"{MARKUP}.jpg": 3}
DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) {
    dataTransfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
  }
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["image"]: row for row in csv.DictReader(file)}


def journey(page, workspace, project):
    def open_(section):
        page.get_by_role("navigation").get_by_role("link", name=section, exact=True).click()
        page.wait_for_load_state()

    photos = {
        name: synthetic.photo(coat, seed, width=640)
        for seed, (name, coat) in enumerate(COATS.items())
    }
    files = photos | {"broken.jpg": b"half a photo", "Thumbs.db": b"x"}
    page.evaluate(DROP, {name: b64encode(data).decode() for name, data in files.items()})
    expect(page.locator("#dropped")).to_contain_text("Sent 5 of 5 photos. Files skipped")
    expect(page.get_by_role("heading", name="5 photos")).to_contain_text("all finished")
    expect(page.get_by_role("link", name="1 unreadable")).to_be_visible()
    rescore(workspace, project, [], {("a.jpg", "b.jpg"): 0.19})
    expect(page.locator("#flanks")).to_have_text("4")

    page.get_by_role("link", name="Review them").click()
    expect(page.locator("#tally")).to_have_text("0 answered, 1 left")
    page.keyboard.press("d")
    expect(page.locator("#last")).to_contain_text("Different animals")
    page.keyboard.press("u")
    expect(page.locator("#tally")).to_have_text("0 answered, 1 left")
    page.keyboard.press("s")
    expect(page.get_by_text("No questions are left")).to_be_visible()

    open_("Catalogue")
    cards = page.locator(".animals .card")
    expect(cards).to_have_count(3)
    other = cards.last.get_by_role("heading").inner_text().strip()
    cards.first.click()
    page.get_by_label("Name", exact=True).fill("Asha")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_contain_text("Asha")
    page.get_by_label("Other name or code").fill(other)
    page.get_by_role("button", name="Compare, then merge").click()
    page.get_by_role("button", name="Merge them").click()
    expect(page.locator("h1")).to_contain_text("3 sightings")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("h1")).to_contain_text("2 sightings")

    open_("History")
    expect(page.locator(".history .card", has_text="first, ")).to_have_count(6)
    open_("Who is this?")
    page.evaluate(DROP, {"asked.jpg": b64encode(photos["a.jpg"]).decode()})
    expect(page.locator("#dropped h2")).to_contain_text("Probably Asha")
    open_("Exports")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download sightings.csv").click()
    rows = read(download.value.path())
    assert [name for name in COATS if rows[name]["name"] == "Asha"] == ["a.jpg", "b.jpg"]
    assert len({rows[name]["individual_id"] for name in COATS}) == 3
    return rows


def test_locally(page, tmp_path):
    workspace = Workspace.local(tmp_path, create=True)
    with workspace.writing(LOCAL_PROJECT) as db:
        create_project(db, LOCAL_PROJECT, "any")
    with reviewing(tmp_path) as link:
        assert link.startswith("http://127.0.0.1:")
        page.goto(link)
        rows = journey(page, workspace, LOCAL_PROJECT)
    assert read(tmp_path / "sightings.csv") == rows


@pytest.mark.stack
def test_through_the_gateway(page, stack):
    def log_in(token):
        page.get_by_label("Token").click()
        page.keyboard.type(token)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Overview")
        page.wait_for_load_state()

    project = stack.project()
    page.goto(stack.web)
    log_in(stack.token(project, "review", "first"))
    journey(page, stack.backends.workspace, project)
    page.get_by_role("button", name="Log out").click()
    log_in(stack.token(project, "read"))
    expect(page.get_by_role("link", name="Queue")).to_have_count(0)
    page.goto(f"{stack.web}/p/{project}/queue")
    expect(page.get_by_text("needs a token with the role review")).to_be_visible()
