"""`pardus segment` and `pardus spots`."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from pardus.cli.app import app
from pardus.cli.progress import progress_bars
from pardus.errors import PardusError, UnreadablePhoto

if TYPE_CHECKING:
    from pardus.arrays import Mask
    from pardus.exchange.mask_folder import MaskFolder
    from pardus.photos.decoding import Picture

Photos = Annotated[Path, typer.Argument(metavar="PHOTOS", help="A folder, or one photo.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Gets x.png for each x.jpg.")]
Model = Annotated[Path | None, typer.Option(metavar="PATH", help="A model from `pardus train`.")]
Overlays = Annotated[bool, typer.Option("--overlays", help="Also draw each mask on its photo.")]
Truth = Annotated[
    Path | None, typer.Option(metavar="DIR", help="True masks, to score the result against.")
]


@app.command()
def segment(
    photos: Photos,
    out: Out,
    method: Annotated[
        Literal["default", "sam", "maskrcnn", "metric"],
        typer.Option(help="sam is slow and precise. maskrcnn and metric are the papers'."),
    ] = "default",
    model: Model = None,
    overlays: Overlays = False,
    truth: Truth = None,
) -> None:
    """Outline the animals in each photo, whatever their species, as a mask of 0 and 255."""
    from pardus.exchange.mask_folder import MaskFolder
    from pardus.photos.decoding import shrink
    from pardus.segmentation.base import frame_mask
    from pardus.segmentation.methods import load_segmenter
    from pardus.spots.photos import SCENE_SIZE

    folder = MaskFolder(photos, out, overlays=overlays, inputs=[truth])
    segmenter = load_segmenter(method, model)

    def draw(path: Path, picture: Picture) -> Mask:
        regions = segmenter.segment(shrink(picture.pixels, SCENE_SIZE))
        return frame_mask(regions, picture.width, picture.height)

    _draw_all(folder, draw, truth, "an animal", at_least=SCENE_SIZE)


@app.command()
def spots(
    photos: Photos,
    out: Out,
    segmenter: Annotated[
        Literal["default", "sam", "maskrcnn", "metric", "none"],
        typer.Option(help="What finds the animal. With none, each picture is all coat."),
    ] = "default",
    model: Model = None,
    masks: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The animals' masks, if you have them.")
    ] = None,
    polarity: Annotated[
        Literal["auto", "light", "dark"], typer.Option(help="The spots, against their ground.")
    ] = "auto",
    experiment: Annotated[
        int | None, typer.Option(min=1, max=12, help="A row of the paper's Table 2.")
    ] = None,
    inference: Annotated[
        Literal["cut", "lbp"], typer.Option(help="Graph cuts, or loopy belief propagation.")
    ] = "cut",
    overlays: Overlays = False,
    truth: Truth = None,
) -> None:
    """Outline each photo's spots as a mask, and list their centres and areas in x.csv."""
    from pardus.exchange.mask_folder import MaskFolder
    from pardus.exchange.masks import pair_masks, read_mask
    from pardus.segmentation.methods import load_segmenter
    from pardus.spots.extraction import find_spots, list_spots
    from pardus.spots.photos import coat_in

    if model and (masks or segmenter == "none"):
        raise PardusError("--model is for a segmenter, and none is used here")
    folder = MaskFolder(photos, out, overlays=overlays, tables=True, inputs=[masks, truth])
    given = pair_masks(folder.listing, masks) if masks else {}
    load = cache(partial(load_segmenter, segmenter, model))  # A close-up needs no network.

    def draw(path: Path, picture: Picture) -> Mask:
        if masks and path not in given:
            raise UnreadablePhoto(f"it has no mask in {masks}")
        if masks or segmenter == "none":
            inside = read_mask(given[path], picture) if masks else None
        else:
            inside = coat_in(picture.pixels, load)
        mask = find_spots(
            picture.pixels, inside, polarity=polarity, experiment=experiment, inference=inference
        )
        folder.write_spots(path, list_spots(mask))
        return mask

    _draw_all(folder, draw, truth, "spots")


def _draw_all(
    folder: MaskFolder,
    draw: Callable[[Path, Picture], Mask],
    truth: Path | None,
    subject: str,
    at_least: int | None = None,
) -> None:
    """Write each photo's mask. One that cannot be read is named, and the rest go on."""
    from pardus.exchange.masks import pair_masks, read_mask, read_picture
    from pardus.segmentation.confusion import confusion
    from pardus.spots.hoover import hoover

    photos = folder.listing.photos
    true_masks = pair_masks(folder.listing, truth) if truth else {}
    marked, pixels, regions = [], [], []
    with progress_bars() as progress:
        for done, path in enumerate(photos, 1):
            try:
                picture = read_picture(path, at_least=at_least)
                mask = draw(path, picture)
            except UnreadablePhoto as error:
                typer.echo(f"No mask for {folder.listing.name(path)}: {error}", err=True)
            else:
                folder.write(path, picture.pixels, mask)
                marked.append(bool(mask.any()))
                if path in true_masks:
                    true = read_mask(true_masks[path], picture)
                    pixels.append(confusion(mask, true))
                    regions += [hoover(mask, true)] if subject == "spots" else []
            progress("drawing", done, len(photos))
    if not marked:
        raise PardusError("no photo could be read")
    lines: dict[str, object] = {"Photos": len(photos), f"With {subject}": sum(marked)}
    if len(marked) < len(photos):
        lines["Unreadable"] = len(photos) - len(marked)
    if pixels:
        lines["Scored"] = len(pixels)
        for name in ("Precision", "Recall", "Accuracy", "IoU"):
            lines[name] = f"{fmean(getattr(score, name.lower()) for score in pixels):.3f}"
        lines["Pixels"] = _totals(pixels)
    if regions:
        lines["Regions"] = _totals(regions)
    for name, value in (lines | {"Masks": folder.out}).items():
        typer.echo(f"{name:<16}{value}")


def _totals(counts: Sequence[NamedTuple]) -> str:
    sums = zip(counts[0]._fields, map(sum, zip(*counts, strict=True)), strict=True)
    return ", ".join(f"{total} {name.replace('_', ' ')}" for name, total in sums)
