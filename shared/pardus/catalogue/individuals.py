"""Stable names for animals as their flanks are linked and parted."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from pardus.catalogue.tables import TRAITS, Flank, Individual, Project


def assign_individuals(db: Session, project: Project, animals: Sequence[Sequence[Flank]]) -> None:
    """Give each set of flanks one individual, and leave a redirect from those that fall out.

    Of two that meet, one that a person has described survives, then the older. Of two flanks
    that part, the one born with the individual keeps it, and the other takes back its own.
    `animals` must hold every live flank of each individual that it touches.
    """
    claims = sorted(
        (
            not flank.individual.is_described,
            flank.individual.number != flank.number,
            flank.individual.number,
            flank.number,
            index,
            flank.individual_id,
        )
        for index, flanks in enumerate(animals)
        for flank in flanks
    )
    chosen: dict[int, Individual] = {}
    held: set[int] = set()
    for *_, index, individual_id in claims:
        if index not in chosen and individual_id not in held:
            chosen[index] = db.get_one(Individual, individual_id)
            held.add(individual_id)
    for index, flanks in enumerate(animals):
        if index not in chosen:
            chosen[index] = _own(db, project, flanks[0])
            held.add(chosen[index].id)
    for index, flanks in enumerate(animals):
        animal = chosen[index]
        for flank in flanks:
            old, flank.individual = flank.individual, animal
            if old.id not in held:
                old.live, old.merged_into_id = False, animal.id
                for trait in TRAITS:
                    setattr(animal, trait, getattr(animal, trait) or getattr(old, trait))
    db.flush()


def _own(db: Session, project: Project, flank: Flank) -> Individual:
    """Bring back the individual that a flank was born with; a new one if that is in use."""
    own = select(Individual).filter_by(project_id=project.id, number=flank.number, live=False)
    animal = db.scalar(own)
    if animal is None:
        project.last_number += 1
        animal = Individual(project_id=project.id, number=project.last_number)
        db.add(animal)
    animal.live, animal.merged_into_id = True, None
    db.flush()
    return animal
