"""The third stage: shortlisting each new sighting's candidates and scoring those pairs."""

import threading
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from pardus.arrays import Floats
from pardus.catalogue.tables import ACTIVE, SCORING, Pair, Photo, Segment, Sighting
from pardus.features.describe import Features
from pardus.pipeline import jobs, segments
from pardus.pipeline.segments import DESCRIBER
from pardus.pipeline.workspace import Workspace
from pardus.scoring import index, pair
from pardus.storage.base import MissingBlob

SCORER = jobs.digest(DESCRIBER, pair.FINGERPRINT)
CACHED_FEATURES = 1024
IDLE_SECONDS = 6 * 3600  # after which a project's index makes room for those in use


@dataclass
class _Replica:
    """This process's copy of one project's index."""

    entries: index.Index = field(default_factory=index.Index)
    loaded: set[str] = field(default_factory=set)
    lock: threading.Lock = field(default_factory=threading.Lock)
    used: float = 0


class Matcher:
    """Searches and compares a workspace's sightings. Keep one a process; threads may share it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._replicas: dict[str, _Replica] = {}
        self._choosing = threading.Lock()
        self._load = lru_cache(CACHED_FEATURES)(
            lambda key: Features.from_bytes(workspace.blobs.get(key))
        )

    def features(self, sighting: Sighting) -> Features:
        return self._load(sighting.features_key(DESCRIBER))

    def matched_places(self, first: Sighting, second: Sighting) -> Floats:
        """Find afresh the spots that two described sightings share; they are not stored."""
        return pair.matched_places(self.features(first), self.features(second))

    def shortlist(
        self, project_id: str, features: Features, exclude: Collection[int] = ()
    ) -> list[Sighting]:
        """Return likely matches among all that is searchable now, less the `exclude` entries."""
        replica = self._replica(project_id)
        while True:
            with replica.lock:
                self._catch_up(project_id, replica)
                entries = replica.entries.shortlist(features, exclude=exclude)
            query = select(Sighting).where(Sighting.id.in_(map(segments.sighting_of, entries)))
            with self.workspace.reading() as db:
                standing = {
                    segments.entry(s.id, s.times_indexed): s
                    for s in db.scalars(query.filter_by(described_with=DESCRIBER))
                }
            dead = [entry for entry in entries if entry not in standing]
            if not dead:
                return [standing[entry] for entry in entries]
            with replica.lock:
                replica.entries.remove(dead)

    def matches(self, features: Features, others: list[Sighting]) -> dict[Sighting, pair.Match]:
        """Compare with each of `others`, passing over any that is being deleted."""
        found = {}
        for other in others:
            try:
                found[other] = pair.compare(features, self.features(other))
            except MissingBlob:
                with self.workspace.reading() as db:
                    if db.get(Sighting, other.id) is not None:
                        raise
        return found

    def _replica(self, project_id: str) -> _Replica:
        with self._choosing:
            own = self._replicas.setdefault(project_id, _Replica())
            own.used = time.monotonic()
            since = own.used - IDLE_SECONDS
            self._replicas = {name: it for name, it in self._replicas.items() if it.used >= since}
        return own

    def _catch_up(self, project_id: str, replica: _Replica) -> None:
        query = select(Segment.key).filter_by(project_id=project_id, fingerprint=DESCRIBER)
        missing = None
        while True:
            with self.workspace.reading() as db:
                keys = list(db.scalars(query.order_by(Segment.id)))
            if missing in keys:
                raise MissingBlob(missing)
            try:
                for key in keys:
                    if key not in replica.loaded:
                        replica.entries.add(index.Segment.from_bytes(self.workspace.blobs.get(key)))
                        replica.loaded.add(key)
            except MissingBlob:  # Compaction has replaced it since the list was read.
                missing = key
            else:
                replica.loaded = set(keys)
                return


def score_photo(matcher: Matcher, photo_id: int) -> str:
    """Return the stage that the photo is owed next; its project is then owed clustering."""
    workspace = matcher.workspace
    claimed = jobs.load(workspace, photo_id)
    if claimed is None or jobs.owed(claimed) != SCORING:
        return jobs.owed(claimed)
    active = [sighting for sighting in claimed.sightings if sighting.status in ACTIVE]
    todo = [sighting for sighting in active if sighting.scored_with is None]
    if any(sighting.described_with != DESCRIBER for sighting in todo):
        return jobs.commit(workspace, claimed, _describe_again)
    frame = [segments.entry(sighting.id, sighting.times_indexed) for sighting in active]
    results = {}
    for sighting in todo:
        features = matcher.features(sighting)
        candidates = matcher.shortlist(claimed.project_id, features, frame)
        with workspace.reading() as db:
            known = _compared_with(db, sighting.id)
        results[sighting.id] = matcher.matches(
            features, [other for other in candidates if other.id not in known]
        )

    def apply(db: Session, photo: Photo) -> None:
        for sighting_id, matches in results.items():
            known = _compared_with(db, sighting_id)
            query = select(Sighting.id, Sighting.times_indexed)
            current = set(db.execute(query.where(Sighting.id.in_(s.id for s in matches))))
            db.add_all(
                Pair(
                    first_id=min(sighting_id, other.id),
                    second_id=max(sighting_id, other.id),
                    probability=float(match.probability),
                )
                for other, match in matches.items()
                if other.id not in known and (other.id, other.times_indexed) in current
            )
            sighting = db.get_one(Sighting, sighting_id)
            sighting.scored_with, sighting.dirty = SCORER, True

    return jobs.commit(workspace, claimed, apply)


def _describe_again(db: Session, photo: Photo) -> None:
    for sighting in photo.sightings:
        if sighting.described_with != DESCRIBER:
            sighting.described_with = None


def _compared_with(db: Session, sighting_id: int) -> set[int]:
    query = select(Pair.first_id, Pair.second_id)
    pairs = db.execute(
        query.where(or_(Pair.first_id == sighting_id, Pair.second_id == sighting_id))
    )
    return {end for ends in pairs for end in ends}
