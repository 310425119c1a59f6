"""Two segmentation workers against one, a core each: python -m benchmarks.scaling [PHOTOS]

The later stages are paused. NATS, MinIO and PostgreSQL share the workers' two cores.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import retakes
from benchmarks.processes import cpu_seconds
from benchmarks.throughput import sources
from tests.stack import Stack

WORKERS = ["segmentation-1", "segmentation-2"]


def clear(stack, photos, workers):
    """Queue the photos while no worker runs. Return the wall and CPU seconds to segment them."""
    project = stack.project("leopard")
    with stack.paused(*WORKERS[workers:]):
        with stack.paused(*WORKERS[:workers]):
            for number, data in enumerate(photos):
                stack.client.upload(project, f"{number}.jpg", data)
            start, cpu = time.perf_counter(), sum(cpu_seconds(stack.pid(w)) for w in WORKERS)
        while stack.backends.queue.lag("segmentation", "bulk"):
            time.sleep(0.05)
        wall = time.perf_counter() - start
    status = stack.client.status(project)
    assert not status.failures and not status.owed.get("segmentation")
    return wall, sum(cpu_seconds(stack.pid(w)) for w in WORKERS) - cpu


def main(count=60):
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    photos = list(retakes(sources("leopard"), count, 3))
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack.running(Path(folder, "stack"), 2, {"PARDUS_THREADS": "1"}) as stack,
        stack.paused(*(name for name in stack.services if name not in ("gateway", *WORKERS))),
    ):
        for worker, core in zip(WORKERS, cores, strict=True):
            for thread in Path(f"/proc/{stack.pid(worker)}/task").iterdir():
                os.sched_setaffinity(int(thread.name), [core])
        clear(stack, photos[:6], 2)  # to warm both
        runs = {workers: clear(stack, photos, workers) for workers in (1, 2)}
    print("| Workers | Photos a second | CPU ms a photo | Speed-up |\n|---|---|---|---|")
    for workers, (wall, cpu) in runs.items():
        gain = runs[1][0] / wall
        print(f"| {workers} | {count / wall:.2f} | {1000 * cpu / count:.0f} | {gain:.2f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
