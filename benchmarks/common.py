"""What the benchmarks share: the real photos, and the cost of a command."""

import io
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

DATA = Path(os.environ.get("PARDUS_TEST_DATA", Path(__file__).parents[2] / "shared")) / "data"
PARDUS = str(Path(sys.executable).with_name("pardus"))


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    gigabytes: float


def cost(command, **variables) -> Cost:
    """Run a command, with these extra variables in its environment."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | variables, **quiet) as process:
        errors = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(errors)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6)


def retakes(paths, count, megapixels, seed=0):
    """Yield `count` distinct JPEGs of one size: these photos, cropped a little and given grain."""
    rng = np.random.default_rng(seed)
    height = round((megapixels * 1e6 * 3 / 4) ** 0.5)
    size = height * 4 // 3, height
    grain = rng.normal(0, 3, (size[1], size[0], 1)).astype(np.int16)
    for number in range(count):
        photo = Image.open(paths[number % len(paths)]).convert("RGB")
        left, top, right, bottom = rng.uniform(0, 0.03, 4) * np.tile(photo.size, 2)
        box = left, top, photo.width - right, photo.height - bottom
        pixels = np.asarray(photo.resize(size, Image.Resampling.BILINEAR, box)) + grain
        buffer = io.BytesIO()
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=90)
        yield buffer.getvalue()
