"""Recording one thing that a person does, whole or not at all, with what it takes to undo it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from pardus.catalogue.projects import get_project
from pardus.catalogue.statuses import settle
from pardus.catalogue.tables import (
    DONE,
    MAX_ID,
    TRAITS,
    Absorption,
    Action,
    Decision,
    Edit,
    Flank,
    Individual,
    Photo,
    Sighting,
)
from pardus.errors import NotFound, PardusError
from pardus.pipeline.clustering import recluster
from pardus.pipeline.jobs import digest
from pardus.pipeline.workspace import Workspace
from pardus.review.conflicts import Contradiction, Earlier, contradicted

Editable = Decision | Individual | Photo | Sighting
EDITED_BY: dict[type[Editable], str] = {
    Decision: "decision_id",
    Individual: "individual_id",
    Photo: "photo_id",
    Sighting: "sighting_id",
}


@dataclass(frozen=True)
class Outcome:
    action: Action
    flank: str  # the flank that a merge, split or move led to
    owed: list[Photo]  # these need `photo.stage` run


def find[Row: (Action, Photo, Sighting)](
    db: Session, kind: type[Row], project_id: str, row_id: int
) -> Row:
    row = db.get(kind, row_id) if 0 < row_id <= MAX_ID else None
    if row is None or row.project_id != project_id:
        raise NotFound(f"there is no {kind.__name__.lower()} {row_id}")
    return row


def members(db: Session, flank: Flank) -> list[Sighting]:
    """Return a flank's sightings, the clearest first."""
    query = select(Sighting).filter_by(flank_id=flank.id)
    return list(db.scalars(query.order_by(Sighting.quality.desc(), Sighting.id)))


def called(flank: Flank | None) -> str:
    """Word a flank for the history as the pages show it: by its animal."""
    if flank is None:
        return "an unidentified sighting"
    animal = flank.individual
    return f"{animal.name} ({animal.code})" if animal.name else animal.code


