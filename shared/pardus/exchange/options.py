"""What can be exported, and how. Standard library only, so that the client can use it."""

from dataclasses import dataclass

from pardus.errors import PardusError

FORMATS = ("sightings", "report", "secr", "oscr", "camtrap-dp", "wildbook")
SINGLE_FILES = {"sightings": "sightings.csv", "report": "report.html"}  # the others are zips


@dataclass(frozen=True)
class ExportOptions:
    """The first four shape a capture history; the last two are for the sharing formats."""

    side: str = "auto"  # whose unlinked flanks to count: left, right, or the side with more
    occasion_days: int = 1
    sessions: tuple[str, ...] = ()  # each NAME=FIRST..LAST, or the one word "year"
    cubs: bool = True
    exact_coordinates: bool = False
    photos: bool = False  # put the photos in a Camtrap DP package, as Wildbook always has them

    def __post_init__(self) -> None:
        if self.side not in ("auto", "left", "right"):
            raise PardusError(f"the side must be left, right or auto, not {self.side!r}")
        if not 1 <= self.occasion_days <= 366:
            raise PardusError("an occasion must be from 1 to 366 days long")
        if len(self.sessions) > 100:
            raise PardusError("there can be at most 100 sessions")
