"""Correcting what the models saw in a photo, and describing an individual."""

import re

from sqlalchemy import select

from pardus.catalogue.names import resolve
from pardus.catalogue.tables import ACTIVE, KEPT, Edit, Individual, Photo, Sighting
from pardus.errors import Conflict, PardusError
from pardus.geometry import Box
from pardus.pipeline.workspace import Workspace
from pardus.review.conflicts import Contradiction, touching
from pardus.review.ledger import Outcome, acting, called, choose, describe_earlier, find, members

SIDES = ("left", "right", "unknown")
CONTENTS = {"animal": "an animal", "empty": "nothing", "person": "a person", "vehicle": "a vehicle"}
VERDICTS = {
    "target": ("overruled_target", True, "is of the project's species"),
    "other_species": ("overruled_target", False, "is not of the project's species"),
    "usable": ("overruled_usable", True, "is clear enough to count as an animal"),
    "unusable": ("overruled_usable", False, "is too poor to count as a new animal"),
}
SEXES = ("", "female", "male")
AGE_CLASSES = ("", "cub", "subadult", "adult")
MAX_NAME, MAX_NOTES = 100, 10_000
UNSTORABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")
MIN_BOX_PIXELS = 16
SAME_BOX = 0.7  # the overlap at which a drawn box repeats one that is there


def set_side(
    workspace: Workspace,
    project_id: str,
    sighting_id: int,
    side: str,
    *,
    who: str,
    replace: str = "",
) -> Outcome:
    """Say which side a sighting shows. One coat has one side, so its whole flank follows."""
    choose("side", side, SIDES)
    with acting(workspace, project_id, "side", who, replace) as entry:
        sighting = find(entry.db, Sighting, project_id, sighting_id)
        flank = sighting.flank
        what = f"flank {flank.code} of {called(flank)}" if flank else called(flank)
        entry.say(f"Set the side to {side} for {what}", sighting)
        mates = members(entry.db, flank) if flank else [sighting]
        for mate in mates:
            if mate is sighting or mate.overruled_side or side == "unknown":
                entry.overrule(mate, "overruled_side", side)
        ids = {mate.id for mate in mates}
        for said in touching(entry.db, ids):
            if said.verdict == "linked" and side != "unknown":
                others = (entry.db.get_one(Sighting, end) for end in set(said.ends) - ids)
                if any(other.side == side for other in others):
                    entry.withdraw([said])
        return entry.finish(sighting)


def overrule_photo(
    workspace: Workspace,
    project_id: str,
    photo_id: int,
    content: str,
    *,
    who: str,
    replace: str = "",
) -> Outcome:
    """Say what a photo shows. An animal that has no box is looked for in the whole frame."""
    choose("content", content, CONTENTS)
    with acting(workspace, project_id, "triage", who, replace) as entry:
        photo = _triaged(find(entry.db, Photo, project_id, photo_id))
        entry.say(f"Marked a photo as showing {CONTENTS[content]}")
        entry.action.photo_id = photo_id
        entry.overrule(photo, "overruled_content", content)
        return entry.finish()


def overrule_sighting(
    workspace: Workspace,
    project_id: str,
    sighting_id: int,
    verdict: str,
    *,
    who: str,
    replace: str = "",
) -> Outcome:
    """Say whether a sighting is of the project's species, or clear enough to found a flank."""
    choose("verdict", verdict, VERDICTS)
    field, value, words = VERDICTS[verdict]
    with acting(workspace, project_id, "triage", who, replace) as entry:
        sighting = find(entry.db, Sighting, project_id, sighting_id)
        entry.say(f"Said that a sighting {words}", sighting)
        entry.overrule(sighting, field, value)
        return entry.finish(sighting)


def draw_box(
    workspace: Workspace, project_id: str, photo_id: int, box: Box, *, who: str, replace: str = ""
) -> Outcome:
    """Add a missed animal. The photo is then owed the stages that identify it."""
    x, y, width, height = box
    if not (min(box) >= 0 and x + width <= 1 + 1e-6 and y + height <= 1 + 1e-6):
        raise PardusError("the box must lie inside the photo, in fractions from 0 to 1")
    with acting(workspace, project_id, "box", who, replace) as entry:
        photo = _triaged(find(entry.db, Photo, project_id, photo_id))
        if photo.shows == "person":
            raise Conflict("this photo is marked as showing a person; overrule that first")
        if min(box.pixels(photo.width or 1, photo.height or 1)[2:]) < MIN_BOX_PIXELS:
            raise PardusError(f"the box must be at least {MIN_BOX_PIXELS} pixels each way")
        for other in photo.sightings:
            if other.status in ACTIVE and other.box.overlap(box) >= SAME_BOX:
                raise Conflict(f"this animal already has a box, as sighting {other.id}")
        sighting = Sighting(
            project_id=project_id, photo=photo, drawn=True, found=False, **box._asdict()
        )
        entry.db.add(sighting)
        entry.db.flush()
        entry.say("Boxed a missed animal", sighting)
        entry.set(sighting, "found", True)
        if photo.shows != "animal":
            entry.overrule(photo, "overruled_content", "animal")
        return entry.finish()


def describe(
    workspace: Workspace,
    project_id: str,
    code: str,
    *,
    version: int,
    who: str,
    name: str | None = None,
    sex: str | None = None,
    age_class: str | None = None,
    notes: str | None = None,
) -> Outcome:
    """Change the fields given, if the individual is still at the `version` that was read."""
    choose("sex", sex or "", SEXES)
    choose("age class", age_class or "", AGE_CLASSES)
    name = name and " ".join(name.split())
    for what, text, limit in (("name", name, MAX_NAME), ("notes", notes, MAX_NOTES)):
        if text and (len(text) > limit or UNSTORABLE.search(text)):
            raise PardusError(f"the {what} can have up to {limit} characters, and no control codes")
    with acting(workspace, project_id, "describe", who) as entry:
        animal = resolve(entry.db, Individual, project_id, code)
        if animal.number != int(code[1:]):
            raise Conflict(f"{code} has been merged into {animal.code}; nothing was saved")
        if animal.version != version:
            last = select(Edit).filter_by(individual_id=animal.id).order_by(Edit.id.desc()).limit(1)
            raise Contradiction(
                f"nothing was saved, as {animal.code} has changed since you read it; read it again",
                describe_earlier(entry.db, entry.db.scalars(last).all()),
            )
        changes = []
        for field, value in {
            "name": name,
            "sex": sex,
            "age_class": age_class,
            "notes": notes,
        }.items():
            if value is not None and value != getattr(animal, field):
                entry.set(animal, field, value)
                words = field.replace("_", " ")
                changes.append("notes changed" if field == "notes" else f"{words} “{value}”")
        entry.say(f"{animal.code}: {', '.join(changes) or 'nothing changed'}")
        return entry.finish()


def _triaged(photo: Photo) -> Photo:
    if photo.content in (None, "unreadable") or not photo.present:
        raise Conflict(f"photo {photo.id} cannot be corrected while it is {photo.status}")
    if photo.pixels != KEPT:
        raise Conflict(
            f"retention has dropped the pixels of photo {photo.id}; upload it again first"
        )
    return photo
