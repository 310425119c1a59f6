"""The commands that talk to PARDUS_SERVER with PARDUS_TOKEN."""

import math
import signal
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pardus.cli.app import app
from pardus.cli.progress import progress_bars
from pardus.cli.summary import counted
from pardus.errors import PardusError

if TYPE_CHECKING:
    from pardus.client import Client
    from pardus.client.folders import Folder
    from pardus.client.sender import Sender

Project = Annotated[str, typer.Option(metavar="P", help="The project's ID.")]
STALL, WATCHING_STALL = 10, 300  # seconds before a file that stops short is sent as it is
FEED = 50  # More new files than this at once are a card, not a feed.
SHOWN_FAILURES = 10


@app.command()
def ingest(
    photos: Annotated[Path, typer.Argument(metavar="PHOTOS", help="A folder, at any depth.")],
    project: Project,
    species: Annotated[
        str | None, typer.Option(help="For a new project (default leopard).")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the results.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Keep sending new files.")] = False,
    live: Annotated[bool, typer.Option("--live", help="Go ahead of bulk imports.")] = False,
    deployments: Annotated[Path | None, typer.Option(help="A CSV or XLSX of stations.")] = None,
    megadetector: Annotated[Path | None, typer.Option(help="Its JSON, for our detector.")] = None,
) -> None:
    """Send photos to the server in PARDUS_SERVER, making the project if needed.

    Run it again after an interruption: only what the server lacks is sent.
    """
    from pardus.client import Client
    from pardus.client.folders import Folder
    from pardus.client.sender import Sender
    from pardus.exchange.megadetector import read_detections
    from pardus.photos.files import list_photos

    if watch:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    listing = list_photos(photos)
    boxes = read_detections(megadetector, map(listing.name, listing.photos)) if megadetector else {}
    table = deployments.read_bytes() if deployments else b""
    folder = Folder(photos, WATCHING_STALL if watch else STALL)
    at_first = math.inf if watch else 2  # A feed may start while its link is down.
    with Client(patience=math.inf, first_patience=at_first, on_wait=_occasional_notice()) as client:
        client.ensure_project(project, species)
        for line in client.set_deployments(project, table, deployments.name) if deployments else []:
            typer.echo(line)
        with progress_bars() as progress:
            sender = Sender(client, project, progress)
            sender.send(folder.scan(), live=live, detections=boxes)
            while folder.unfinished and not watch:
                time.sleep(0.25)
                sender.send(folder.scan(), live=live, detections=boxes)
            failed = sender.wait() if wait else []
        _report(sender)
        if folder.skipped:
            typer.echo(f"Files skipped as not photos: {len(folder.skipped)}")
            for name in folder.skipped[:SHOWN_FAILURES]:
                typer.echo(f"  {_printable(name)}")
        if watch:
            _watch(client, project, folder, live)
        if wait:
            _show_status_if_allowed(client, project)
    if failed:
        raise PardusError(f"{len(failed)} photos failed; `pardus retry` queues them again")
    if sender.refused:
        raise PardusError(f"{len(sender.refused)} files could not be sent")


@app.command()
def status(
    project: Annotated[str | None, typer.Option(metavar="P", help="Default: all.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON a project.")] = False,
) -> None:
    """Show the counts, unfinished work and failures of projects on the server."""
    from google.protobuf.json_format import MessageToJson

    from pardus.client import Client

    with Client() as client:
        names = [project] if project else [p.name.partition("/")[2] for p in client.projects()]
        if as_json:
            for found in map(client.status, names):
                typer.echo(
                    MessageToJson(found, indent=None, always_print_fields_with_no_presence=True)
                )
        else:
            typer.echo("\n\n".join(_status(client, name) for name in names) or "No projects yet.")


@app.command()
def retry(project: Project) -> None:
    """Queue a project's failed jobs again."""
    from pardus.client import Client

    with Client() as client:
        typer.echo(f"Jobs queued again: {client.retry(f'projects/{project}')}")


@app.command()
def reprocess(project: Project) -> None:
    """Run a project's photos through the stages again, as after an upgrade. Names are kept."""
    from pardus.client import Client

    with Client() as client:
        typer.echo(f"Photos queued again: {client.reprocess(project)}")


def _status(client: "Client", project: str) -> str:
    found = client.status(project)
    owed = ", ".join(f"{count} for {stage}" for stage, count in sorted(found.owed.items()))
    lines = [f"Project: {project}", *counted(found), f"Waiting: {owed or 'nothing'}"]
    if found.failures:
        lines.append(f"Failed jobs: {found.failures}")
        for failure in islice(client.failures(project), SHOWN_FAILURES):
            is_photo = failure.name != f"projects/{project}"
            subject = client.photo(failure.name).paths[0] if is_photo else project
            lines.append(f"  {_printable(subject)}: {failure.message}")
    for camera in found.cameras:
        place = _printable(f"{camera.station or '?'}/{camera.camera or '?'}")
        last = camera.last_photo_time.ToDatetime()
        lines.append(f"Camera {camera.label} ({place}): last photo {last:%Y-%m-%d %H:%M} UTC")
    return "\n".join(lines)


def _printable(text: str) -> str:
    """Keep an uploader's control characters from reaching the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _show_status_if_allowed(client: "Client", project: str) -> None:
    from pardus.client.connection import Code, ServerError

    try:
        typer.echo(_status(client, project))
    except ServerError as error:
        if error.code != Code.PERMISSION_DENIED:
            raise


def _report(sender: "Sender") -> None:
    for name, why in sender.refused:
        typer.echo(f"Not sent: {_printable(name)}: {why}", err=True)
    typer.echo(
        f"Sent: {sender.sent}" + (f" ({sender.known} already there)" if sender.known else "")
    )


def _watch(client: "Client", project: str, folder: "Folder", live: bool) -> None:
    from pardus.client.sender import Sender

    typer.echo("Watching for new photos; Ctrl-C stops.")
    notice = _occasional_notice()
    while True:
        started = time.monotonic()
        try:
            files = folder.scan()
        except PardusError as error:  # A share has dropped, or a folder was removed mid-scan.
            files = []
            notice(error)
        pause = max(0.5, 4 * (time.monotonic() - started))
        if files:
            sender = Sender(client, project)
            sender.send(files, live=live or len(files) <= FEED)
            _report(sender)
        time.sleep(pause)


def _occasional_notice() -> Callable[[PardusError], None]:
    last = -math.inf

    def notice(error: PardusError) -> None:
        nonlocal last
        if time.monotonic() > last + 30:
            last = time.monotonic()
            typer.echo(f"Waiting: {error}", err=True)

    return notice
