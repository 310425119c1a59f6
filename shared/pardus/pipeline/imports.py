"""Applying what `pardus import` has read to the photos of a project."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from pardus.catalogue.database import chunks
from pardus.catalogue.projects import get_project
from pardus.catalogue.statuses import settle
from pardus.catalogue.tables import File, Photo
from pardus.exchange.deployments import placed_as, read_deployments
from pardus.exchange.labels import read_word
from pardus.exchange.tables import Row, clean, quoted
from pardus.pipeline import placing
from pardus.pipeline.given import attach_names, claims
from pardus.pipeline.surveys import EXPORTED_CODE, tag
from pardus.pipeline.workspace import Workspace
from pardus.survey.deployments import Deployment, Deployments, name_key
from pardus.triage.species import profile


def apply_labels(
    workspace: Workspace, project_id: str, labels: list[Row], table: bytes
) -> list[str]:
    """Record `labels.unpack`'s labels and deployments, all or none. Returns lines for the user.

    A name reaches its animal when the photo has been through the stages. What the project
    already has is kept, so doing this twice changes nothing.
    """
    new_rows = read_deployments(table, name="the package's deployments").rows if table else []
    with workspace.writing(project_id) as db:
        known = placing.deployments(db, project_id)
        added = [row for new in new_rows if (row := _addition(known, new))]
        if added:
            placing.store_deployments(db, project_id, known.rows + added)
        project = get_project(db, project_id)
        species = profile(project.species).scientific_name
        others = {row["species"] for row in labels if not _is_of(row["species"], species)}
        # The project's own codes, come back, would fix the matcher's guesses as a person's word.
        codes = (EXPORTED_CODE.fullmatch(name) for name in {row["name"] for row in labels})
        own = {code[0] for code in codes if code and code[1] == tag(project)}
        labels = [_unnamed(r) if r["species"] in others or r["name"] in own else r for r in labels]
        by_photo, missing = _match(db, project_id, labels)
        renamed, stations = [], placing.deployments(db, project_id)
        whole = select(Photo).options(selectinload(Photo.files), selectinload(Photo.sightings))
        for chunk in chunks(by_photo):
            for photo in db.scalars(whole.where(Photo.id.in_(chunk)).order_by(Photo.id)).all():
                before = photo.stated, photo.overruled_content
                renamed += _record(photo, by_photo[photo.id], stations)
                if before != (photo.stated, photo.overruled_content):
                    attach_names(db, photo)
                    settle(photo)
        misfits = placing.place_all(db, project_id)[1:]
    names = {row["name"] for rows in by_photo.values() for row in rows} - {""}
    notes = [f"Photos: {len(by_photo)}. Names: {len(names)}. New deployments: {len(added)}."]
    if missing:
        notes.append(f"Photos that are not at hand: {len(set(missing))} ({quoted(missing, 3)}).")
    if others:
        notes.append(f"Names of other species than {species} are left out: {quoted(others)}.")
    if renamed:
        notes.append(f"Photos that keep the name from an earlier import: {quoted(renamed)}.")
    return notes + misfits * bool(known.rows or added)


def unattached(db: Session, project_id: str) -> list[str]:
    """Name the finished photos in which an imported name has found no one animal."""
    query = select(Photo).filter_by(project_id=project_id).where(Photo.stated.is_not(None))
    query = query.options(selectinload(Photo.sightings))
    return [
        photo.files[0].path
        for photo in db.scalars(query.where(Photo.status.not_in(("absent", "pending"))))
        if {claim["name"] for claim in claims(photo)} - {s.given_name for s in photo.sightings}
    ]


def _is_of(named: str, species: str) -> bool:
    """One profile serves each genus but Panthera. The snow leopard has had two genera."""
    theirs, ours = named.casefold().split()[:2], species.casefold().split()
    if len(theirs) < 2 or len(ours) < 2:
        return True
    return theirs[1] == ours[1] or theirs[0] == ours[0] != "panthera"


def _unnamed(row: Row) -> Row:
    return replace(row, cells={**row.cells, "name": ""})


def _addition(known: Deployments, new: Deployment) -> Deployment | None:
    """Return a row as it joins the table, unless the table covers that camera and time."""
    rows = known.stations.get(known.place(new.name, None, None, None).station or "", [])
    for old in rows:
        cameras = {name_key(row.camera) for row in (old, new) if row.camera}
        overlap = (old.start or datetime.min) < (new.end or datetime.max) and (
            new.start or datetime.min
        ) < (old.end or datetime.max)
        if overlap and len(cameras) < 2:
            return None
    return placed_as(rows[0], new) if rows else new


def _match(
    db: Session, project_id: str, labels: list[Row]
) -> tuple[dict[int, list[Row]], list[str]]:
    """Find each label's photo by its content, or failing that by a path that only it has."""
    query = (
        select(Photo.id, Photo.sha256, File.path).join(File).where(Photo.project_id == project_id)
    )
    by_content, by_path = {}, defaultdict(set)
    for photo_id, sha256, path in db.execute(query):
        by_content[sha256] = {photo_id}
        by_path[clean(path)].add(photo_id)
    found, missing = defaultdict(list), []
    for row in labels:
        photos = by_content.get(row["sha256"], set()) if row["sha256"] else by_path[row["path"]]
        if len(photos) == 1:
            found[min(photos)].append(row)
        else:
            missing.append(row["path"])
    return found, missing


def _record(photo: Photo, rows: list[Row], table: Deployments) -> list[str]:
    """Add labels to what is stated of a photo. Return its path if they would rename it."""
    stated: dict[str, Any] = dict(photo.stated or {})
    filed = {row["path"] for row in rows if row["filed_by_animal"]}
    if paths := {file.path for file in photo.files if clean(file.path) in filed}:
        stated["filed_by_animal"] = sorted(paths.union(stated.get("filed_by_animal", ())))
    told = placing.checked(rows[0].cells)
    # A time that this project exported has had its clock corrected once already.
    if photo.taken and told.get("taken", "").startswith(photo.taken.isoformat()):
        here = table.place(told.get("station", photo.station), None, None, None).station
        if here == photo.station:
            del told["taken"]
    stated = told | stated
    if any(row["content"] == "person" for row in rows):
        photo.overruled_content = photo.overruled_content or "person"
    animals = {row["name"]: _claim(row) for row in rows if row["name"]}
    earlier = {claim["name"] for claim in stated.get("animals", ())}
    if animals and not earlier:
        stated["animals"] = list(animals.values())
    photo.stated = stated or None
    return [rows[0]["path"]] if earlier and set(animals) - earlier else []


def _claim(row: Row) -> dict[str, Any]:
    box = [row.number(column) for column in ("x", "y", "width", "height")]
    if not all(value is None or 0 <= value <= 1 for value in box):
        raise row.error(f"the box in {row['path']!r} is not in fractions of the frame")
    if len(row["name"]) > placing.MAX_NAME:
        raise row.error(f"a name may have at most {placing.MAX_NAME} characters")
    words = {column: read_word(row, column) for column in ("side", "sex", "age_class")}
    where = {"box": None if None in box else box, "of_event": bool(row["of_event"])}
    return {"name": row["name"], **where, **words}