def choose(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise PardusError(f"unknown {what} {value!r}; choose from {', '.join(map(repr, choices))}")


def check_name(who: str) -> str:
    if not who.strip() or len(who) > 200 or not who.isprintable():
        raise PardusError("decisions need the name of who makes them, of up to 200 characters")
    return who


class Entry:
    """An action being made. Changes go through `claim`, `withdraw` and `set`, then `finish`."""

    def __init__(self, workspace: Workspace, db: Session, action: Action, replace: str) -> None:
        self.workspace, self.db, self.action, self.replace = workspace, db, action, replace
        self.project_id = action.project_id
        self._overruled: set[Decision | Edit] = set()
        self._touched: set[int] = set()
        self._photos: set[Photo] = set()

    def say(self, summary: str, *about: Sighting) -> None:
        """Word the action for the history, with up to two sightings to picture it."""
        self.action.summary = summary
        self.action.first_id, self.action.second_id, *_ = *(s.id for s in about), None, None

    def decision(self, first: Sighting, second: Sighting, verdict: str) -> Decision:
        return Decision(
            project_id=self.project_id,
            first_id=first.id,
            second_id=second.id,
            verdict=verdict,
            who=self.action.who,
            action_id=self.action.id,
        )

    def make_way(self, claims: Sequence[Decision]) -> None:
        """Withdraw whatever contradicts these decisions, without recording them."""
        self.withdraw(contradicted(self.db, claims))

    def claim(self, claims: Sequence[Decision]) -> None:
        self.make_way(claims)
        self.db.add_all(claims)
        self.touch(end for claim in claims for end in claim.ends)

    def withdraw(self, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            self._overruled.add(decision)
            self.set(decision, "standing", False)

    def overrule(self, row: Photo | Sighting, field: str, value: Any) -> None:
        """Like `set`, but a person's earlier and different word is a contradiction."""
        if getattr(row, field) not in (None, value):
            self._overruled.update(self.db.scalars(edits_of(row, field).limit(1)))
        self.set(row, field, value)

    def set(self, row: Editable, field: str, value: Any) -> None:
        if (before := getattr(row, field)) != value:
            where = {EDITED_BY[type(row)]: row.id, "field": field}
            self.db.add(Edit(action_id=self.action.id, before=before, after=value, **where))
            self.assign(row, field, value)

    def assign(self, row: Editable, field: str, value: Any) -> None:
        """Change a row, unrecorded, and note what has to be worked out again."""
        setattr(row, field, value)
        if isinstance(row, Decision):
            self.touch(row.ends)
        elif isinstance(row, Individual):
            row.version += 1
        elif isinstance(row, Photo):
            self._photos.add(row)
        elif isinstance(row, Sighting):
            self.touch([row.id])
            if field in ("found", "overruled_target"):
                self._photos.add(row.photo)

    def touch(self, sighting_ids: Iterable[int]) -> None:
        self._touched.update(sighting_ids)

    def finish(self, result: Sighting | None = None) -> Outcome:
        """Refuse if earlier decisions were withdrawn unasked, and otherwise regroup."""
        db = self.db
        self._need_consent()
        for photo in self._photos:
            settle(photo)
        touched = [db.get_one(Sighting, sighting_id) for sighting_id in self._touched]
        for sighting in touched:
            sighting.dirty = True
        flanks = {sighting.flank for sighting in touched if sighting.flank}
        before = {flank: [s.id for s in members(db, flank)] for flank in flanks}
        traits = {f.individual: {t: getattr(f.individual, t) for t in TRAITS} for f in flanks}
        recluster(self.workspace, db, self.project_id)
        self._inherit(traits)
        db.add_all(
            Absorption(action_id=self.action.id, sighting_id=sighting_id, flank_id=flank.id)
            for flank, sighting_ids in before.items()
            if flank.merged_into_id
            for sighting_id in sighting_ids
        )
        flank = result.flank.code if result and result.flank else ""
        return Outcome(self.action, flank, [p for p in self._photos if p.stage != DONE])

    def _inherit(self, before: dict[Individual, dict[str, str]]) -> None:
        """Fill an animal's blanks from one that was merged into it, in a way that can be undone."""
        for gone, traits in before.items():
            heir = self.db.get(Individual, gone.merged_into_id) if gone.merged_into_id else None
            for trait, value in traits.items():
                if value and heir in before and not before[heir][trait]:
                    setattr(heir, trait, "")  # Linking may have filled it already, unrecorded.
                    self.set(heir, trait, value)

    def _need_consent(self) -> None:
        token = digest(sorted((row.__tablename__, row.id) for row in self._overruled))
        if self._overruled and token != self.replace:
            earlier = describe_earlier(self.db, self._overruled)
            raise Contradiction("this contradicts what was decided earlier", earlier, token)


@contextmanager
def acting(
    workspace: Workspace, project_id: str, kind: str, who: str, replace: str = ""
) -> Iterator[Entry]:
    check_name(who)
    with workspace.writing(project_id) as db:
        action = Action(project_id=get_project(db, project_id).id, kind=kind, who=who)
        db.add(action)
        db.flush()
        yield Entry(workspace, db, action, replace)


def edits_of(row: Editable, field: str) -> Select[Edit]:
    """Select the standing edits of one field, the latest first."""
    query = select(Edit).filter_by(field=field, **{EDITED_BY[type(row)]: row.id})
    return query.join(Action).where(Action.standing).order_by(Edit.id.desc())


def describe_earlier(db: Session, rows: Iterable[Decision | Edit]) -> list[Earlier]:
    found = set()
    for row in rows:
        if row.action_id is not None:
            action = db.get_one(Action, row.action_id)
            found.add(Earlier(action.id, action.who, action.made, action.summary))
        elif isinstance(row, Decision):
            summary = (
                f"An import gave sightings {row.first_id} and {row.second_id} as {row.verdict}"
            )
            found.add(Earlier(None, row.who, row.made, summary))
    return sorted(found, key=lambda earlier: (earlier.made, earlier.summary))
