"""Pictures. All are encoded afresh, so carry no metadata, and none may show a person."""

from contextlib import suppress
from typing import Literal

import cv2
import numpy as np
from fastapi import APIRouter, Response
from scipy.interpolate import RBFInterpolator

from pardus.arrays import Floats, Image
from pardus.catalogue.tables import Sighting
from pardus.errors import NotFound, UnreadablePhoto
from pardus.photos.decoding import decode, encode_jpeg, shrink
from pardus.pipeline import jobs
from pardus.review.ledger import find
from pardus.storage.base import MissingBlob
from pardus.web.visits import Reader, RowId, Visit, can_show

router = APIRouter()
SIZES = {"small": 400, "large": 2000}
MIN_SPOTS = 6  # to align two views
STIFFNESS = 0.03  # the warp follows a bent body, but cannot force spots onto each other


@router.get("/photos/{photo_id}/{size}.jpg")
def frame(visit: Reader, photo_id: RowId, size: Literal["small", "large"]) -> Response:
    return _jpeg(shrink(_frame(visit, photo_id, SIZES[size]), SIZES[size]))


@router.get("/sightings/{sighting_id}/{size}.jpg")
def chip(visit: Reader, sighting_id: int, size: Literal["small", "medium", "large"]) -> Response:
    sighting, data = _chip(visit, sighting_id)
    if size == "small":
        return _jpeg(shrink(decode(data, at_least=SIZES[size] // 2).pixels, SIZES[size]))
    if size == "large":
        with suppress(NotFound, UnreadablePhoto):  # The chip will do where the original has gone.
            whole = _frame(visit, sighting.photo_id, None)
            box = sighting.box.slices(whole.shape[1], whole.shape[0])
            return _jpeg(shrink(whole[box], SIZES[size]))
    return _jpeg(data)


@router.get("/sightings/{sighting_id}/onto/{other_id}.jpg")
def aligned(visit: Reader, sighting_id: int, other_id: int) -> Response:
    """One sighting bent to lie on another, so that blinking between them shows what differs."""
    (moving, data), (fixed, target) = _chip(visit, sighting_id), _chip(visit, other_id)
    points = matched_spots(visit, fixed, moving)
    return _jpeg(overlay(decode(data).pixels, points, decode(target).pixels))


def matched_spots(visit: Visit, first: Sighting, second: Sighting) -> Floats:
    with suppress(MissingBlob):  # One of them is yet to be described, or is being described again.
        return visit.matcher.matched_places(first, second)
    return np.zeros((0, 4))


def overlay(pixels: Image, points: Floats, target: Image) -> Image:
    """Bend a picture onto `target` and give it that one's light, so that only patterns blink.

    What it does not cover is left plain: the target's own coat would seem to match there.
    """
    bent = warp(pixels, points, target.shape[:2])
    covered = warp(np.full_like(pixels, 255), points, target.shape[:2])[..., 0] == 255
    if not covered.any():
        return bent
    ours, theirs = bent[covered], target[covered]
    gain = theirs.std(axis=0) / np.maximum(ours.std(axis=0), 1)
    lit = (bent - ours.mean(axis=0)) * gain * covered[..., None] + theirs.mean(axis=0)
    return np.asarray(np.clip(lit, 0, 255), np.uint8)


def warp(pixels: Image, points: Floats, shape: tuple[int, ...]) -> Image:
    """Bend a picture with a stiff thin-plate spline. `points` are x, y there and x, y in it."""
    height, width = shape
    if len(points) < MIN_SPOTS or np.linalg.matrix_rank(points[:, :2] - points[0, :2]) < 2:
        return np.asarray(cv2.resize(pixels, (width, height)))
    steps = (np.arange(48) + 0.5) / 48
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    spline = RBFInterpolator(points[:200, :2], points[:200, 2:], smoothing=STIFFNESS)
    source = (spline(grid) * pixels.shape[1::-1] - 0.5).reshape(48, 48, 2).astype(np.float32)
    x, y = np.moveaxis(cv2.resize(source, (width, height)), -1, 0)
    return np.asarray(cv2.remap(pixels, x, y, cv2.INTER_LINEAR))


def _frame(visit: Visit, photo_id: int, at_least: int | None) -> Image:
    photo = jobs.load(visit.workspace, photo_id)
    if photo is None or photo.project_id != visit.project_id or not can_show(photo):
        raise NotFound("there is no such picture to show")
    return decode(visit.workspace.original(photo), at_least=at_least).pixels


def _chip(visit: Visit, sighting_id: int) -> tuple[Sighting, bytes]:
    with visit.workspace.reading() as db:
        sighting = find(db, Sighting, visit.project_id, sighting_id)
        shown = sighting.key and can_show(sighting.photo)
    with suppress(MissingBlob):
        if shown:
            return sighting, visit.workspace.blobs.get(sighting.chip_key)
    raise NotFound("there is no such picture to show")


def _jpeg(picture: Image | bytes) -> Response:
    data = picture if isinstance(picture, bytes) else encode_jpeg(picture)
    return Response(data, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=60"})
