"""A project in the formats that other tools read."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from pardus.catalogue import queries
from pardus.catalogue.projects import get_project
from pardus.errors import NotFound, PardusError, UnreadablePhoto
from pardus.exchange.camtrap_dp import write_camtrap_dp
from pardus.exchange.options import FORMATS, SINGLE_FILES, ExportOptions
from pardus.exchange.scr import write_oscr, write_secr
from pardus.exchange.sightings import sightings_csv
from pardus.exchange.wildbook import write_wildbook
from pardus.photos.decoding import decode, encode_jpeg
from pardus.pipeline import jobs
from pardus.pipeline.linking import impossible_travel
from pardus.pipeline.surveys import CLEARED, load_survey
from pardus.pipeline.workspace import Workspace
from pardus.survey.deployments import SHARED_DIGITS
from pardus.survey.histories import capture_history
from pardus.survey.records import File, Shot

HISTORIES = {"secr": write_secr, "oscr": write_oscr}
SHARED = {"camtrap-dp": write_camtrap_dp, "wildbook": write_wildbook}


@dataclass(frozen=True)
class Export:
    """`files` can be gone through once; photos are read only then. `notes` is for the user."""

    filename: str
    files: Iterator[File]
    notes: list[str]

    def chunks(self) -> Iterator[bytes]:
        """Yield the export as one file: a zip, unless it is one already."""
        if not self.filename.endswith(".zip"):
            yield from (data for _, data in self.files)
            return
        pipe = _Pipe()
        with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in self.files:
                archive.writestr(name, data, compresslevel=0 if name.endswith(".jpg") else 1)
                yield pipe.drain()
        yield pipe.drain()


def reveals_positions(format: str, options: ExportOptions) -> bool:
    return format in HISTORIES or (format in SHARED and options.exact_coordinates)


def export(workspace: Workspace, project_id: str, format: str, options: ExportOptions) -> Export:
    """Make an export of the project as it stands. All refusals come before its first file."""
    if format not in FORMATS:
        raise PardusError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    if name := SINGLE_FILES.get(format):
        data = _single_file(workspace, project_id, format)
        with workspace.reading() as db:
            pending = queries.counts(db, project_id).photos.get("pending")
        notes = [f"Photos not finished yet: {pending}."] if pending else []
        return Export(name, iter([(name, data)]), notes)
    with workspace.reading() as db:
        survey, journeys = load_survey(db, project_id), impossible_travel(db, project_id)
    lost = []

    def copy(shot: Shot) -> bytes | None:
        photo = jobs.load(workspace, shot.id)
        try:
            if photo and photo.status in CLEARED:
                return encode_jpeg(decode(workspace.original(photo)).pixels, quality=95)
        except NotFound, UnreadablePhoto:
            pass
        lost.append(f"The file of {shot.path!r} is gone, so it is not included.")
        return None

    if format in HISTORIES:
        history = capture_history(survey, options)
        positions, projection = survey.deployments.positions
        files = HISTORIES[format](history, positions)
        notes = [
            *history.notes,
            f"Positions are exact, in metres ({projection}): do not share them.",
        ]
    else:
        files, notes = SHARED[format](survey, options, copy)
        if not options.exact_coordinates:
            notes.append(f"Coordinates are rounded to {10**-SHARED_DIGITS} degrees.")
    notes += [f"Photos left out as {why}: {count}." for why, count in survey.withheld.items()]
    if journeys:
        notes.append(
            f"Journeys too fast to be real: {len(journeys)}. Check those matches and clocks."
        )

    def last() -> Iterator[File]:
        yield "NOTES.txt", "".join(f"{line}\n" for line in notes + lost).encode()

    return Export(f"{project_id}-{format}.zip", chain(files, last()), notes)


def _single_file(workspace: Workspace, project_id: str, format: str) -> bytes:
    if format == "report":  # The matcher is slow to load, and no other format needs it.
        from pardus.pipeline.scoring import Matcher
        from pardus.report.page import render_report

        return render_report(Matcher(workspace), project_id).encode()
    with workspace.reading() as db:
        get_project(db, project_id)
        return sightings_csv(queries.rows(db, project_id))


class _Pipe(io.RawIOBase):
    """A file that cannot seek, so that zipfile writes straight through."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._parts.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        data, self._parts = b"".join(self._parts), []
        return data
