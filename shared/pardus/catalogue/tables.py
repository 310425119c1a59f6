"""The tables. A change here needs a migration in migrations/versions.

Times that Pardus stamps are UTC. Times from cameras have no zone. IDs are never reused.
"""

from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    BigInteger,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from pardus.geometry import Box

# A photo's `stage` is what it is owed next.
SEGMENTATION, FEATURES, SCORING, DONE = "segmentation", "features", "scoring", "done"
# Sightings with these statuses take part in matching.
ACTIVE = ("pending", "identified", "unidentifiable")
# What has become of a photo's `pixels`: see operations.retention.
KEPT, DROPPING, DROPPED = "kept", "dropping", "dropped"
TRAITS = ("name", "sex", "age_class", "notes")  # what people say of an individual
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
MAX_ID = 2**63 - 1


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def reference(table: str, *, on_delete: str = "CASCADE", **options: Any) -> Mapped[Any]:
    options.setdefault("index", True)
    return mapped_column(ForeignKey(f"{table}.id", ondelete=on_delete), **options)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        int: BigInteger().with_variant(Integer(), "sqlite"),  # SQLite's has 64 bits already
        float: Double,
        dict[str, Any]: JSON,
        list[Any]: JSON(none_as_null=True),
    }


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[str] = mapped_column(primary_key=True)
    species: Mapped[str]
    method: Mapped[str] = mapped_column(default="graph")
    segmenter: Mapped[str] = mapped_column(default="default")
    model: Mapped[str | None]  # a local result's own weights for the segmenter
    seed: Mapped[int] = mapped_column(default=0)
    failure: Mapped[str | None]  # why the clustering service gave up, until a retry
    deployments: Mapped[str | None] = mapped_column(deferred=True)  # JSON: see pipeline.placing
    retention_days: Mapped[int | None]  # how long empty and people frames keep their pixels
    last_number: Mapped[int] = mapped_column(default=0)  # of flanks and individuals
    created: Mapped[datetime] = mapped_column(default=now)


