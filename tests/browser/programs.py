"""The system's Chromium, and `pardus review` as a user starts it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")


def find_chromium():
    return os.environ.get("PARDUS_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)


@contextmanager
def chromium():
    offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_chromium(), args=["--disable-gpu", *offline]
        )


@contextmanager
def reviewing(folder, who="first"):
    """Yield the one-time link, and press Ctrl+C afterwards."""
    command = [sys.executable, "-m", "pardus_services", "review", folder, "--reviewer", who]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.strip() for line in process.stdout if line.startswith("http"))
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
