"""What triage says of a frame."""

from dataclasses import dataclass
from typing import Literal

from pardus.geometry import Box
from pardus.segmentation.base import Region

type Content = Literal["animal", "empty", "person", "vehicle"]
type Side = Literal["left", "right", "unknown"]


@dataclass(frozen=True)
class Detection:
    """A box from another detector, or from a person, that stands in for ours."""

    content: Content
    box: Box
    score: float


@dataclass(frozen=True)
class Animal:
    region: Region
    is_target: bool  # of the project's species
    side: Side
    side_confidence: float  # the chance that `side` is right; 0 for "unknown"


@dataclass(frozen=True)
class Scene:
    """`animals` is empty unless `content` is "animal": a person outranks all else."""

    content: Content
    animals: tuple[Animal, ...] = ()
