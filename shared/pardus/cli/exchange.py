"""`pardus export`, `import` and `deployments`, on a result folder or a project on a server."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from pardus.cli.app import app
from pardus.cli.progress import progress_bars, resumable
from pardus.cli.summary import counted
from pardus.errors import PardusError
from pardus.exchange.options import FORMATS, ExportOptions

Folder = Annotated[Path | None, typer.Argument(metavar="DIR", help="A result of `identify`.")]
Project = Annotated[str | None, typer.Option(metavar="P", help="A project on PARDUS_SERVER.")]


@app.command()
def export(
    format: Annotated[str, typer.Argument(metavar="FORMAT", help=f"{', '.join(FORMATS)}.")],
    out: Annotated[
        Path, typer.Option(metavar="PATH", help="A folder or a .zip; a file for sightings, report.")
    ],
    folder: Folder = None,
    project: Project = None,
    side: Annotated[
        str, typer.Option(help="Count unlinked flanks of this side: left, right or auto (more).")
    ] = "auto",
    occasion_days: Annotated[int, typer.Option(help="Nights in an occasion.")] = 1,
    session: Annotated[
        list[str] | None,
        typer.Option(help="NAME=2024-05-01..2024-07-30 (may be repeated), or `year`."),
    ] = None,
    cubs: Annotated[bool, typer.Option(help="Count cubs in a capture history.")] = True,
    exact_coordinates: Annotated[
        bool, typer.Option("--exact-coordinates", help="Do not round them for sharing.")
    ] = False,
    photos: Annotated[
        bool, typer.Option("--photos", help="Put the photos in a Camtrap DP package.")
    ] = False,
) -> None:
    """Write a capture history (secr, oscr), data to share (camtrap-dp, wildbook) or a result."""
    from pardus.exchange.saving import save

    format = format.lower().replace("_", "-")
    options = ExportOptions(
        side.lower(), occasion_days, tuple(session or ()), cubs, exact_coordinates, photos
    )
    if _on_server(folder, project) and project:
        from pardus.client import Client

        with Client() as client:
            out = save(client.export(project, format, options, typer.echo), format, out)
    elif folder:
        from pardus.pipeline import exports
        from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace

        made = exports.export(Workspace.local(folder), LOCAL_PROJECT, format, options)
        out = save(made.chunks(), format, out)
        _say(made.notes)
    typer.echo(f"Written: {out}")


@app.command("import")
def import_(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE",
            help="A Camtrap DP package, a table of image and name, or a folder for each animal.",
        ),
    ],
    folder: Folder = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The same as DIR.")] = None,
    project: Project = None,
    photos: Annotated[
        Path | None, typer.Option(help="The folder of photos, if they are not beside SOURCE.")
    ] = None,
    species: Annotated[str | None, typer.Option(help="For a new result or project.")] = None,
) -> None:
    """Bring in a survey or a catalogue of known animals, and keep its names.

    The result or project is made if needed. Importing the same thing again changes nothing.
    """
    from pardus.exchange.sources import read_source

    folder = folder or out
    if _on_server(folder, project) and project:
        from pardus.client import Client
        from pardus.client.sender import Sender

        found = read_source(source, photos)
        with resumable(), Client() as client, progress_bars() as progress:
            client.ensure_project(project, species)
            sender = Sender(client, project, progress)
            sender.send([(found.photos.name(path), path) for path in found.photos.photos])
            lines = found.notes + client.apply_labels(project, found.pack())
        _say(lines + [f"Not sent: {name}: {why}" for name, why in sender.refused])
        typer.echo("Names reach their animals as the server works through the photos.")
    elif folder:
        from pardus import api

        with resumable(), progress_bars() as progress:
            result = api.bring_in(source, folder, photos=photos, species=species, progress=progress)
        _say(result.notes + counted(result.counts)[1:])


@app.command()
def deployments(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="CSV or XLSX.")],
    folder: Folder = None,
    project: Project = None,
) -> None:
    """Set or correct the table of stations, dates and clocks, and update all that follows."""
    if _on_server(folder, project) and project:
        from pardus.client import Client

        with Client() as client:
            _say(client.set_deployments(project, table.read_bytes(), table.name))
    elif folder:
        from pardus.pipeline.clustering import cluster_project
        from pardus.pipeline.placing import set_deployments
        from pardus.pipeline.workspace import LOCAL_PROJECT
        from pardus.results import changing, write_outputs

        with changing(folder) as runner:
            data = table.read_bytes()
            _say(set_deployments(runner.workspace, LOCAL_PROJECT, data, name=table.name))
            cluster_project(runner.workspace, LOCAL_PROJECT)
            _say(counted(write_outputs(runner, folder)[0])[1:])


def _on_server(folder: Path | None, project: str | None) -> bool:
    if bool(folder) == bool(project):
        raise PardusError("give either a result folder or --project")
    return bool(project)


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        typer.echo(line)