class Photo(Base):
    """One file's content. `status` follows from the other columns: see statuses.settle."""

    __tablename__ = "photos"
    __table_args__ = (
        UniqueConstraint("project_id", "sha256"),
        Index(None, "project_id", "status"),
        Index(None, "stage", "project_id"),
        Index(None, "project_id", "station", "taken"),
        Index(None, "project_id", "pixels", "status"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[str] = reference("projects", index=False)
    sha256: Mapped[str]
    received: Mapped[datetime] = mapped_column(default=now)
    live: Mapped[bool] = mapped_column(default=False)  # from a feed, so ahead of bulk imports
    present: Mapped[bool] = mapped_column(default=True)  # false once it has left the folder
    pixels: Mapped[str] = mapped_column(default=KEPT)
    status: Mapped[str] = mapped_column(default="pending")
    reason: Mapped[str] = mapped_column(default="")

    stage: Mapped[str] = mapped_column(default=SEGMENTATION)
    revision: Mapped[int] = mapped_column(default=0)  # work begun on an older one is dropped
    failure: Mapped[str | None]  # why `stage` gave up; nothing is owed until a retry
    segmented_with: Mapped[str | None]

    width: Mapped[int | None]
    height: Mapped[int | None]
    detections: Mapped[list[Any] | None]  # another detector's [content, [box], score]
    content: Mapped[str | None]  # animal, empty, person, vehicle or unreadable
    overruled_content: Mapped[str | None]

    clock: Mapped[datetime | None]  # as the camera wrote it
    serial: Mapped[str | None]
    burst_position: Mapped[int | None]
    # The station, camera and time that a caller or an import gave, and an import's animals.
    stated: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    taken: Mapped[datetime | None]  # local time, corrected
    station: Mapped[str | None]
    camera: Mapped[str | None]
    event_id: Mapped[int | None] = mapped_column(index=True)

    project: Mapped[Project] = relationship()
    files: Mapped[list[File]] = relationship(
        back_populates="photo", order_by="File.id", cascade="all, delete", passive_deletes=True
    )
    sightings: Mapped[list[Sighting]] = relationship(
        back_populates="photo", order_by="Sighting.id", cascade="all, delete", passive_deletes=True
    )

    @property
    def shows(self) -> str | None:
        return self.overruled_content or self.content

    @property
    def key(self) -> str:
        """The folder of blobs that holds the photo and all that is cut from it."""
        return f"{self.project_id}/photos/{self.sha256[:2]}/{self.sha256}/"

    @property
    def original_key(self) -> str:
        return self.key + "original"


class File(Base):
    """A name that a photo came under. The first is the original, the rest are duplicates."""

    __tablename__ = "files"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[int] = mapped_column(primary_key=True)
    photo_id: Mapped[int] = reference("photos")
    path: Mapped[str]
    location: Mapped[str | None]  # a file: URI, where the photo is on this machine and not stored
    stamp: Mapped[str | None]  # that file's size and time of change

    photo: Mapped[Photo] = relationship(back_populates="files")


class Sighting(Base):
    """One animal in one photo. Its status is one of ACTIVE, "other_species" or "retired"."""

    __tablename__ = "sightings"
    __table_args__ = (
        Index(None, "project_id", "status"),
        Index(None, "project_id", "dirty"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[str] = reference("projects", index=False)
    photo_id: Mapped[int] = reference("photos")
    status: Mapped[str] = mapped_column(default="pending")
    reason: Mapped[str] = mapped_column(default="")

    x: Mapped[float]
    y: Mapped[float]
    width: Mapped[float]
    height: Mapped[float]
    drawn: Mapped[bool] = mapped_column(default=False)  # boxed by a person
    found: Mapped[bool] = mapped_column(default=True)  # false once its box no longer stands
    key: Mapped[str | None]  # the folder of its chip, mask and features; none until outlined
    is_target: Mapped[bool] = mapped_column(default=True)
    overruled_target: Mapped[bool | None]
    seen_side: Mapped[str] = mapped_column(default="unknown")
    side_confidence: Mapped[float] = mapped_column(default=0.0)
    overruled_side: Mapped[str | None]
    given_name: Mapped[str | None] = mapped_column(index=True)  # in an imported catalogue

    described_with: Mapped[str | None]
    quality: Mapped[float] = mapped_column(default=0.0)
    usable: Mapped[bool] = mapped_column(default=False)
    overruled_usable: Mapped[bool | None]
    times_indexed: Mapped[int] = mapped_column(default=0)
    segment_id: Mapped[int | None] = reference("segments", on_delete="SET NULL")
    scored_with: Mapped[str | None]

    dirty: Mapped[bool] = mapped_column(default=False)  # its flank has to be worked out again
    flank_id: Mapped[int | None] = reference("flanks", on_delete="SET NULL")
    former_flank_id: Mapped[int | None] = mapped_column()
    confidence: Mapped[float | None]

    photo: Mapped[Photo] = relationship(back_populates="sightings")
    flank: Mapped[Flank | None] = relationship()

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)

    @property
    def own_side(self) -> str:
        """A person's word, or else the classifier's, whatever its flank shows."""
        return self.overruled_side or self.seen_side

    @property
    def side(self) -> str:
        """A person's word, then the side of its flank, then the classifier's."""
        if self.overruled_side:
            return self.overruled_side
        return self.flank.side if self.flank and self.flank.side != "unknown" else self.seen_side

    @property
    def founds_flank(self) -> bool:
        """Whether it is clear enough to count as an animal when it matches no other."""
        return self.usable if self.overruled_usable is None else self.overruled_usable

    @property
    def chip_key(self) -> str:
        return f"{self.key}chip.jpg"

    @property
    def mask_key(self) -> str:
        return f"{self.key}mask.png"

    def features_key(self, fingerprint: str) -> str:
        return f"{self.key}features-{fingerprint}"


class Segment(Base):
    """An immutable part of a project's index."""

    __tablename__ = "segments"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[str] = reference("projects")
    fingerprint: Mapped[str]
    level: Mapped[int]  # how many times its entries have been merged
    stale: Mapped[bool] = mapped_column(default=False)  # it holds entries that no longer stand
    key: Mapped[str]


class Pair(Base):
    """Two sightings that were compared, the lower ID first."""

    __tablename__ = "pairs"
    # In SQLite, a sighting's pairs are then read from either end without a look-up for each.
    __table_args__ = (Index(None, "second_id", "probability"), {"sqlite_with_rowid": False})

    first_id: Mapped[int] = reference("sightings", primary_key=True, index=False)
    second_id: Mapped[int] = reference("sightings", primary_key=True, index=False)
    probability: Mapped[float]


class Individual(Base):
    """An animal. One is born with each flank and has its number; `live` ones are counted."""

    __tablename__ = "individuals"
    __table_args__ = (UniqueConstraint("project_id", "number"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[str] = reference("projects", index=False)
    number: Mapped[int]
    live: Mapped[bool] = mapped_column(default=True)
    merged_into_id: Mapped[int | None] = reference("individuals", on_delete="SET NULL")
    name: Mapped[str] = mapped_column(default="")
    sex: Mapped[str] = mapped_column(default="")
    age_class: Mapped[str] = mapped_column(default="")
    notes: Mapped[str] = mapped_column(default="")
    version: Mapped[int] = mapped_column(default=0)  # counts people's edits

    @property
    def code(self) -> str:
        return f"A{self.number:04d}"

    @property
    def is_described(self) -> bool:
        return any(getattr(self, trait) for trait in TRAITS)


class Flank(Base):
    """Sightings with one coat pattern. A flank of size 0 is a redirect, or gone."""

    __tablename__ = "flanks"
    __table_args__ = (UniqueConstraint("project_id", "number"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[str] = reference("projects", index=False)
    number: Mapped[int]
    size: Mapped[int] = mapped_column(default=0)
    side: Mapped[str] = mapped_column(default="unknown")
    best_sighting_id: Mapped[int | None] = mapped_column()
    individual_id: Mapped[int] = reference("individuals")
    merged_into_id: Mapped[int | None] = reference("flanks", on_delete="SET NULL")

    individual: Mapped[Individual] = relationship()

    @property
    def code(self) -> str:
        return f"F{self.number:04d}"


class Decision(Base):
    """A person's word on two sightings, which outranks every score.

    "same" and "different" are about the flank, "linked" and "unlinked" about whether a left
    and a right flank are one animal, and "unsure" binds nothing.
    """

    __tablename__ = "decisions"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[str] = reference("projects")
    first_id: Mapped[int] = reference("sightings")
    second_id: Mapped[int] = reference("sightings")
    verdict: Mapped[str]
    who: Mapped[str]
    made: Mapped[datetime] = mapped_column(default=now)
    standing: Mapped[bool] = mapped_column(default=True)  # false once undone or replaced
    action_id: Mapped[int | None] = reference("actions")  # none where it was imported

    @property
    def ends(self) -> tuple[int, int]:
        return self.first_id, self.second_id


class Action(Base):
    """One thing that a person did. Undoing it reverses its decisions and edits together."""

    __tablename__ = "actions"
    __table_args__ = (Index(None, "project_id", "id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[str] = reference("projects", index=False)
    kind: Mapped[str]  # answer, merge, split, move, side, triage, box, describe or undo
    who: Mapped[str]
    made: Mapped[datetime] = mapped_column(default=now)
    summary: Mapped[str] = mapped_column(default="")
    photo_id: Mapped[int | None] = reference("photos", on_delete="SET NULL")  # what it was about
    first_id: Mapped[int | None] = reference("sightings", on_delete="SET NULL")
    second_id: Mapped[int | None] = reference("sightings", on_delete="SET NULL")
    standing: Mapped[bool] = mapped_column(default=True)  # false once undone
    undone_by: Mapped[str | None]
    undone: Mapped[datetime | None]


class Edit(Base):
    """One field that an action changed, in the one row that it refers to."""

    __tablename__ = "edits"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[int] = mapped_column(primary_key=True)
    action_id: Mapped[int] = reference("actions")
    decision_id: Mapped[int | None] = reference("decisions")
    individual_id: Mapped[int | None] = reference("individuals")
    photo_id: Mapped[int | None] = reference("photos")
    sighting_id: Mapped[int | None] = reference("sightings")
    field: Mapped[str]
    before: Mapped[Any] = mapped_column(JSON, nullable=True)
    after: Mapped[Any] = mapped_column(JSON, nullable=True)


class Absorption(Base):
    """A sighting of a flank that an action merged away, kept so that an undo revives the name."""

    __tablename__ = "absorptions"

    action_id: Mapped[int] = reference("actions", primary_key=True, index=False)
    sighting_id: Mapped[int] = reference("sightings", primary_key=True)
    flank_id: Mapped[int] = reference("flanks")


class Question(Base):
    """Two sightings worth a person's look. It follows from the other tables: see doubts.refresh."""

    __tablename__ = "questions"
    __table_args__ = (Index(None, "project_id", "value", "first_id", "second_id"),)

    first_id: Mapped[int] = reference("sightings", primary_key=True, index=False)
    second_id: Mapped[int] = reference("sightings", primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)  # merge, split or link
    project_id: Mapped[str] = reference("projects", index=False)
    probability: Mapped[float]  # that the two are one animal
    value: Mapped[float]
    reason: Mapped[str] = mapped_column(default="")  # the evidence for a link

    first: Mapped[Sighting] = relationship(foreign_keys=first_id)
    second: Mapped[Sighting] = relationship(foreign_keys=second_id)


class Change(Base):
    """The history of names. Within a project, IDs rise in the order of commit."""

    __tablename__ = "changes"
    __table_args__ = (Index(None, "project_id", "id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[str] = reference("projects", index=False)
    kind: Mapped[str]  # new_flank, resighting, merge or split
    flank_id: Mapped[int] = reference("flanks")
    other_flank_id: Mapped[int | None] = reference("flanks")  # merged away, or split from
    sighting_id: Mapped[int | None] = reference("sightings", on_delete="SET NULL")
    made: Mapped[datetime] = mapped_column(default=now)


class Token(Base):
    """A credential, kept as a hash. One without a project holds for all projects."""

    __tablename__ = "tokens"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    project_id: Mapped[str | None]
    role: Mapped[str]
    label: Mapped[str]
    created: Mapped[datetime] = mapped_column(default=now)
    revoked: Mapped[bool] = mapped_column(default=False)
