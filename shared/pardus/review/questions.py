"""The queue of questions, those that could change the result most coming first."""

from collections.abc import Collection

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

from pardus.catalogue.tables import Question, Sighting

LOOK_AHEAD = 200


def next_questions(
    db: Session, project_id: str, limit: int = 10, *, besides: Collection[int] = ()
) -> list[Question]:
    """Return the best questions that share no flank, so that no answer settles another.

    `besides` are sightings being asked about already, whose flanks are avoided too.
    """
    busy = {
        s.flank_id or -s.id for s in db.scalars(select(Sighting).where(Sighting.id.in_(besides)))
    }
    query = (
        select(Question)
        .filter_by(project_id=project_id)
        .order_by(Question.value.desc(), Question.first_id.desc(), Question.second_id.desc())
        .options(joinedload(Question.first), joinedload(Question.second))
    )
    found: list[Question] = []
    for question in db.scalars(query.limit(limit + LOOK_AHEAD)):
        flanks = {s.flank_id or -s.id for s in (question.first, question.second)}
        if len(found) < limit and not flanks & busy:
            found.append(question)
            busy |= flanks
    return found


def waiting(db: Session, project_id: str) -> int:
    query = select(func.count()).select_from(Question).filter_by(project_id=project_id)
    return db.scalars(query).one()
