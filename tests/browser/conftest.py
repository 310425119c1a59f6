import os

import pytest
from playwright.sync_api import expect

from tests.browser.programs import chromium, find_chromium
from tests.review.sites import _original, studio  # noqa: F401

PATIENCE_MS = 300_000


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab in which no script may fail, show an alert or reach for another host."""
    with browser.new_context(viewport={"width": 1366, "height": 700}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.accept())
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults
