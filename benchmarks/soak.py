"""Memory during a steady live feed: python -m benchmarks.soak [MINUTES] [SECONDS A PHOTO]

One photo in four shows a leopard. The rest are the frames of two raw cards.
"""

import statistics
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from benchmarks.common import DATA, retakes
from benchmarks.processes import megabytes, running
from benchmarks.throughput import sources
from tests.stack import Stack

PARTS = 6


def feed(stack, count, pause):
    """Return each process's allocated megabytes after each photo."""
    cards = sorted((DATA / "cards/images").rglob("*.JPG"))
    leopards, others = retakes(sources("leopard"), count, 3), retakes(cards, count, 3)
    project, pids = stack.project("leopard"), running(stack)
    samples, start = {name: [] for name in pids}, time.monotonic()
    for number, photos in zip(range(count), cycle([leopards, others, others, others])):
        path = f"station-{number % 7}/{number}.jpg"
        stack.client.upload(project, path, next(photos), live=True)
        time.sleep(max(0, start + (number + 1) * pause - time.monotonic()))
        for name, pid in pids.items():
            samples[name].append(megabytes(pid, "RssAnon"))
    owed = sum(stack.client.status(project).owed.values())
    print(f"{count} photos in {(time.monotonic() - start) / 60:.1f} minutes; jobs owed: {owed}")
    print(f"Statuses: {dict(stack.settle(project).photos)}")
    print(f"Processes restarted: {len(pids.items() - running(stack).items())}")
    return samples


def main(minutes=30.0, pause=6.0):
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack.running(Path(folder, "stack"), settings={"PARDUS_THREADS": "1"}) as stack,
    ):
        samples = feed(stack, round(minutes * 60 / pause), pause)
    ends = " | ".join(f"{minutes * (part + 1) / PARTS:g}" for part in range(PARTS))
    print(f"\n| Median MB up to minute | {ends} |\n|{'---|' * (PARTS + 1)}")
    for name, values in samples.items():
        size = len(values) // PARTS
        medians = (statistics.median(values[size * part :][:size]) for part in range(PARTS))
        print(f"| {name} | {' | '.join(f'{median:.0f}' for median in medians)} |")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
