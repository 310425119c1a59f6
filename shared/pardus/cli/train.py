"""`pardus train`."""

import importlib
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from pardus.cli.app import app
from pardus.cli.progress import progress_bars
from pardus.errors import PardusError
from pardus.exchange.tables import quoted
from pardus.photos.files import PHOTO_SUFFIXES

OPTIONS = {
    "default": ("start", "steps"),
    "maskrcnn": ("start", "steps"),
    "metric": ("bank", "classes", "published"),
}


@app.command()
def train(
    images: Annotated[Path, typer.Option(metavar="DIR", help="The photos.")],
    masks: Annotated[
        Path, typer.Option(metavar="DIR", help="For x.jpg, x.png: the animal white on black.")
    ],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The model file to write.")],
    method: Annotated[
        Literal["default", "maskrcnn", "metric"],
        typer.Option(help="metric needs one or two photos, and the others some dozens."),
    ] = "default",
    start: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A model to fine-tune; for maskrcnn, also `coco`."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="For default and maskrcnn.")] = None,
    bank: Annotated[
        Literal["lm", "gabor"] | None,
        typer.Option(help="metric's filters: lm (default) for stripes, gabor for spots."),
    ] = None,
    classes: Annotated[
        int | None,
        typer.Option(min=2, max=3, help="metric: 3 parts the ground into upper and lower."),
    ] = None,
    published: Annotated[
        bool | None,
        typer.Option("--published", help="metric: the paper's steps and none of ours."),
    ] = None,
) -> None:
    """Fit a segmenter to your own masks. Give the result to `segment` or `identify` as --model."""
    from pardus.exchange.masks import read_examples

    given = {"start": start, "steps": steps, "bank": bank, "classes": classes}
    given["published"] = published
    options = {name: value for name, value in given.items() if value is not None}
    for name in sorted(options.keys() - OPTIONS[method]):
        raise PardusError(f"--method {method} has no --{name}")
    if out.is_dir() or out.suffix.lower() in PHOTO_SUFFIXES:
        raise PardusError(f"--out names the model's file, such as {method}.safetensors")
    pairs, unmasked = read_examples(images, masks)
    if unmasked:
        typer.echo(f"Left out for having no mask: {quoted(unmasked, 3)}", err=True)
    fit = importlib.import_module(f"pardus.segmentation.{method}").train
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=out.parent) as folder, progress_bars() as show:
        fit(pairs, Path(folder, "model"), progress=partial(show, "training"), **options)
        Path(folder, "model").replace(out)
    typer.echo(f"Photos learnt from: {len(pairs)}\nModel: {out}")
