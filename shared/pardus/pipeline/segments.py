"""A project's index in storage: immutable segments in the blob store, listed in the database."""

from collections.abc import Sequence

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from pardus.catalogue.tables import Segment, Sighting
from pardus.features import describe
from pardus.pipeline.jobs import digest
from pardus.pipeline.workspace import Workspace
from pardus.scoring import index

DESCRIBER = digest(describe.FINGERPRINT)
FAN = 16  # this many segments of one level merge into one of the next
TOP_LEVEL = 2


def entry(sighting_id: int, times_indexed: int) -> int:
    """The index's ID for one description of a sighting. An ID once removed never returns."""
    return sighting_id << 16 | times_indexed & 0xFFFF


def sighting_of(entry_id: int) -> int:
    return entry_id >> 16


def build(entries: Sequence[int], features: Sequence[describe.Features]) -> bytes:
    return index.Segment.build(entries, features).to_bytes()


def add(
    workspace: Workspace, db: Session, project_id: str, content: bytes, level: int = 0
) -> Segment:
    key = f"{project_id}/index/{level}-{digest(content)}"
    workspace.blobs.put(key, content)
    segment = Segment(project_id=project_id, fingerprint=DESCRIBER, level=level, key=key)
    db.add(segment)
    db.flush()
    return segment


def mark_stale(db: Session, sighting: Sighting) -> None:
    db.execute(update(Segment).filter_by(id=sighting.segment_id).values(stale=True))


def compact(workspace: Workspace, project_id: str) -> None:
    """Merge small segments, so that an entry is rewritten at most TOP_LEVEL times."""
    for level in range(TOP_LEVEL):
        small = select(Segment).filter_by(project_id=project_id, fingerprint=DESCRIBER, level=level)
        with workspace.reading() as db:
            if db.scalars(select(func.count()).select_from(small.subquery())).one() < FAN:
                return
        with workspace.writing(project_id) as db:
            parts = db.scalars(small.order_by(Segment.id).limit(FAN)).all()
            keys = _rewrite(workspace, db, parts, level + 1) if len(parts) == FAN else []
        for key in keys:
            workspace.blobs.delete(key)


def purge(workspace: Workspace, project_id: str) -> None:
    """Rewrite the segments that hold deleted or replaced entries, without those entries."""
    stale = select(Segment).filter_by(project_id=project_id, stale=True)
    with workspace.reading() as db:
        if not db.scalars(stale.limit(1)).first():
            return
    with workspace.writing(project_id) as db:
        parts = db.scalars(stale).all()
        keys = [key for part in parts for key in _rewrite(workspace, db, [part], part.level)]
    for key in keys:
        workspace.blobs.delete(key)


def _rewrite(workspace: Workspace, db: Session, parts: Sequence[Segment], level: int) -> list[str]:
    """Replace segments by one that holds their standing entries. Return the keys now unused."""
    members = Sighting.segment_id.in_([part.id for part in parts])
    query = select(Sighting.id, Sighting.times_indexed).filter_by(described_with=DESCRIBER)
    standing = {entry(*row) for row in db.execute(query.where(members))}
    unused = {part.key for part in parts}
    if standing:
        loaded = [index.Segment.from_bytes(workspace.blobs.get(part.key)) for part in parts]
        drop = {int(i) for part in loaded for i in part.ids} - standing
        content = index.Segment.merge(loaded, drop).to_bytes()
        merged = add(workspace, db, parts[0].project_id, content, level)
        db.execute(update(Sighting).where(members).values(segment_id=merged.id))
        unused.discard(merged.key)
    for part in parts:
        db.delete(part)
    return sorted(unused)
