"""Following the manual in a clone."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_git_ignores_every_folder_that_an_example_writes():
    manual = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    folders = {f"/{name}/" for name in re.findall(r"--out ([a-z]+)\s", manual)}
    assert "/result/" in folders
    assert folders <= set((ROOT / ".gitignore").read_text().splitlines())
