"""HotSpotter's scores for a labelled set, worked out once for each set of chips and masks."""

import hashlib
import os
import subprocess

import numpy as np

from benchmarks.sets import RESULTS

PYTHON = os.environ.get("HOTSPOTTER_PYTHON", ".cache/hotspotter/bin/python")


def hotspotter(labelled):
    """Return the score matrix, rows being queries, and CPU seconds for features and matching."""
    arrays = {f"chip{i}": chip for i, chip in enumerate(labelled.chips)}
    arrays |= {f"mask{i}": mask for i, mask in enumerate(labelled.masks)}
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays.values())).hexdigest()
    kept = RESULTS / f"hotspotter-{digest[:12]}.npz"
    if not kept.exists():
        chips = kept.with_suffix(".chips.npz")
        np.savez(chips, **arrays)
        command = [PYTHON, "-m", "benchmarks.hotspotter", chips, kept]
        subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        chips.unlink()
    with np.load(kept) as saved:
        return saved["scores"], saved["seconds"]
