"""Triage and sides, each frame judged by heads that were fitted without its camera or identity.

    python -m benchmarks.triage HEADS [species] [sides] [people]

HEADS is the output of `training.heads`. With "shipped" in its place the shipped heads judge.
"""

import os
import sys
from collections import Counter
from functools import cache
from unittest.mock import patch

import cv2
import numpy as np

from pardus.photos.decoding import decode
from pardus.segmentation.augment import Labelled, relight
from pardus.triage.observer import FRAME_SIZE, Observer
from pardus.triage.species import SPECIES
from training import people as pictures
from training.frames import EMPTY, frames

VISITS = 80


@cache
def observer(fold):
    heads = "" if sys.argv[1] == "shipped" else f"{sys.argv[1]}/without-{fold}"
    with patch.dict(os.environ, PARDUS_HEADS=heads):
        return Observer()


@cache
def observe(frame, species):
    pixels = decode(frame.path.read_bytes(), at_least=FRAME_SIZE).pixels
    return observer(frame.fold).observe(pixels, species)


def verdict(scene):
    if scene.content != "animal":
        return scene.content
    return "target" if any(animal.is_target for animal in scene.animals) else "other species"


def species():
    tally = {}
    for frame in frames("leopards") + frames("poor") + frames("cards") + frames("cameras"):
        named = (*SPECIES, "person", "vehicle", "ocelot", "no jaguar", "camera set-up")
        kind = {"human": "person", "": "unlabelled"}.get(frame.content, frame.content)
        kind = "empty" if kind in EMPTY else kind if kind in (*named, "unlabelled") else "other"
        for target in {"leopard", kind if kind in ("snow leopard", "lynx") else "leopard"}:
            said = verdict(observe(frame, target))
            tally.setdefault((target, frame.source, kind), Counter())[said] += 1
    for (target, source, kind), counts in sorted(tally.items()):
        print(f"as {target:13}{source:9}{kind:14}{counts.total():4} {dict(counts)}")


def sides():
    for source in ("leopards", "tigers"):
        counts, verdicts = Counter(), Counter()
        for frame in (frame for frame in frames(source) if frame.side):
            scene = observe(frame, frame.content)
            said = scene.animals[0].side if scene.animals else "unknown"
            counts["correct" if said == frame.side else said if said == "unknown" else "wrong"] += 1
            verdicts[verdict(scene)] += 1
        share = counts["correct"] / counts.total()
        print(f"sides of {source}: {share:.1%} {dict(counts)}; triage {dict(verdicts)}")


def people():
    """People that no head saw, put into real empty frames: near and far, by day and infrared."""
    visitors = pictures.cut_out(pictures.read(pictures.HELD_BACK), "person")
    places = [frame for frame in frames("cards") + frames("cameras") if frame.content in EMPTY]
    rng, caught, shown = np.random.default_rng(1), Counter(), Counter()
    for index in range(VISITS):
        frame = places[rng.integers(len(places))]
        pixels = frame.pixels()
        place = Labelled(pixels, np.zeros(pixels.shape[:2], np.uint8))
        which = index // 2 % len(visitors)
        pixels, _ = pictures.visit(place, visitors[which], rng)
        light = ("colour", "grey")[index % 2]
        if light == "grey":
            pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        scene = observer(frame.fold).observe(relight(pixels, rng), "leopard")
        for group in (light, pictures.HELD_BACK[which].stem):
            caught[group] += scene.content == "person"
            shown[group] += 1
    print("pasted people caught:", ", ".join(f"{g} {caught[g]}/{shown[g]}" for g in shown))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for part in (species, sides, people):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part()
