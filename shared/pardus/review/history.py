"""What people have done, and undoing it."""

from collections import defaultdict
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pardus.catalogue.tables import (
    Absorption,
    Action,
    Change,
    Decision,
    Edit,
    Flank,
    Individual,
    now,
)
from pardus.errors import Conflict
from pardus.pipeline.neighbourhood import is_ready, load_sightings
from pardus.pipeline.workspace import Workspace
from pardus.review.conflicts import Contradiction
from pardus.review.ledger import (
    EDITED_BY,
    Editable,
    Entry,
    Outcome,
    acting,
    describe_earlier,
    edits_of,
    find,
    members,
)


def history(
    db: Session, project_id: str, before: int | None = None, limit: int = 50
) -> list[Action]:
    """List actions, newest first, from just `before` the one with that ID."""
    query = select(Action).filter_by(project_id=project_id).order_by(Action.id.desc()).limit(limit)
    return list(db.scalars(query if before is None else query.where(Action.id < before)))


def undo(
    workspace: Workspace, project_id: str, action_id: int, *, who: str, replace: str = ""
) -> Outcome:
    """Reverse one action whole, however long ago, and restore the decisions that it replaced.

    The undoing is an action too, which cannot itself be undone.
    """
    with acting(workspace, project_id, "undo", who, replace) as entry:
        db = entry.db
        action = find(db, Action, project_id, action_id)
        if action.kind == "undo":
            raise Conflict("an undo cannot be undone; make the change again")
        if not action.standing:
            raise Conflict(f"{action.undone_by} has undone this already")
        entry.action.summary = f"Undid: {action.summary}"
        for decision in db.scalars(select(Decision).filter_by(action_id=action_id)).all():
            entry.assign(decision, "standing", False)
        revived = []
        for edit in db.scalars(select(Edit).filter_by(action_id=action_id)).all():
            keys = {table: getattr(edit, column) for table, column in EDITED_BY.items()}
            row: Any = next(db.get_one(table, key) for table, key in keys.items() if key)
            if isinstance(row, Decision):
                maker = db.get(Action, row.action_id) if row.action_id else None
                if maker is None or (maker.standing and maker is not action):
                    revived.append(row)
            else:
                _revert(entry, action, row, edit)
        entry.make_way(revived)
        for decision in revived:
            entry.assign(decision, "standing", True)
        action.standing, action.undone_by, action.undone = False, who, now()
        absorbed = defaultdict(list)
        for absorption in db.scalars(select(Absorption).filter_by(action_id=action_id)):
            absorbed[absorption.flank_id].append(absorption.sighting_id)
        for flank_id, sighting_ids in absorbed.items():
            _give_back(entry, db.get_one(Flank, flank_id), sighting_ids)
        return entry.finish()


def _revert(entry: Entry, action: Action, row: Editable, edit: Edit) -> None:
    """Put a field back. One that a merge only inherited, and someone has since edited, stays."""
    latest = entry.db.scalars(edits_of(row, edit.field)).first()
    if latest in (edit, None):
        entry.assign(row, edit.field, edit.before)
    elif latest and not (isinstance(row, Individual) and action.kind != "describe"):
        later = describe_earlier(entry.db, [latest])
        raise Contradiction("this has been changed again since; undo the later change first", later)


def _give_back(entry: Entry, flank: Flank, sighting_ids: list[int]) -> None:
    """Return sightings to the flank that was merged away, so that regrouping revives its name."""
    sightings = [s for s in load_sightings(entry.db, sighting_ids) if is_ready(s)]
    heir = sightings[0].flank if sightings else None
    sightings = [sighting for sighting in sightings if sighting.flank is heir]
    if flank.size or heir is None or heir.size <= len(sightings):
        return
    entry.touch(
        [*(sighting.id for sighting in sightings), *(s.id for s in members(entry.db, heir))]
    )
    for sighting in sightings:
        sighting.flank = flank
    about = {"flank_id": flank.id, "other_flank_id": heir.id}
    entry.db.add(Change(project_id=entry.project_id, kind="split", **about))
