"""Generated coats, each seen twice under different poses and light, for training the network."""

from functools import cache

import cv2
import numpy as np
from scipy.spatial import KDTree

from pardus.features.keypoints import cut_patches, even_out, find_keypoints, smooth

COAT = 256
VIEW = 160
_GRID = np.stack(np.meshgrid(np.arange(COAT), np.arange(COAT)), axis=-1).astype(np.float32)


def _between(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _noise(rng, across, down=None, size=COAT):
    """Smooth noise of unit variance, whose grain is `across` by `down` pixels."""
    shape = [int(size / grain) + 3 for grain in (down or across, across)]
    coarse = rng.standard_normal(shape, dtype=np.float32)
    field = cv2.resize(coarse, None, fx=across, fy=down or across, interpolation=cv2.INTER_CUBIC)
    return field[:size, :size] / 0.85


def _bend(rng, picture, amount, grain, turn=0.0):
    turned = cv2.transform(_GRID, cv2.getRotationMatrix2D((COAT / 2, COAT / 2), turn, 1))
    where = turned + amount * np.dstack([_noise(rng, grain), _noise(rng, grain)])
    return cv2.remap(picture, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def stripes(rng):
    """Dark bands that fork, taper and end, from even and regular to sparse and broken."""
    period, spread = _between(rng, 7, 26), _between(rng, 0.12, 0.5)
    across, down = np.meshgrid(*[np.fft.fftfreq(COAT) * period] * 2)
    band = np.exp(-(((abs(across) - 1) / spread) ** 2 + (down / rng.uniform(0.1, 0.35)) ** 2) / 2)
    wave = np.fft.ifft2(band * (across > 0) * np.fft.fft2(rng.standard_normal((COAT, COAT))))
    wave /= abs(wave).mean()
    level = rng.uniform(-0.1, 0.85) + rng.uniform(0, 0.25) * _noise(rng, 50)
    height = (wave.real / abs(wave) ** rng.uniform(0.5, 1)).astype(np.float32)
    picture = -np.clip((height - level + 0.07 * _noise(rng, 4)) * 4 + 0.5, 0, 1)
    picture = _bend(rng, picture, rng.uniform(0.2, 1.2), 10)
    return _bend(rng, picture, rng.uniform(2, 12), 80, rng.normal(0, rng.choice([12, 12, 50])))


def spots(rng):
    """Solid spots, broken rosettes, or patches parted by pale seams."""
    gap = _between(rng, 5.5, 20)
    centres = rng.uniform(0, COAT, (int(4 * (COAT / gap) ** 2), 2))
    kept = np.ones(len(centres), bool)
    for i, j in sorted(KDTree(centres).query_pairs(0.75 * gap)):
        kept[j] &= not kept[i]
    distances, nearest = KDTree(centres[kept]).query(_GRID, k=2)
    distances = distances.astype(np.float32)
    radius = gap * rng.uniform(0.2, 0.4) * rng.uniform(0.7, 1.2, kept.sum())[nearest[..., 0]]
    inside = radius - distances[..., 0]
    kind = rng.random()
    if kind < 0.7 and gap > 9:
        thickness = rng.uniform(0.1, 0.17) + rng.uniform(0.04, 0.09) * _noise(rng, gap / 3.5)
        inside = gap * thickness - abs(inside - rng.uniform(0.03, 0.1) * gap)
    elif kind > 0.92:
        inside = (distances[..., 1] - distances[..., 0]) / 2 - 0.08 * gap
    picture = -np.clip(inside + 0.5, 0, 1).astype(np.float32)
    picture = cv2.resize(picture, None, fx=1, fy=rng.uniform(1, 1.35))[:COAT]
    return _bend(rng, _bend(rng, picture, gap / 14, gap / 2), rng.uniform(2, 10), 60)


def lines(rng):
    """Thin pale lines that fade in and out, and a few dots."""
    picture = np.zeros((COAT, COAT), np.float32)
    gap, width, x = _between(rng, 9, 30), rng.uniform(0.5, 1.2), 0.0
    while (x := x + gap * rng.gamma(5, 0.2)) < COAT:
        wander, kink, fade = (_noise(rng, 1, grain)[:, :1] for grain in (70, 14, 50))
        offset = _GRID[..., 0] - x - 0.18 * gap * wander - 0.6 * kink
        line = np.exp(-np.minimum((offset / width) ** 2 / 2, 20))
        picture = np.maximum(picture, line * np.clip(0.5 + 0.45 * fade, 0, 1))
    dots = np.zeros_like(picture)
    for centre in rng.integers(0, COAT, (rng.integers(5, 50), 2)).tolist():
        cv2.circle(dots, centre, int(rng.choice([1, 1, 2, 2, 3])), rng.uniform(0.5, 1.5), -1)
    picture = np.maximum(picture, cv2.GaussianBlur(dots, (0, 0), 0.7))
    return _bend(rng, picture, rng.uniform(2, 7), 80, rng.normal(0, 10))


def coat(rng, family):
    picture = family(rng)
    if rng.random() < 0.25:  # Plain parts, as on a shoulder.
        picture *= np.clip(1.2 + _noise(rng, 60), 0, 1)
    return -picture if rng.random() < 0.08 else picture


@cache
def _clutter():
    """Pictures of what hides a coat: fur, blotches, and blades of grass."""
    rng = np.random.default_rng(0)
    fur, blotches, grass = [], [], []
    for _ in range(120):
        grain = _between(rng, 1, 3.5)
        hair = _noise(rng, grain, grain * _between(rng, 1, 5))
        hair *= np.exp(0.5 * _noise(rng, 40))
        fur.append(_bend(rng, hair, 8, 60, rng.normal(0, 45)))
        grain = _between(rng, 15, 80)
        rough = rng.uniform(0, 0.2) * _noise(rng, grain / 6, grain / 4)
        blotches.append(_noise(rng, grain) + 0.3 * _noise(rng, grain / 2.5) + rough)
        blades = np.zeros((COAT, COAT), np.uint8)
        for ends in rng.integers(0, COAT, (rng.integers(2, 14), 2, 2)).tolist():
            cv2.line(blades, *ends, 255, int(rng.choice([1, 1, 2, 4])), cv2.LINE_AA)
        grass.append(_bend(rng, blades.astype(np.float32) / 255, 5, 70))
    return {"fur": fur, "blotches": blotches, "grass": grass}


def _some(rng, kind):
    pictures = _clutter()[kind]
    x, y = rng.integers(0, COAT - VIEW, 2)
    return pictures[rng.integers(len(pictures))][y : y + VIEW, x : x + VIEW]


def _photograph(rng, markings, faint):
    """Light, hide, blur and expose a view of markings. Return the network's input and the mask."""
    contrast = _between(rng, 0.3, 1.2) if faint else _between(rng, 0.4, 2.0)
    light = markings * contrast * np.exp(0.25 * _some(rng, "blotches"))
    light += _some(rng, "fur") * contrast * _between(rng, 0.02, 0.16)
    light += _some(rng, "blotches") * rng.uniform(0.02, 0.2)
    if rng.random() < 0.3:  # Cast shadows.
        edge = (_some(rng, "blotches") - rng.uniform(0, 1)) * _between(rng, 2, 15)
        light -= np.clip(edge, 0, 1) * rng.uniform(0.2, 1.3)
    if rng.random() < 0.25:
        light += _some(rng, "grass") * (rng.normal(0, 0.7) - light) * rng.uniform(0.4, 1)
    if rng.random() < 0.2:  # Leaves, or background inside the mask.
        cover = np.clip((_some(rng, "blotches") - 0.9) * 5, 0, 1)
        light += cover * (rng.normal(0, 0.6) + 0.3 * _some(rng, "fur") - light)
    blur = _between(rng, 0.3, 1.1 if faint else 1.6)
    grey = cv2.GaussianBlur(np.exp(light), (0, 0), blur * _between(rng, 0.8, 1.5), sigmaY=blur)
    if rng.random() < 0.15:  # A walking animal.
        grey = cv2.blur(grey, (int(rng.choice([3, 5, 7])), 1))
    grey *= _between(rng, 25, 230) / grey.mean()
    grey += rng.standard_normal(grey.shape, dtype=np.float32) * _between(rng, 0.3, 3)
    mask = np.ones_like(grey)
    if rng.random() < 0.6:
        angle = rng.uniform(0, 2 * np.pi)
        along = (_GRID[:VIEW, :VIEW] - VIEW / 2) @ np.float32([np.cos(angle), np.sin(angle)])
        mask *= along + 6 * _some(rng, "blotches") < rng.uniform(10, 70)
    return even_out(np.clip(grey, 0, 255), mask), mask


def _pose(rng, spread):
    turn, size, stretch, shear = rng.normal(0, [0.18, 0.11, 0.23, 0.14]) * spread
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    return (np.exp(size) * rotation @ [[np.exp(stretch), shear], [0, 1]]).astype(np.float32)


def patch_pairs(rng, picture, faint):
    """Return (n, 2, PATCH, PATCH): the keypoints that two views of a coat both find."""
    grid = _GRID[:VIEW, :VIEW] - VIEW / 2
    centre = rng.uniform(0.42 * COAT, 0.58 * COAT, 2).astype(np.float32)
    sway = np.dstack([_noise(rng, 48, size=VIEW) for _ in range(2)]) * rng.uniform(0.3, 3)
    first = _pose(rng, 0.6)
    views = []
    for where in (grid @ first.T + centre, grid @ (first @ _pose(rng, 1)).T + sway + centre):
        seen = cv2.remap(picture, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        evened, mask = _photograph(rng, seen, faint)
        points = find_keypoints(evened, mask, 130)
        points = points[abs(points - VIEW / 2).max(axis=1) < VIEW / 2 - 12]
        x, y = points.astype(int).T
        marked = smooth(abs(seen - smooth(seen, 9)), 9)[y, x] > 0.02  # not fur or clutter alone
        views.append((evened, points[marked], where[y, x][marked]))
    (one, points, on_coat), (other, others, others_on_coat) = views
    gaps, nearest = KDTree(others_on_coat).query(on_coat)
    both = gaps < 2.6
    return np.stack([cut_patches(one, points[both]), cut_patches(other, others[nearest[both]])], 1)
