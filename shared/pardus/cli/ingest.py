"""`pardus ingest`."""

import math
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pardus.cli.app import app
from pardus.cli.progress import progress_bars, resumable
from pardus.cli.remote import SHOWN, Project, printable, status_of
from pardus.cli.summary import NO_PHOTOS
from pardus.errors import PardusError
from pardus.words import plural

if TYPE_CHECKING:
    from pardus.client import Client
    from pardus.client.folders import Folder
    from pardus.client.sender import Sender

STALL, WATCHING_STALL = 10, 300  # seconds before a file that stops short is sent as it is
FEED = 50  # More new files than this at once are a card, not a feed.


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
        with resumable(), progress_bars() as progress:
            sender = Sender(client, project, progress)
            sender.send(folder.scan(), live=live, detections=boxes)
            while folder.unfinished and not watch:
                time.sleep(0.25)
                sender.send(folder.scan(), live=live, detections=boxes)
            failed = sender.wait() if wait else []
        _report(sender)
        if not (listing.photos or watch):
            typer.echo(NO_PHOTOS.format(photos), err=True)
        if folder.skipped:
            typer.echo(f"Files skipped as not photos: {len(folder.skipped)}")
            for name in folder.skipped[:SHOWN]:
                typer.echo(f"  {printable(name)}")
        if watch:
            folder.put_back(sender.unread)
            _watch(client, project, folder, live)
        if wait:
            _show_status_if_allowed(client, project)
    if failed:
        raise PardusError(
            f"{plural(len(failed), 'photo')} failed; `pardus retry` queues them again"
        )
    if sender.refused:
        raise PardusError(f"{plural(len(sender.refused), 'file')} could not be sent")


def _show_status_if_allowed(client: Client, project: str) -> None:
    from pardus.client.connection import Code, ServerError

    try:
        typer.echo(status_of(client, project))
    except ServerError as error:
        if error.code != Code.PERMISSION_DENIED:
            raise


def _report(sender: Sender) -> None:
    for name, why in sender.refused:
        typer.echo(f"Not sent: {printable(name)}: {why}", err=True)
    typer.echo(
        f"Sent: {sender.sent}" + (f" ({sender.known} already there)" if sender.known else "")
    )


def _watch(client: Client, project: str, folder: Folder, live: bool) -> None:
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
            folder.put_back(sender.unread)  # A share may have dropped since the scan.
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
