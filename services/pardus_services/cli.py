"""The operator's commands, and the entry point that joins them to the library's."""

import importlib
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pardus.cli.app import app
from pardus.cli.main import run
from pardus.errors import PardusError

if TYPE_CHECKING:
    from sqlalchemy import Engine

token_app = typer.Typer(
    help="Create, list and revoke tokens. Needs PARDUS_DATABASE_URL.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(token_app, name="token")


@app.command()
def up(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Holds all data and secrets.")],
    replicas: Annotated[int, typer.Option(min=1, max=6, help="Processes for each stage.")] = 1,
) -> None:
    """Run NATS, MinIO, PostgreSQL and the five services on this machine."""
    from pardus_services.stack.up import up

    up(folder, replicas)


@app.command()
def serve(
    name: Annotated[
        str, typer.Argument(help="gateway, segmentation, features, scoring or clustering.")
    ],
) -> None:
    """Run one service, with settings from the environment."""
    from pardus_services.runtime.server import serve

    serve(name)


@app.command()
def setup(
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for the servers.")] = 120,
) -> None:
    """Make or upgrade the database schema, the bucket and the queue. Safe to repeat."""
    from pardus_services.runtime.backends import Backends
    from pardus_services.runtime.settings import Settings

    with closing(Backends(Settings.read())) as backends:
        backends.set_up(wait)
    print("The database, the bucket and the queue are ready.")


@token_app.command("create")
def create_token(
    label: Annotated[str, typer.Argument(help="Whose it is. Decisions are recorded under this.")],
    role: Annotated[str, typer.Option(help="upload, read, review or admin.")],
    project: Annotated[str | None, typer.Option(help="The one project that it opens.")] = None,
    all_projects: Annotated[bool, typer.Option("--all-projects")] = False,
) -> None:
    """Print a new token. It is shown only this once."""
    from sqlalchemy.orm import Session

    from pardus.catalogue.tables import Project
    from pardus_services.runtime import tokens

    if bool(project) == all_projects:
        raise PardusError("give either --project or --all-projects")
    with _database() as engine:
        print(tokens.create(engine, project or None, role, label))
        with Session(engine) as db:
            if project and not db.get(Project, project):
                note = f"There is no project {project!r} yet; an admin's `pardus ingest` makes it."
                typer.echo(note, err=True)


@token_app.command("list")
def list_tokens() -> None:
    """Show each token's number, date, project (* for all), role and label."""
    from pardus_services.runtime import tokens

    with _database() as engine:
        for token in tokens.listed(engine):
            made = f"{token.created:%Y-%m-%d}"
            role = "revoked" if token.revoked else token.role
            print(token.id, made, token.project_id or "*", role, token.label, sep="\t")


@token_app.command("revoke")
def revoke_token(
    number: Annotated[int, typer.Argument(min=1, max=2**63 - 1, help="From `pardus token list`.")],
) -> None:
    """Refuse a token from now on."""
    from pardus_services.runtime import tokens

    with _database() as engine:
        tokens.revoke(engine, number)


def _database() -> AbstractContextManager[Engine]:
    from pardus_services.runtime.backends import open_database
    from pardus_services.runtime.settings import DatabaseSettings

    return open_database(DatabaseSettings.read())


def main() -> None:
    importlib.import_module("pardus_services.operations.commands")
    run()
