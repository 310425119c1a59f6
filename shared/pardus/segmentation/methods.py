"""Choosing a segmentation method by name, without importing the others."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from pardus.errors import PardusError

if TYPE_CHECKING:
    from pardus.segmentation.base import Segmenter

METHODS = ("default", "sam", "maskrcnn", "metric")


def load_segmenter(method: str = "default", model: Path | None = None) -> Segmenter:
    """Load a method, with the user's trained `model` in place of its own where one is given."""
    if method not in METHODS:
        raise PardusError(f"unknown segmenter {method!r}; choose from {', '.join(METHODS)}")
    segmenter: Segmenter = importlib.import_module(f"pardus.segmentation.{method}").load(model)
    return segmenter
