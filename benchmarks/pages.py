"""How long a reviewer waits on a large result: `pages DIR`, after `big_survey DIR 100000`.

It answers questions, and so changes DIR.
"""

import re
import sys
import time
from statistics import median

from tests.browser.programs import chromium, reviewing

REPEATS, ANSWERS = 7, 30
PACE = 1.5  # seconds between key presses: quicker than anyone can judge two coats
# From a key press until the frame that shows another pair, with both its pictures, has been drawn.
WATCH = """() => {
  window.waits = [];
  const shown = () => document.querySelector("#queue article");
  const frame = () => new Promise(requestAnimationFrame);
  addEventListener("keydown", async ({ timeStamp }) => {
    const before = shown();
    while (!shown() || shown() === before) await frame();
    await Promise.all([...shown().querySelectorAll("image[href]")].map((it) => it.decode()));
    await frame();
    setTimeout(() => waits.push(performance.now() - timeStamp));
  }, true);
}"""
SAVES = """() => performance.getEntriesByType("resource")
  .filter((entry) => entry.name.endsWith("/answer")).map((entry) => entry.duration)"""


def show(what, milliseconds):
    print(f"{what:44} {median(milliseconds):7.0f} {max(milliseconds):7.0f}", flush=True)


def time_pages(page, root):
    def text(path):
        reply = page.request.get(root + path)
        assert reply.ok, path
        return reply.text()

    busiest, second = re.findall(r"individuals/(A\d+)", text("individuals"))[:2]
    catalogue = ["", "?q=A12", "?sides=left&order=name", "?station=Station7", "?page=40"]
    photos = ["", "?q=IMG_999", "?station=Station7", "?status=identified&page=1000", "/1000"]
    paths = ["", "progress", *(f"individuals{query}" for query in catalogue)]
    paths += [f"individuals/{busiest}", *(f"photos{query}" for query in photos)]
    paths += ["queue", f"compare?first={busiest}&second={second}", "history", "exports"]
    for path in paths:
        waits = []
        for _ in range(REPEATS):
            start = time.perf_counter()
            text(path)
            waits.append(1000 * (time.perf_counter() - start))
        show(f"/{path}", waits)


def time_queue(page, root):
    page.goto(root + "queue")
    page.evaluate(WATCH)
    for key in ("sddc" * ANSWERS)[:ANSWERS]:
        page.wait_for_timeout(1000 * PACE)
        page.keyboard.press(key)
    page.locator("#tally", has_text="left").wait_for()
    show("next pair, after a key press", page.evaluate("waits"))
    show("saving an answer, behind it", page.evaluate(SAVES))


if __name__ == "__main__":
    with reviewing(sys.argv[1]) as link, chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 700})
        page.set_default_timeout(300_000)
        page.goto(link)
        root = page.url
        print(f"{'milliseconds':44} {'median':>7} {'worst':>7}")
        time_queue(page, root)
        time_pages(page, root)
