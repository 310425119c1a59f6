"""`pardus identify`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pardus.cli.app import app
from pardus.cli.progress import progress_bars, resumable
from pardus.cli.summary import NO_PHOTOS, counted
from pardus.errors import PardusError
from pardus.words import plural

if TYPE_CHECKING:
    from pardus.api import Result


@app.command()
def identify(
    photos: Annotated[Path, typer.Argument(metavar="PHOTOS", help="A folder, at any depth.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the result goes.")],
    species: Annotated[
        str | None,
        typer.Option(
            help="leopard (default), snow-leopard, jaguar, cheetah, tiger, lynx, zebra or any."
        ),
    ] = None,
    method: Annotated[str | None, typer.Option(help="graph (default) or paper.")] = None,
    segmenter: Annotated[str | None, typer.Option(help="default, sam, maskrcnn or metric.")] = None,
    model: Annotated[Path | None, typer.Option(help="Weights from `pardus train`.")] = None,
    seed: Annotated[int | None, typer.Option(help="For the paper's method (default 0).")] = None,
    deployments: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV or XLSX table of the stations.")
    ] = None,
    megadetector: Annotated[
        Path | None, typer.Option(metavar="FILE", help="MegaDetector's JSON, in place of ours.")
    ] = None,
) -> None:
    """Say how many animals a folder of photos shows, and which is which.

    Run it again to add photos or to finish after an interruption. Settings that are left out
    stay as they were in DIR.
    """
    from pardus import api

    with resumable(), progress_bars() as progress:
        result = api.identify(
            photos,
            out,
            species=species,
            method=method,
            segmenter=segmenter,
            model=model,
            seed=seed,
            deployments=deployments,
            megadetector=megadetector,
            progress=progress,
        )
    typer.echo(summary(result))
    if not result.found:
        typer.echo(NO_PHOTOS.format(photos), err=True)
    if failed := result.counts.photos.get("failed"):
        raise PardusError(
            f"{plural(failed, 'photo')} failed; sightings.csv says why, and a rerun retries them"
        )


def summary(result: Result) -> str:
    lines = counted(result.counts)
    if result.counts.photos.get("other_species") and not result.counts.flanks:
        lines.append("No animal was of the species asked for; --species chooses another.")
    if result.skipped:
        lines.append(f"Files skipped as not photos: {len(result.skipped)}, named in the report")
    if result.removed:
        lines.append(f"Photos left out as no longer in the folder: {result.removed}")
    lines += result.notes
    if result.doubtful:
        command = shlex.join(["pardus", "review", str(result.folder)])
        lines.append(f"Doubtful matches: {result.doubtful}; settle them with `{command}`")
    return "\n".join([*lines, f"Report: {result.folder / 'report.html'}"])
