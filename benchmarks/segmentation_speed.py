"""The CPU that the first stage spends on a frame: decoding, segmenting, triage and cutting out.

python -m benchmarks.segmentation_speed [FRAMES]
"""

import sys
import time

import cv2
import torch

from benchmarks.common import retakes
from pardus.networks.runtime import arithmetic
from pardus.photos.decoding import decode
from pardus.pipeline.cutouts import cut_all
from pardus.triage.observer import FRAME_SIZE, Observer
from training.frames import EMPTY, frames


def seconds(observer, data):
    start = time.process_time()
    picture = decode(data, at_least=FRAME_SIZE)
    scene = observer.observe(picture.pixels, "leopard")
    cut_all(data, picture, [animal.region for animal in scene.animals])
    return time.process_time() - start


def main(count=34):
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    observer, leopards = Observer(), [frame.path for frame in frames("leopards")]
    empties = [frame.path for frame in frames("cards") if frame.content in EMPTY][::2]
    seconds(observer, leopards[0].read_bytes())
    print(f"CPU ms a frame in {arithmetic()}")
    for megapixels in (3, 20):
        for name, paths in (("empty", empties), ("leopard", leopards)):
            total = sum(seconds(observer, data) for data in retakes(paths, count, megapixels))
            print(f"{megapixels:3} MP {name:8} {1000 * total / count:4.0f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
