"""`pardus demo`."""

from pathlib import Path
from typing import Annotated

import typer

from pardus.cli.app import app
from pardus.cli.identify import identify


@app.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path("demo")) -> None:
    """Draw synthetic photos of five flanks into DIR/photos, and identify them into DIR/result."""
    from pardus.synthetic import write_survey

    write_survey(folder)
    typer.echo(f"Drew synthetic photos of five flanks in {folder / 'photos'}")
    identify(folder / "photos", folder / "result")
