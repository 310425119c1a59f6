"""`pardus doctor`, `backup`, `restore`, `move` and `retention`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pardus.cli.app import app
from pardus.cli.progress import progress_bars
from pardus.errors import PardusError
from pardus.words import plural

if TYPE_CHECKING:
    from pardus.operations.backup import Summary
    from pardus.pipeline.workspace import Workspace

Backup = Annotated[Path, typer.Argument(metavar="DIR", help="The backup's folder.")]


@app.command()
def doctor(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A result, or the folder of `pardus up`.")
    ] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Look for every stored file.")] = False,
) -> None:
    """Say what is wrong with an installation, and what to do about it.

    Without DIR it examines whatever the PARDUS_ variables point to, or else this machine.
    """
    from pardus_services.operations.doctor import examine

    faults = 0
    for finding in examine(folder, deep):
        typer.echo(f"{finding.level:<5} {finding.subject}: {finding.text}")
        faults += finding.level == "FAULT"
    if faults:
        raise PardusError(f"faults found: {faults}")


@app.command()
def backup(folder: Backup) -> None:
    """Copy a running installation's catalogue and photos to DIR, or bring DIR up to date."""
    from pardus.operations.backup import back_up

    with _stores() as workspace, progress_bars() as progress:
        summary = back_up(workspace, folder, progress)
    _report("Backed up", summary, "installation")


@app.command()
def restore(folder: Backup) -> None:
    """Fill an empty installation from a backup."""
    from pardus.operations.backup import restore

    with _stores() as workspace, progress_bars() as progress:
        summary = restore(workspace, folder, progress)
    _report("Restored", summary, "backup")


@app.command()
def move(
    result: Annotated[Path, typer.Argument(metavar="DIR", help="A result of `pardus identify`.")],
    project: Annotated[str, typer.Option(metavar="P", help="The new project's ID.")],
    photos: Annotated[Path | None, typer.Option(help="The photos, if they have moved.")] = None,
) -> None:
    """Copy a result to the server as a new project, with its names, decisions and history."""
    from pardus.operations.move import move

    with _stores() as workspace, progress_bars() as progress:
        count = move(workspace, result, project, photos, progress)
    typer.echo(f"Project {project} now holds {plural(count, 'photo')}. {result} is unchanged.")


@app.command()
def retention(
    project: Annotated[str, typer.Option(metavar="P", help="The project's ID.")],
    days: Annotated[int | None, typer.Option(min=1, max=36_500, help="From upload.")] = None,
    off: Annotated[bool, typer.Option("--off", help="Keep all pixels from now on.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Show or set how long a project keeps the pixels of empty and people frames."""
    from sqlalchemy import func, select

    from pardus.catalogue.projects import get_project
    from pardus.operations.retention import enforce, expired

    if days and off:
        raise PardusError("give either --days or --off")
    with _stores() as workspace:
        with workspace.reading() as db:
            rule = get_project(db, project).retention_days
            due = days and db.scalar(
                select(func.count()).select_from(expired(project, days).alias())
            )
        if due and not yes:
            typer.confirm(
                f"This drops the pixels of {plural(due, 'photo')} now, for good. Go on?", abort=True
            )
        if days or off:
            with workspace.writing(project) as db:
                rule = get_project(db, project).retention_days = days
            typer.echo(f"Photos whose pixels were dropped: {enforce(workspace, project)}")
    kept = f"for {plural(rule, 'day')}" if rule else "for ever"
    typer.echo(f"Project {project} keeps the pixels of empty and people frames {kept}.")


@contextmanager
def _stores() -> Iterator[Workspace]:
    from pardus.pipeline.workspace import Workspace
    from pardus_services.runtime.backends import open_database, open_store
    from pardus_services.runtime.settings import StoreSettings

    settings = StoreSettings.read()
    with open_database(settings) as engine:
        store = open_store(settings)
        store.check()
        yield Workspace(engine, store)


def _report(done: str, summary: Summary, source: str) -> None:
    typer.echo(
        f"{done} {plural(summary.photos, 'photo')} of {plural(summary.projects, 'project')}; "
        f"files copied: {summary.copied}."
    )
    if summary.lost:
        raise PardusError(
            f"{len(summary.lost)} files are missing or damaged in the {source}, such as "
            f"{summary.lost[0]}; all the rest was copied"
        )
