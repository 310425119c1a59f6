"""An outside detector's boxes, which stand in for ours."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pardus.catalogue.statuses import settle
from pardus.catalogue.tables import File, Photo
from pardus.errors import PardusError
from pardus.exchange.megadetector import THRESHOLDS
from pardus.photos.files import Listing

MAX_BOXES = 300


def checked_boxes(detections: Sequence[Any]) -> list[Any]:
    """Return [content, [x, y, width, height], score] boxes as they are stored, or refuse them."""
    if len(detections) > MAX_BOXES:
        raise PardusError(f"a photo may have at most {MAX_BOXES} boxes")
    for content, (x, y, width, height), score in detections:
        if content not in THRESHOLDS:
            raise PardusError(f"a box must be of an animal, person or vehicle, not {content!r}")
        inside = 0 <= x < x + width < 1.001 and 0 <= y < y + height < 1.001
        if not (inside and 0 <= score <= 1):
            raise PardusError("a box must be in fractions of the frame, and its score from 0 to 1")
    return [[content, [round(v, 6) for v in box], round(s, 4)] for content, box, s in detections]


def tell(photo: Photo, boxes: list[Any]) -> None:
    """Record `checked_boxes`, and have the photo segmented again if they are new."""
    if boxes != photo.detections:
        photo.detections, photo.segmented_with = boxes, None
        settle(photo)


def tell_boxes(
    db: Session, project_id: str, listing: Listing, boxes: Mapping[str, Sequence[Any]]
) -> None:
    """Give a folder's photos their boxes, by name. Of copies, the first that has any counts."""
    wanted = {p.as_uri(): boxes[name] for p in listing.photos if (name := listing.name(p)) in boxes}
    query = select(Photo, File.location).join(File).where(Photo.project_id == project_id)
    files = db.execute(query.order_by(File.id.desc()))
    for photo, found in {photo: wanted[uri] for photo, uri in files if uri in wanted}.items():
        tell(photo, checked_boxes(found))
