"""`pardus status`, `retry` and `reprocess`, which talk to PARDUS_SERVER with PARDUS_TOKEN."""

from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from pardus.cli.app import app
from pardus.cli.summary import counted

if TYPE_CHECKING:
    from pardus.client import Client

Project = Annotated[str, typer.Option(metavar="P", help="The project's ID.")]
SHOWN = 10  # names in a list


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
            typer.echo("\n\n".join(status_of(client, name) for name in names) or "No projects yet.")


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


def status_of(client: Client, project: str) -> str:
    found = client.status(project)
    owed = ", ".join(f"{count} for {stage}" for stage, count in sorted(found.owed.items()))
    lines = [f"Project: {project}", *counted(found), f"Waiting: {owed or 'nothing'}"]
    if found.failures:
        lines.append(f"Failed jobs: {found.failures}")
        for failure in islice(client.failures(project), SHOWN):
            is_photo = failure.name != f"projects/{project}"
            subject = client.photo(failure.name).paths[0] if is_photo else project
            lines.append(f"  {printable(subject)}: {failure.message}")
    for camera in found.cameras:
        place = printable(f"{camera.station or '?'}/{camera.camera or '?'}")
        last = camera.last_photo_time.ToDatetime()
        lines.append(f"Camera {camera.label} ({place}): last photo {last:%Y-%m-%d %H:%M} UTC")
    return "\n".join(lines)


def printable(text: str) -> str:
    """Keep an uploader's control characters from reaching the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
