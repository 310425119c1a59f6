"""Names from an imported catalogue: from photos to sightings, decisions and individuals."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pardus.arrays import Ints
from pardus.catalogue.tables import Decision, Individual, Photo, Sighting
from pardus.geometry import Box
from pardus.survey.links import opposite

IMPORTER = "import"  # who makes the decisions that hold a named animal's photos together
SAME_BOX = 0.3


def claims(photo: Photo) -> list[dict[str, Any]]:
    """Return the animals that an import says are in this very photo, and not just in its event."""
    return [claim for claim in _animals(photo) if not claim["of_event"]]


def attach_names(db: Session, photo: Photo) -> None:
    """Give a segmented photo's names to its sightings, where it is plain which is whose."""
    if not _animals(photo) or photo.segmented_with is None or photo.shows == "person":
        return
    found = [sighting for sighting in photo.sightings if sighting.found]
    if claims(photo) and (photo.shows != "animal" or not found):
        # The catalogue knows better: take the whole frame.
        photo.overruled_content = photo.overruled_content or "animal"
    for claim in _animals(photo):
        if claim["box"]:
            fits = [s for s in found if s.box.overlap(Box(*claim["box"])) >= SAME_BOX]
            fits = sorted(fits, key=lambda s: s.box.overlap(Box(*claim["box"])))[-1:]
        else:
            fits = [s for s in found if s.is_target] or ([] if claim["of_event"] else found)
            fits *= len(_animals(photo))
        is_new = all(sighting.given_name != claim["name"] for sighting in found)
        if is_new and len(fits) == 1 and fits[0].given_name is None:
            _name(db, fits[0], claim)


def rivals(nodes: Sequence[Sighting], joined: Ints) -> list[tuple[int, int]]:
    """Return pairs of positions that keep differently named animals from becoming one.

    Only names that the pairs `joined` (m, 2) connect can meet, so only those need keeping apart.
    """
    named = [index for index, sighting in enumerate(nodes) if sighting.given_name]
    if not named or not len(joined):
        return []
    edges = coo_array((np.ones(len(joined)), joined.T), shape=(len(nodes),) * 2)
    parts = connected_components(edges, directed=False)[1]
    anchors: dict[int, dict[tuple[str | None, str], int]] = {}
    for index in named:
        key = nodes[index].given_name, nodes[index].own_side
        anchors.setdefault(parts[index], {}).setdefault(key, index)
    return [
        (a, b)
        for part in anchors.values()
        for a, b in combinations(part.values(), 2)
        if nodes[a].given_name != nodes[b].given_name
    ]


def name_individuals(db: Session, sightings: Iterable[Sighting]) -> None:
    """Pass given names on to individuals that no person has described since."""
    for sighting in sightings:
        if not sighting.given_name or not sighting.flank or sighting.flank.individual.version:
            continue
        animal, name = sighting.flank.individual, sighting.given_name
        holder = select(Individual.id).filter_by(project_id=animal.project_id, live=True, name=name)
        if not animal.name and db.scalar(holder.limit(1)) is None:
            animal.name = name
        for claim in _animals(sighting.photo):
            if claim["name"] == animal.name:
                animal.sex = animal.sex or claim["sex"]
                animal.age_class = animal.age_class or claim["age_class"]


def _animals(photo: Photo) -> list[dict[str, Any]]:
    return list((photo.stated or {}).get("animals", ()))


def _name(db: Session, sighting: Sighting, claim: dict[str, Any]) -> None:
    query = select(Sighting).filter_by(project_id=sighting.project_id, given_name=claim["name"])
    side = sighting.overruled_side or claim["side"] or sighting.seen_side
    theirs = func.coalesce(Sighting.overruled_side, Sighting.seen_side)
    query = query.where(Sighting.status != "retired")
    other = db.scalar(query.order_by(theirs != side, theirs == "unknown", Sighting.id).limit(1))
    sighting.given_name, sighting.dirty = claim["name"], True
    sighting.overruled_side = sighting.overruled_side or claim["side"] or None
    if sighting.overruled_target is None:
        sighting.overruled_target = True
    if other:
        other.dirty = True
        db.add(
            Decision(
                project_id=sighting.project_id,
                first_id=min(other.id, sighting.id),
                second_id=max(other.id, sighting.id),
                verdict="linked" if opposite(side, other.own_side) else "same",
                who=IMPORTER,
            )
        )
