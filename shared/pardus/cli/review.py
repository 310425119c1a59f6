"""`pardus review`."""

import getpass
import signal
import socket
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pardus.cli.app import app
from pardus.errors import PardusError


@app.command()
def review(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A result of `pardus identify`.")],
    reviewer: Annotated[
        str | None, typer.Option(help="Who decisions are recorded under (default: your login).")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 0,
) -> None:
    """Check and correct a result in the browser, on this machine only.

    Decisions are saved as they are made, and sightings.csv and report.html follow them.
    """
    import uvicorn

    from pardus.pipeline.local import Runner
    from pardus.pipeline.workspace import Workspace
    from pardus.review.ledger import check_name
    from pardus.web.local import LOOPBACK, Laptop

    laptop = Laptop(
        folder, Runner(Workspace.local(folder)), check_name(reviewer or getpass.getuser())
    )
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise PardusError(f"cannot listen on port {port}: {error.strerror}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Closing the terminal, or a plain kill, must also leave the files up to date.
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        signal.signal(getattr(signal, name), lambda *_: signal.raise_signal(signal.SIGINT))
    config = uvicorn.Config(laptop.app(), log_level="warning", timeout_graceful_shutdown=5)
    with laptop:
        typer.echo("Open this link, which works once. Press Ctrl+C here when you have finished.")
        typer.echo(f"http://{LOOPBACK}:{listener.getsockname()[1]}/login/{laptop.code}")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
        with suppress(OSError):  # The terminal may have gone.
            typer.echo("Bringing sightings.csv and report.html up to date.")
    laptop.workspace.engine.dispose()
