"""Generated colour coats with known spots, under uneven light."""

import cv2
import numpy as np

# Ground and spot: a lizard, a whale shark, a fawn, a leopard, a snow leopard and a giraffe.
PALETTES = [
    ((45, 42, 50), (215, 205, 150)),
    ((70, 90, 110), (200, 205, 200)),
    ((135, 90, 55), (230, 220, 200)),
    ((205, 165, 95), (45, 35, 28)),
    ((195, 195, 190), (85, 82, 80)),
    ((225, 205, 170), (140, 85, 45)),
]


def coat(seed, width=640, height=480):
    """Return a photo and its true spots: blots or broken rings, 8 to 40 pixels in radius."""
    rng = np.random.default_rng([seed, 7])

    def noise(cell):
        shape = round(height / cell) + 2, round(width / cell) + 2
        coarse = rng.standard_normal(shape, np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)

    radius, rings = np.exp(rng.uniform(np.log(8), np.log(32))), rng.random() < 0.25
    drawn, centres = np.zeros((height, width), np.uint8), np.empty((0, 2))
    for centre in rng.random((round(width * height / radius**2 / 4), 2)) * (width, height):
        if np.all(np.hypot(*(centres - centre).T) > 3 * radius):
            centres = np.vstack([centres, centre])
            axes = (radius * rng.uniform(0.6, 1.25, 2)).astype(int).tolist()
            arc, stroke = (290, round(radius * 0.55)) if rings else (360, -1)
            cv2.ellipse(drawn, centre.astype(int), axes, rng.uniform(0, 360), 0, arc, 1, stroke)
    across, down = np.meshgrid(np.arange(width, dtype="f4"), np.arange(height, dtype="f4"))
    bent = (axis + np.float32(radius / 7) * noise(radius * 1.3) for axis in (across, down))
    truth = cv2.remap(drawn, *bent, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT) > 0

    ground, spot = np.array(PALETTES[seed % len(PALETTES)]) * rng.uniform(0.9, 1.1, (2, 3))
    strength = cv2.GaussianBlur(truth.astype("f4"), (0, 0), rng.uniform(0.7, 1 + radius / 12))
    strength *= np.clip(0.9 + 0.1 * noise(3 * radius), 0.6, 1)
    pixels = ground + strength[..., None] * (spot - ground)
    angle = rng.uniform(0, 2 * np.pi)
    slope = np.cos(angle) * (across / width - 0.5) + np.sin(angle) * (down / height - 0.5)
    light = 0.65 * np.exp(rng.uniform(0.8, 1.8) * slope + 0.2 * noise(width / 3))
    pixels *= (light * (1 + 0.06 * noise(2.5)))[..., None]  # the light, and fur
    glare = np.hypot(across - rng.uniform(0, width), down - rng.uniform(0, height)) / (width / 6)
    pixels += np.exp(-(glare**2))[..., None] * rng.uniform(20, 70) * (0.85, 0.95, 1.2)
    pixels[noise(3) > 3] = spot  # grit
    pixels += rng.normal(0, 4, pixels.shape)
    return pixels.clip(0, 255).astype(np.uint8), truth
