"""Whether the services find the flanks that `identify` does, whatever the order of arrival."""

import argparse
import csv
import io
import random
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.common import DATA, PARDUS, cost
from tests.stack import Stack

SPECIES = {"leopards": "leopard", "tigers": "tiger", "zebras": "zebra", "nyala": "any"}


def groups(table: bytes) -> dict[tuple[str, int], str]:
    """Label each photo's animals, from the left: by flank, or uniquely where there is none."""
    photos = defaultdict(list)
    for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig"))):
        if row["status"] != "duplicate":
            photos[row["sha256"]].append(row)
    return {
        (photo, place): row["flank_id"] or f"{photo} {place}"
        for photo, rows in photos.items()
        for place, row in enumerate(sorted(rows, key=lambda row: int(row["x"] or 0)))
    }


def agreement(first: dict, second: dict) -> tuple[float, bool]:
    """The AMI of two groupings, and whether they are the same but for names."""
    pairs = [(first.get(key, str(key)), second.get(key, str(key))) for key in first | second]
    ours, theirs = zip(*pairs, strict=True)
    is_same = len(set(pairs)) == len(set(ours)) == len(set(theirs))
    return adjusted_mutual_info_score(ours, theirs), is_same and first.keys() == second.keys()


def through_services(stack: Stack, photos: Path, species: str, seed: int) -> bytes:
    """Send every photo twice, shuffled, three at a time and some as live. Return the CSV."""
    project, rng = stack.project(species), random.Random(seed)
    paths = rng.sample(sorted(photos.iterdir()) * 2, k=2 * len(list(photos.iterdir())))

    def send(path, live):
        stack.client.upload(project, path.name, path.read_bytes(), live=live)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(send, paths, [rng.random() < 0.3 for _ in paths]))
    assert not stack.settle(project, patience=7200).failures
    return b"".join(stack.client.export(project, "sightings"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SPECIES)
    parser.add_argument("--orders", type=int, default=1)
    parser.add_argument("--result", type=Path, help="what `identify` made of the set already")
    options = parser.parse_args()
    photos, species = DATA / options.set / "images", SPECIES[options.set]
    with tempfile.TemporaryDirectory() as scratch:
        result = options.result or Path(scratch, "result")
        if not options.result:
            cost([PARDUS, "identify", photos, "--out", result, "--species", species])
        with Stack.running(Path(scratch, "stack"), replicas=2, settings={}) as stack:
            for seed in range(options.orders):
                found = groups(through_services(stack, photos, species, seed))
                ami, is_same = agreement(groups((result / "sightings.csv").read_bytes()), found)
                verdict = "the same flanks" if is_same else "other flanks"
                print(f"{options.set}, order {seed}: AMI {ami:.4f}, {verdict}", flush=True)


if __name__ == "__main__":
    main()
