"""The services beside `identify` on the same cores: throughput, latency and idle cost. Linux."""

import argparse
import hashlib
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, PARDUS, cost, retakes
from benchmarks.processes import cpu_seconds, running
from pardus.v1.gateway_pb2 import CheckPhotosResponse, File
from tests.stack import Stack

WARM_UP = 2  # photos
IDLE = 15  # seconds


class Meter:
    """The CPU seconds of each of a stack's programs since this was made."""

    def __init__(self, stack: Stack) -> None:
        self.pids = running(stack)
        self.before = {name: cpu_seconds(pid) for name, pid in self.pids.items()}

    def show(self, unit: str, scale: float) -> float:
        used = {name: cpu_seconds(pid) - self.before[name] for name, pid in self.pids.items()}
        print(f"  {unit}: " + ", ".join(f"{name} {cpu * scale:.1f}" for name, cpu in used.items()))
        return sum(used.values())


def write(folder: Path, photos) -> Path:
    folder.mkdir()
    for number, data in enumerate(photos):
        (folder / f"{number:04}.jpg").write_bytes(data)
    return folder


def identity(stack: Stack, data: bytes) -> None:
    sha256 = hashlib.sha256(data).hexdigest()
    stack.client.upload("survey", sha256, data, live=True)
    files = [File(sha256=sha256, path=sha256)]
    while (state := stack.client.check("survey", files)[0]) == CheckPhotosResponse.STATE_PENDING:
        time.sleep(0.05)
    assert state == CheckPhotosResponse.STATE_DONE


def show_latency(what: str, call, photos) -> None:
    seconds = []
    for data in photos:
        time.sleep(0.3)
        started = time.perf_counter()
        call(data)
        seconds.append(time.perf_counter() - started)
    median, slow = np.percentile(seconds, [50, 95])
    print(f"{what}, {len(seconds)} photos: median {median:.2f} s, 95th percentile {slow:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=68, help="for throughput")
    parser.add_argument("--singles", type=int, default=34, help="for latency")
    parser.add_argument("--megapixels", type=float, default=3)
    options = parser.parse_args()
    count, singles = options.photos, options.singles
    sources = sorted((DATA / "leopards" / "images").iterdir())
    photos = retakes(sources, WARM_UP + count + singles, options.megapixels)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        few = write(scratch / "few", islice(photos, WARM_UP))
        many = write(scratch / "many", islice(photos, count))
        feed = list(photos)
        start, whole = (cost([PARDUS, "identify", f, "--out", f"{f}.out"]) for f in (few, many))
        rate = (count - WARM_UP) / (whole.wall - start.wall)
        cpu = (whole.cpu - start.cpu) / (count - WARM_UP)
        print(f"identify: {count / whole.wall:.2f} photos/s")
        print(f"identify, less its start-up: {rate:.2f} photos/s, {cpu:.3f} CPU s a photo")

        with Stack.running(scratch / "stack", settings={}) as stack:
            ingest = [PARDUS, "ingest", "--wait", "--project"]
            cost([*ingest, "warm", few], **stack.client_env)
            meter = Meter(stack)
            sent = cost([*ingest, "survey", many], **stack.client_env)
            ours = count / sent.wall
            print(f"services: {ours:.2f} photos/s, {ours / rate:.0%} of identify less its start-up")
            used = meter.show("CPU ms a photo", 1000 / count) + sent.cpu
            print(f"  with the client: {used / count:.3f} CPU s a photo")

            asked = feed[: max(singles // 4, 1)]
            show_latency("who is this?", lambda data: stack.client.identify("survey", data), asked)
            show_latency("upload to identity", lambda data: identity(stack, data), feed)

            meter = Meter(stack)
            time.sleep(IDLE)
            print(f"idle: {meter.show('idle, % of a core', 100 / IDLE) / IDLE:.1%} of a core")


if __name__ == "__main__":
    main()
