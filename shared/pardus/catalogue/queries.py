"""Questions that every interface asks of a project."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session, selectinload

from pardus.catalogue.tables import Flank, Photo, Sighting


@dataclass(frozen=True)
class Counts:
    """`photos` maps each status to a number of distinct photos; copies are `duplicates`."""

    photos: dict[str, int]
    duplicates: int
    flanks: int
    fewest_animals: int
    most_animals: int

    @property
    def animals(self) -> str:
        """The number of animals in words: "4", or "3 to 5"."""
        low, high = self.fewest_animals, self.most_animals
        return f"{low:,}" if low == high else f"{low:,} to {high:,}"


@dataclass(frozen=True)
class Row:
    """One line of sightings.csv. The box is in pixels of the upright photo."""

    image: str
    status: str
    x: int | None = None
    y: int | None = None
    width: int | None = None
    height: int | None = None
    side: str = ""
    flank_id: str = ""
    individual_id: str = ""
    confidence: float | None = None
    reason: str = ""
    taken: datetime | None = None
    station: str = ""
    camera: str = ""
    event_id: int | None = None
    name: str = ""
    sighting_id: int | None = None
    sha256: str = ""


def counts(db: Session, project_id: str) -> Counts:
    """Count photos, flanks and animals.

    With B linked animals and L left-only, R right-only and U flanks of unknown side, there are
    at most B + L + R + U animals. There are fewest when every flank that can pairs off.
    """
    statuses = select(Photo.status, func.count()).filter_by(project_id=project_id)
    photos = {s: n for s, n in db.execute(statuses.group_by(Photo.status)) if s != "absent"}
    files = db.scalar(
        select(func.count()).select_from(Photo).filter_by(project_id=project_id).join(Photo.files)
    )
    animals = (
        select(func.count().label("flanks"), func.min(Flank.side).label("side"))
        .where(Flank.project_id == project_id, Flank.size > 0)
        .group_by(Flank.individual_id)
        .subquery()
    )
    kinds = db.execute(
        select(animals.c.flanks, animals.c.side, func.count()).group_by(*animals.c)
    ).all()
    linked = sum(count for flanks, _, count in kinds if flanks > 1)
    single = {side: count for flanks, side, count in kinds if flanks == 1}
    unlinked = sum(single.values())
    return Counts(
        photos=photos,
        duplicates=(files or 0) - sum(photos.values()),
        flanks=sum(flanks * count for flanks, _, count in kinds),
        fewest_animals=linked
        + max(single.get("left", 0), single.get("right", 0), (unlinked + 1) // 2),
        most_animals=linked + unlinked,
    )


def rows(db: Session, project_id: str) -> list[Row]:
    """Return at least one row for each file, by path, with a photo's largest animal first."""
    query = (
        select(Photo)
        .filter_by(project_id=project_id)
        .options(
            selectinload(Photo.files),
            selectinload(Photo.sightings).joinedload(Sighting.flank).joinedload(Flank.individual),
        )
        .execution_options(yield_per=100)  # Larger batches live to cost full garbage collections.
    )
    found = (row for photo in db.scalars(query) for row in photo_rows(photo))
    return sorted(found, key=lambda row: row.image)


def photo_rows(photo: Photo) -> Iterator[Row]:
    sightings = [sighting for sighting in photo.sightings if sighting.status != "retired"]
    sightings.sort(key=lambda sighting: -sighting.box.area)
    lines: list[Sighting | None] = [*sightings] or [None]
    for file in photo.files:
        for sighting in lines:
            subject = photo if sighting is None or photo.failure else sighting
            status, reason = subject.status, photo.failure or subject.reason
            if file is not photo.files[0] and status != "unreadable":
                status, reason = "duplicate", f"a copy of {photo.files[0].path}"
            flank = sighting.flank if sighting else None
            x = y = width = height = None
            if sighting and photo.width and photo.height:
                x, y, width, height = sighting.box.pixels(photo.width, photo.height)
            yield Row(
                file.path,
                status,
                x,
                y,
                width,
                height,
                side=sighting.side if sighting else "",
                flank_id=flank.code if flank else "",
                individual_id=flank.individual.code if flank else "",
                confidence=sighting.confidence if sighting else None,
                reason=reason,
                taken=photo.taken,
                station=photo.station or "",
                camera=photo.camera or "",
                event_id=photo.event_id,
                name=flank.individual.name if flank else "",
                sighting_id=sighting.id if sighting else None,
                sha256=photo.sha256,
            )
