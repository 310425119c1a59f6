"""Creating projects and changing their settings."""

import re

from sqlalchemy import select, update
from sqlalchemy.orm import Session, selectinload

from pardus.catalogue.statuses import settle
from pardus.catalogue.tables import Photo, Project, Sighting
from pardus.errors import NotFound, PardusError
from pardus.segmentation.methods import METHODS as SEGMENTERS
from pardus.triage.species import profile

METHODS = ("graph", "paper")


def get_project(db: Session, project_id: str) -> Project:
    project = db.get(Project, project_id)
    if project is None:
        raise NotFound(f"there is no project {project_id!r}")
    return project


def create_project(db: Session, project_id: str, species: str = "leopard") -> Project:
    """Return the project of that name, making it if there is none."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}", project_id):
        raise PardusError(
            f"{project_id!r} cannot name a project: use up to 63 letters, digits, - and _"
        )
    project = db.get(Project, project_id)
    if project is None:
        project = Project(id=project_id, species=profile(species).name)
        db.add(project)
        db.flush()
    return project


def configure(
    db: Session,
    project: Project,
    *,
    species: str | None = None,
    method: str | None = None,
    segmenter: str | None = None,
    seed: int | None = None,
) -> None:
    """Change the settings that are given, and make the stages after them owed again."""
    for what, value, choices in (("method", method, METHODS), ("segmenter", segmenter, SEGMENTERS)):
        if value is not None and value not in choices:
            raise PardusError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")
    if seed is not None and not 0 <= seed < 2**31:
        raise PardusError(f"the seed must be from 0 to {2**31 - 1}")
    finding = profile(species).name if species else project.species, segmenter or project.segmenter
    grouping = method or project.method, project.seed if seed is None else seed
    if finding != (project.species, project.segmenter):
        project.species, project.segmenter = finding
        photos = select(Photo).filter_by(project_id=project.id)
        for photo in db.scalars(photos.options(selectinload(Photo.sightings))).all():
            photo.segmented_with = None
            settle(photo)
    if grouping != (project.method, project.seed):
        project.method, project.seed = grouping
        db.execute(update(Sighting).filter_by(project_id=project.id).values(dirty=True))
