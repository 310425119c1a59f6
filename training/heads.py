"""Remake the vision heads from the output of `training.teach`.

OUT/all gets heads fitted to every frame, which are the ones to ship or to name in PARDUS_HEADS.
OUT/without-0 and OUT/without-1 get heads that never saw that fold, for `benchmarks.triage`.
"""

import argparse
from pathlib import Path

from training import mask_head, people_head, side_head

HEADS = {"mask": mask_head, "people": people_head, "side": side_head}
FITS = {"all": (0, 1), "without-0": (1,), "without-1": (0,)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("taught", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--heads", nargs="+", choices=HEADS, default=HEADS)
    parser.add_argument("--fits", nargs="+", choices=FITS, default=FITS)
    parser.add_argument("--effort", type=float, default=1, help="scales the number of pictures")
    options = parser.parse_args()
    for head in map(HEADS.get, options.heads):
        found = [head.examples(options.taught, fold, options.effort) for fold in (0, 1)]
        for name in options.fits:
            out = options.out / name / head.WEIGHTS.name
            out.parent.mkdir(parents=True, exist_ok=True)
            head.fit([example for fold in FITS[name] for example in found[fold]], out)
            print(out, flush=True)


if __name__ == "__main__":
    main()
