"""MegaDetector's batch output, as boxes that stand in for Pardus's own detector."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pardus.errors import PardusError
from pardus.exchange.tables import clean
from pardus.geometry import Box

MAX_JSON_BYTES = 2**30
# A person missed costs more than a frame of grass withheld.
THRESHOLDS = {"animal": 0.2, "vehicle": 0.2, "person": 0.1}
_STANDARD = {"1": "animal", "2": "person", "3": "vehicle"}
_CONTENT = {"person": "person", "human": "person", "vehicle": "vehicle", "empty": "", "blank": ""}


def read_detections(path: Path, names: Iterable[str]) -> dict[str, list[Any]]:
    """Return each named photo's [content, [x, y, width, height], score] boxes; none if empty.

    The file's paths may begin higher or lower than `names`, as when it was made on another
    machine. A photo is left out if the detector failed on it, or if no path is plainly its own.
    """
    if path.stat().st_size > MAX_JSON_BYTES:
        raise PardusError(f"{path} is larger than {MAX_JSON_BYTES // 2**20} MiB")
    try:
        batch = json.loads(path.read_bytes())
        categories = batch.get("detection_categories") or _STANDARD
        boxes = {_parts(image["file"]): _boxes(image, categories) for image in batch["images"]}
    except KeyError as error:
        raise PardusError(f"{path} is not MegaDetector output: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise PardusError(f"{path} is not MegaDetector output: {error}") from None
    photos = {_parts(name): name for name in names}
    pairs = _pair_off(list(boxes), list(photos))
    if photos and not pairs:
        example = "/".join(next(iter(boxes), ["nothing"]))
        raise PardusError(f"{path} names none of these photos unambiguously; it lists {example!r}")
    return {photos[photo]: found for file, photo in pairs if (found := boxes[file]) is not None}


def _parts(path: str) -> tuple[str, ...]:
    return tuple(
        part for part in clean(path).replace("\\", "/").split("/") if part not in ("", ".")
    )


def _pair_off(
    files: list[tuple[str, ...]], photos: list[tuple[str, ...]]
) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Pair paths by the one leading folder that, added to either side, explains most of them.

    Cards repeat their file names, so a path's ending alone would give photos each other's boxes.
    """
    by_root = defaultdict(list)
    for longer, shorter in ((files, set(photos)), (photos, set(files))):
        for path in longer:
            for cut in range(longer is photos, len(path)):
                if path[cut:] in shorter:
                    pair = (path, path[cut:]) if longer is files else (path[cut:], path)
                    by_root[longer is files, path[:cut]].append(pair)
    most = max(map(len, by_root.values()), default=0)
    best = [root for root, pairs in by_root.items() if len(pairs) == most]
    if (True, ()) in best:
        return by_root[True, ()]
    return by_root[best[0]] if len(best) == 1 else []


def _boxes(image: dict[str, Any], categories: dict[str, str]) -> list[Any] | None:
    if image.get("failure") or image.get("detections") is None:
        return None
    found = []
    for detection in image["detections"]:
        if not (category := categories.get(str(detection["category"]))):
            raise ValueError(f"detection_categories does not name {detection['category']!r}")
        content = _CONTENT.get(category.casefold(), "animal")
        score = float(detection["conf"])
        if not content or score < THRESHOLDS[content]:
            continue
        x, y, width, height = map(float, detection["bbox"])
        if not (math.isfinite(score) and all(-0.5 <= v <= 1.5 for v in (x, y, width, height))):
            raise ValueError(f"a box of {image['file']!r} is not in fractions of the frame")
        left, top = max(x, 0.0), max(y, 0.0)
        box = Box(left, top, min(x + width, 1.0) - left, min(y + height, 1.0) - top)
        if box.width > 0 and box.height > 0:
            found.append([content, list(box), min(score, 1.0)])
    return found
