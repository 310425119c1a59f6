"""What a photo costs each service, and what follows: python -m benchmarks.capacity [PHOTOS]

The lock's time is wall-clock, so it needs a quiet machine. The other costs do not.
"""

import math
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import yaml
from sqlalchemy import text

from benchmarks.common import retakes
from benchmarks.processes import cpu_seconds, megabytes, running
from benchmarks.throughput import sources
from pardus.catalogue.tables import Base
from pardus.features.describe import Features
from pardus.scoring.index import Index, Segment
from pardus_services.runtime.server import SERVICES
from tests.stack import Stack

VOLUMES = (10_000, 1_000_000, 10_000_000)  # photos a day
TARGET = 0.1  # the share of photos that show the species
HELD = 10_000  # sightings in a project, since a search takes longer as it grows
SEARCH = f"search of {HELD:,} sightings"
BUSY = 0.7 * 86_400  # seconds a day that a core, or a lock, may be in use
SCORING_LIMIT = 4 * 2**30  # bytes, as in k8s/base/scoring.yaml
SERVERS = ("postgres", "minio", "nats")
LOCK = "project lock"
# Only a project's writer takes a transaction ID.
IS_LOCKED = text("SELECT count(backend_xid) > 0 FROM pg_stat_activity")


class Meter:
    def __init__(self, stack):
        self.stack, self.project = stack, stack.project("leopard")
        self.pids = {name.removesuffix("-1"): pid for name, pid in running(stack).items()}
        engine = stack.backends.workspace.engine
        self.db = engine.execution_options(isolation_level="AUTOCOMMIT").connect()
        self.own = self.db.scalar(text("SELECT pg_backend_pid()"))

    def seconds(self):
        used = Counter({name: cpu_seconds(pid) for name, pid in self.pids.items()})
        used["postgres"] -= cpu_seconds(self.own)
        return used

    def stored(self):
        found, store = Counter(), self.stack.backends.store
        for key in list(store.keys("")):
            kind = "photos" if key.endswith("/original") else "chips and descriptors"
            found["index" if "/index/" in key else kind] += len(store.get(key))
        for table in Base.metadata.tables:
            size = text(f"SELECT coalesce(sum(pg_column_size(t.*)), 0) FROM {table} t")
            found["catalogue rows"] += self.db.scalar(size)
        return found

    def feed(self, photos, at_least=0):
        """Send photos and wait for them. Return the seconds that each part used, and in all."""
        before, start, locked = self.seconds(), time.monotonic(), []
        with ThreadPoolExecutor() as pool:
            sending = pool.submit(self._send, photos, start + at_least)
            while not sending.done():
                locked.append(self.db.scalar(IS_LOCKED))
                time.sleep(0.01)
        sending.result()
        used, wall = self.seconds() - before, time.monotonic() - start
        used[LOCK] = wall * sum(locked) / len(locked)
        return used, wall

    def _send(self, photos, until):
        for number, data in enumerate(photos):
            self.stack.client.upload(self.project, f"ridge/{number}.jpg", data, live=True)
        while not self.stack.client.status(self.project).settled or time.monotonic() < until:
            time.sleep(2)


def search_seconds(store):
    """Time the shortlist over HELD copies of the stored sightings."""
    found = [Features.from_bytes(store.get(key)) for key in store.keys("") if "/features-" in key]
    part, index = Segment.build(range(len(found)), found), Index()
    copies = [replace(part, ids=part.ids + n * len(found)) for n in range(HELD // len(found))]
    index.add(Segment.merge(copies))
    index.shortlist(found[0])
    start = time.thread_time()
    for features in found[:10]:
        index.shortlist(features)
    return (time.thread_time() - start) / len(found[:10])


def measure(stack, count):
    """Return the seconds and bytes for one photo of each kind, less what idling costs."""
    meter, costs = Meter(stack), {}
    leopards = list(retakes(sources("leopard"), 2 * count, 3))
    meter.feed(leopards[:count])  # so that there is a catalogue to search
    idle, rest = meter.feed([], at_least=15)
    empties = list(retakes(sources("probably empty"), count, 3))
    for kind, photos in (("Empty", empties), ("Leopard", leopards[count:])):
        before = meter.stored()
        used, wall = meter.feed(photos)
        total = used - Counter({name: spent * wall / rest for name, spent in idle.items()})
        total += meter.stored() - before
        costs[kind] = Counter({name: value / count for name, value in total.items()})
    steady = {name: megabytes(pid, "VmRSS") for name, pid in meter.pids.items()}
    meter.feed(list(retakes(sources("leopard"), 2, 24)))
    meter.db.close()
    costs["Leopard"][SEARCH] = search_seconds(stack.backends.store)
    return costs, {n: (steady[n], megabytes(meter.pids[n], "VmHWM")) for n in SERVICES}


def table(head, rows):
    for row in (head, ["---"] * len(head), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()


def size(count):
    power = min(int(math.log(max(count, 1), 1000)), 4)
    return f"{count / 1000**power:.3g} {['B', 'kB', 'MB', 'GB', 'TB'][power]}"


def ceilings(cost):
    """Photos a day at which each limit of k8s/base is reached, the lowest first."""
    found = {
        "one project's lock": BUSY / cost[LOCK],
        "four PostgreSQL cores": 4 * BUSY / cost["postgres"],
    }
    for name in SERVICES:
        *_, scaler = yaml.safe_load_all(Path(f"k8s/base/{name}.yaml").read_text())
        most = scaler["spec"].get("maxReplicaCount") or scaler["spec"]["maxReplicas"]
        found[f"{most} {name} pods"] = most * BUSY / cost[name]
    return sorted(found.items(), key=lambda item: item[1])


def report(costs, memory):
    stores = ("photos", "chips and descriptors", "index", "catalogue rows")
    rows = [
        [f"{n}, ms", *(f"{1000 * c[n]:.0f}" for c in costs.values())]
        for n in (*SERVICES, SEARCH, *SERVERS, LOCK)
    ]
    rows += [[n, *(size(c[n]) for c in costs.values())] for n in stores]
    table(["For one photo", *costs], rows)
    table(["Resident MB", "Steady", "Peak"], [[n, *map(round, used)] for n, used in memory.items()])

    names = costs["Empty"] + costs["Leopard"]
    cost = {n: (1 - TARGET) * costs["Empty"][n] + TARGET * costs["Leopard"][n] for n in names}
    cost["scoring"] += cost[SEARCH]
    counted = {f"{n} pods": n for n in SERVICES} | {f"{n} cores": n for n in SERVERS}
    counted["Projects, at least"] = LOCK
    rows = [
        [label, *(math.ceil(v * cost[n] / BUSY) for v in VOLUMES)] for label, n in counted.items()
    ]
    rows += [[f"{n} a day", *(size(v * cost[n]) for v in VOLUMES)] for n in stores]
    room = SCORING_LIMIT - 1e6 * memory["scoring"][1]
    rows += [["Days to fill a scoring pod", *(f"{room / v / cost['index']:.3g}" for v in VOLUMES)]]
    table(["Photos a day", *(f"{v:,}" for v in VOLUMES)], rows)
    table(["Limit", "Photos a day"], [[n, f"{v:,.0f}"] for n, v in ceilings(cost)])


def main(count=34):
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack.running(Path(folder, "stack"), settings={"PARDUS_THREADS": "1"}) as stack,
    ):
        report(*measure(stack, count))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
