"""How a project stands: its counts, its progress and its failures."""

from fastapi import APIRouter, Response
from sqlalchemy import func, select
from sqlalchemy.orm import selectinload

from pardus.catalogue.projects import get_project
from pardus.catalogue.queries import counts
from pardus.catalogue.tables import FEATURES, SCORING, SEGMENTATION, Photo
from pardus.pipeline import jobs
from pardus.review.questions import waiting
from pardus.web.visits import Member, Reader, Reviewer, Visit

router = APIRouter()
FAILURES = 20


@router.get("/")
def overview(visit: Member) -> Response:
    if "read" not in visit.visitor.grants:
        return visit.render("overview.html")
    return _standing(visit, "overview.html")


@router.get("/progress")
def progress(visit: Reader) -> Response:
    return _standing(visit, "progress.html")


@router.post("/retry")
def retry(visit: Reviewer, photo: int | None = None) -> dict[str, str]:
    with visit.workspace.writing(visit.project_id) as db:
        get_project(db, visit.project_id).failure = None
        photos = jobs.retry(db, visit.project_id, photo and min(abs(photo), 2**31 - 1))
    visit.host.submit(visit.project_id, photos)
    return {"message": "Trying again"}


def _standing(visit: Visit, template: str) -> Response:
    owed = (
        select(Photo.stage, func.count())
        .filter_by(project_id=visit.project_id, failure=None)
        .where(Photo.stage.in_((SEGMENTATION, FEATURES, SCORING)))
        .group_by(Photo.stage)
    )
    failed = select(Photo).filter_by(project_id=visit.project_id, status="failed").limit(FAILURES)
    with visit.workspace.reading() as db:
        return visit.render(
            template,
            study=get_project(db, visit.project_id),
            counts=counts(db, visit.project_id),
            stages=dict(db.execute(owed).all()),
            failed=db.scalars(failed.options(selectinload(Photo.files))).all(),
            waiting=waiting(db, visit.project_id),
        )
