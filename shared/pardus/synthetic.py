"""Synthetic camera-trap photos of spotted cats, for the demo, tests and load."""

import io
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import IFD, Base
from scipy.interpolate import splev, splprep

from pardus.arrays import Floats, Image, Mask
from pardus.exchange.tables import write_csv

CANVAS = 1000, 560
# A walking cat that faces right, clockwise from the nose.
OUTLINE = """
    958,212 930,172 900,146 884,112 856,128 820,138 760,140 700,116 640,122 540,138 430,120 340,118
    280,146 236,200 190,290 130,350 72,346 40,300 18,308 46,368 130,384 208,330 256,250 262,310
    250,376 212,424 196,490 204,528 262,530 244,500 262,446 330,396 372,350 392,400 380,450 414,524
    480,528 452,496 432,446 462,384 480,352 560,356 626,350 622,420 596,490 606,528 668,528 650,496
    680,430 700,372 736,426 772,512 800,530 846,524 816,492 790,410 784,330 810,280 860,262 916,262
    948,246
"""


@dataclass(frozen=True)
class Frame:
    pixels: Image
    mask: Mask


def frame(coat: int | None, seed: int, *, side: str = "right", width: int = 1280) -> Frame:
    """Draw the flank numbered `coat`, or no animal, in a pose, light and place set by `seed`."""
    rng = np.random.default_rng([seed, 1])
    size = width, width * 3 // 4
    scene, alpha = _bush(rng, size), np.zeros(size[::-1], np.float32)
    if coat is not None:
        cat = _pose(_cat(coat), rng, size)
        cat = cat[:, ::-1] if side == "left" else cat
        alpha = cat[..., 3]
        shadow = cv2.GaussianBlur(np.roll(alpha, width // 60, axis=0), (0, 0), width / 90)
        scene *= 1 - 0.6 * shadow[..., None]
        scene += alpha[..., None] * (cat[..., :3] - scene)
    light = rng.uniform(0.75, 1.15) * (1 + 0.12 * _noise(rng, size, width / 3))
    pixels = cv2.GaussianBlur(scene * light[..., None], (0, 0), rng.uniform(0.5, 0.9))
    grain = 2.5 * rng.standard_normal((*alpha.shape, 1), np.float32)
    return Frame(np.clip(pixels + grain, 0, 255).astype(np.uint8), alpha > 0.5)


def photo(
    coat: int | None,
    seed: int,
    *,
    side: str = "right",
    width: int = 1280,
    taken: datetime | None = None,
) -> bytes:
    """Return `frame` as a JPEG file."""
    exif = PIL.Image.Exif()
    exif[Base.ImageDescription] = "Synthetic, drawn by Pardus"
    if taken:
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
    file = io.BytesIO()
    pixels = frame(coat, seed, side=side, width=width).pixels
    PIL.Image.fromarray(pixels).save(file, "JPEG", quality=88, exif=exif)
    return file.getvalue()


def write_survey(folder: Path, sizes: tuple[int, ...] = (5, 4, 3, 2, 1), seed: int = 0) -> None:
    """Write `photos/` with these numbers of photos a flank and two empty frames, and labels.csv."""
    rng = np.random.default_rng(seed)
    coats: list[int | None] = [coat for coat, size in enumerate(sizes) for _ in range(size)]
    coats += [None, None]
    labels = []
    for number, index in enumerate(rng.permutation(len(coats))):
        coat = coats[index]
        name = f"Station{rng.integers(1, 5)}/Camera1/synthetic-{number:04d}.jpg"
        taken = datetime(2024, 6, 1, 19) + timedelta(days=number, minutes=int(rng.integers(600)))
        side = "left" if coat and coat % 2 else "right"
        path = folder / "photos" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(photo(coat, int(rng.integers(2**31)), side=side, taken=taken))
        if coat is not None:
            labels.append((name, f"coat-{coat}", side))
    (folder / "labels.csv").write_bytes(write_csv(("image", "identity", "side"), labels))


def _noise(rng: np.random.Generator, size: tuple[int, int], scale: float) -> Floats:
    """Smooth noise of about unit spread, with blobs `scale` pixels across."""
    coarse = rng.standard_normal((int(size[1] / scale) + 2, int(size[0] / scale) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))


def _bush(rng: np.random.Generator, size: tuple[int, int]) -> Floats:
    width, height = size
    ground = np.clip(np.linspace(-1.5, 3, height)[:, None] + 0.3 * _noise(rng, size, 90), 0, 1)
    leaves, earth = (
        rng.uniform((30, 45, 20), (60, 80, 40)),
        rng.uniform(0.8, 1.1) * np.r_[140, 124, 100],
    )
    grain = 1 + sum(0.07 * _noise(rng, size, width / cells) for cells in (8, 30, 100, 400))
    scene = ((leaves + ground[..., None] * (earth - leaves)) * np.expand_dims(grain, -1)).clip(
        0, 255
    )
    drawn: Image = scene.astype(np.uint8)
    for x, y, lean, length, tone in rng.random((900, 5)):
        root = int(x * width), int((0.05 + 0.55 * y) * height)
        tip = int(root[0] + (lean - 0.5) * width / 14), int(root[1] - length * height / 7)
        cv2.line(drawn, root, tip, (50 + 90 * tone, 62 + 80 * tone, 28 + 50 * tone), 1, cv2.LINE_AA)
    return drawn.astype(np.float32)


@lru_cache(16)
def _cat(coat: int) -> Floats:
    """The standing animal, as RGB and coverage."""
    rng = np.random.default_rng([coat, 0])
    corners = np.array([point.split(",") for point in OUTLINE.split()], float)
    curve, _ = splprep(np.vstack([corners, corners[0]]).T, s=0, per=True)
    edge = np.array(splev(np.linspace(0, 1, 900), curve)).T.astype(np.int32)
    body = np.zeros(CANVAS[::-1], np.uint8)
    cv2.fillPoly(body, [edge], 255, cv2.LINE_AA)
    depth = cv2.distanceTransform(body, cv2.DIST_L2, 3)

    marks, hearts = np.zeros_like(body), np.zeros_like(body)
    placed = np.empty((0, 3))
    for x, y in rng.integers((0, 0), CANVAS, (14000, 2)).tolist():
        on_trunk = depth[y, x] > 24 and x < 790 and y < 330
        radius = rng.uniform(9, 15) if on_trunk else rng.uniform(3, 7) * (0.6 if x > 840 else 1)
        gaps = np.hypot(placed[:, 0] - x, placed[:, 1] - y) - placed[:, 2]
        if body[y, x] and (gaps > radius + 6).all():
            placed = np.vstack([placed, (x, y, radius)])
            axes, turn = (int(radius), int(radius * rng.uniform(0.65, 1))), rng.uniform(0, 360)
            cv2.ellipse(hearts if on_trunk else marks, (x, y), axes, turn, 0, 360, 255, -1)
            petals = int(rng.integers(2, 6)) if on_trunk else 0
            for start in np.arange(petals) * 360 / max(petals, 1):
                end = start + rng.uniform(0.25, 0.65) * 360 / petals
                cv2.ellipse(marks, (x, y), axes, turn, start, end, 255, int(rng.integers(4, 8)))
    cv2.ellipse(marks, (908, 180), (11, 5), 20, 0, 360, 255, -1)
    cv2.circle(marks, (954, 214), 9, 255, -1)
    cv2.ellipse(marks, (874, 132), (9, 15), 20, 0, 360, 255, -1)
    cv2.line(marks, (946, 240), (900, 238), 255, 3)

    fur = _noise(rng, CANVAS, 2.5)
    ink = np.clip((cv2.GaussianBlur(marks / 255, (0, 0), 1.4) + 0.09 * fur - 0.3) * 3, 0, 1)
    pale = np.clip((np.arange(CANVAS[1]) - 230) / 170, 0, 0.85)[:, None, None]
    colour = (1 - pale) * np.r_[214, 166, 98] + pale * np.r_[232, 220, 196]
    colour = colour * (1 - cv2.GaussianBlur(hearts / 255, (0, 0), 2)[..., None] * (0.14, 0.22, 0.3))
    roundness = cv2.GaussianBlur(np.sqrt(np.minimum(depth, 90) / 90), (0, 0), 6)
    shade = (0.55 + 0.45 * roundness + 0.05 * fur + 0.04 * _noise(rng, CANVAS, 70)) * (
        1 - 0.88 * ink
    )
    return np.dstack([colour * shade[..., None], body / 255]).astype(np.float32)


def _pose(cat: Floats, rng: np.random.Generator, size: tuple[int, int]) -> Floats:
    """Bend, tilt, scale and place the animal."""
    scale, angle = rng.uniform(0.55, 0.75) * size[0] / CANVAS[0], rng.uniform(-0.1, 0.1)
    centre = rng.uniform((0.42, 0.52), (0.58, 0.64)) * size
    x, y = np.meshgrid(np.arange(size[0]) - centre[0], np.arange(size[1]) - centre[1])
    across = (x * np.cos(angle) + y * np.sin(angle)) / (scale * rng.uniform(0.88, 1))
    down = (y * np.cos(angle) - x * np.sin(angle)) / scale
    maps = [
        (axis + extent / 2 + 7 * _noise(rng, size, size[0] / 5)).astype(np.float32)
        for axis, extent in zip((across, down), CANVAS, strict=True)
    ]
    smooth = cv2.GaussianBlur(cat, (0, 0), 0.35 / scale)
    return np.asarray(cv2.remap(smooth, maps[0], maps[1], cv2.INTER_LINEAR))
