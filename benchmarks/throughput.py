"""Frames a second through `pardus identify`, start-up included: python -m benchmarks.throughput"""

import csv
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.common import DATA, PARDUS, cost, retakes

# Keep the libraries to the instructions of an older processor.
ONLY_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
}
# Name: what the frames show, how many, their megapixels, and the environment.
CASES = {
    "leopards": ("leopard", 200, 3, {}),
    "large": ("leopard", 68, 20, {}),
    "float32": ("leopard", 68, 3, {"PARDUS_PRECISION": "float32"}),
    "int8": ("leopard", 200, 3, {"PARDUS_PRECISION": "int8", **ONLY_AVX2}),
    "empties": ("probably empty", 400, 3, {}),
}


def sources(content):
    if content == "leopard":
        return sorted((DATA / "leopards" / "images").iterdir())
    with (DATA / "cards" / "labels.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["content"] == content]
    return [DATA / "cards" / "images" / row["image"] for row in rows]


def main(names):
    print("| Case | Frames | Megapixels | Frames a second | CPU ms a frame | Peak GB | Rerun s |")
    print("|---|---|---|---|---|---|---|")
    for name in names or CASES:
        content, count, megapixels, variables = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            for number, data in enumerate(retakes(sources(content), count, megapixels)):
                Path(folder, f"{number}.jpg").write_bytes(data)
            command = [PARDUS, "identify", folder, "--out", f"{folder}/result"]
            run, rerun = cost(command, **variables), cost(command, **variables)
        print(
            f"| {name} | {count} | {megapixels} | {count / run.wall:.1f} "
            f"| {1000 * run.cpu / count:.0f} | {run.gigabytes:.2f} | {rerun.wall:.1f} |",
            flush=True,
        )
    answer = statistics.median(cost([PARDUS, "--help"]).wall for _ in range(9))
    print(f"\n`pardus --help`: {answer:.2f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
