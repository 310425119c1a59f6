"""The second stage: describing a photo's animals and making them searchable."""

from sqlalchemy import delete, or_, select, update
from sqlalchemy.orm import Session

from pardus.catalogue.tables import ACTIVE, FEATURES, Pair, Photo, Sighting
from pardus.pipeline import jobs, segments
from pardus.pipeline.cutouts import Cutout
from pardus.pipeline.segments import DESCRIBER
from pardus.pipeline.workspace import Workspace


def describe_photo(workspace: Workspace, photo_id: int) -> str:
    """Return the stage that the photo is owed next."""
    claimed = jobs.load(workspace, photo_id)
    if claimed is None or jobs.owed(claimed) != FEATURES:
        return jobs.owed(claimed)
    blobs = workspace.blobs
    todo = [s for s in claimed.sightings if s.status in ACTIVE and s.described_with != DESCRIBER]
    described = [Cutout(blobs.get(s.chip_key), blobs.get(s.mask_key)).describe() for s in todo]
    for sighting, features in zip(todo, described, strict=True):
        blobs.put(sighting.features_key(DESCRIBER), features.to_bytes())
    entries = [segments.entry(s.id, s.times_indexed + 1) for s in todo]
    content = segments.build(entries, described)

    def apply(db: Session, photo: Photo) -> None:
        segment = segments.add(workspace, db, photo.project_id, content)
        for stale, features in zip(todo, described, strict=True):
            sighting = db.get_one(Sighting, stale.id)
            if sighting.times_indexed:
                forget_matches(db, sighting)
            sighting.described_with, sighting.scored_with = DESCRIBER, None
            sighting.quality, sighting.usable = float(features.quality), bool(features.usable)
            sighting.times_indexed += 1
            sighting.segment_id = segment.id

    owed = jobs.commit(workspace, claimed, apply)
    segments.compact(workspace, claimed.project_id)
    return owed


def forget_matches(db: Session, sighting: Sighting) -> None:
    """Drop a sighting's pairs and index entry, and have its flank worked out again."""
    segments.mark_stale(db, sighting)
    db.execute(delete(Pair).where(or_(Pair.first_id == sighting.id, Pair.second_id == sighting.id)))
    if sighting.flank_id is not None:
        mates = select(Sighting.id).filter_by(flank_id=sighting.flank_id)
        db.execute(update(Sighting).where(Sighting.id.in_(mates)).values(dirty=True))
