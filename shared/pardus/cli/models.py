"""`pardus models`: the pretrained models, for a machine with no network."""

from pathlib import Path
from typing import Annotated

import typer

from pardus.cli.app import app


@app.command()
def models(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to fill.")],
) -> None:
    """Download the pretrained models to a folder, for use offline through PARDUS_MODELS."""
    from pardus.networks.hub import MODELS

    for model in MODELS:
        model.copy_to(folder)
        typer.echo(model.name)
    typer.echo(f"To use these, set PARDUS_MODELS={folder.absolute()}")
