"""A project as plain values, which is all that the writers of other formats see."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from pardus.geometry import Box
from pardus.survey.deployments import Deployments

type File = tuple[str, bytes]


@dataclass(frozen=True)
class Animal:
    code: str
    sides: tuple[str, ...]  # of its flanks: one, or left and right
    name: str = ""  # given by a person, and no other animal's
    sex: str = ""  # female, male, or nothing
    life_stage: str = ""  # adult, subadult, juvenile, or nothing


@dataclass(frozen=True)
class Observation:
    """A sighting. One with no `animal` could not be identified, or is of another species."""

    id: int
    box: Box
    side: str
    is_target: bool = True
    animal: Animal | None = None
    flank: str = ""
    confirmed: bool = False  # its name is from the user's own catalogue


@dataclass(frozen=True)
class Shot:
    """A photo that has been looked at and shows no person."""

    id: int
    sha256: str
    path: str
    status: str
    station: str | None
    camera: str | None
    taken: datetime | None
    event: int | None = None
    serial: str | None = None
    observations: tuple[Observation, ...] = ()


@dataclass(frozen=True)
class Survey:
    project: str
    tag: str  # tells its codes from another project's, whose animals also start at A0001
    scientific_name: str
    deployments: Deployments
    shots: list[Shot]
    withheld: dict[str, int]  # how many photos are not among the shots, by the reason


# Gives a photo as a JPEG with no metadata, or nothing if its file is gone.
type Copier = Callable[[Shot], bytes | None]
