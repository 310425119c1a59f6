"""How a project stands: its counts, its progress and its failures."""

from fastapi import APIRouter, Response
from sqlalchemy import func, select
from sqlalchemy.orm import selectinload

from pardus.catalogue.projects import get_project
from pardus.catalogue.queries import counts
from pardus.catalogue.tables import FEATURES, SCORING, SEGMENTATION, Photo, Sighting
from pardus.pipeline import jobs
from pardus.review.questions import waiting
from pardus.web.visits import Member, Reader, Reviewer, RowId, Visit

router = APIRouter()
FAILURES = 20
LATEST = 6


@router.get("/")
def overview(visit: Member) -> Response:
    if "read" not in visit.visitor.grants:
        return visit.render("overview.html")
    return _standing(visit, "overview.html")


@router.get("/progress")
def progress(visit: Reader) -> Response:
    return _standing(visit, "progress.html")


@router.post("/retry")
def retry(visit: Reviewer, photo: RowId | None = None) -> dict[str, str]:
    with visit.workspace.writing(visit.project_id) as db:
        get_project(db, visit.project_id).failure = None
        photos = jobs.retry(db, visit.project_id, photo)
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
    latest = select(Sighting).filter_by(project_id=visit.project_id, status="identified")
    with visit.workspace.reading() as db:
        return visit.render(
            template,
            study=get_project(db, visit.project_id),
            counts=counts(db, visit.project_id),
            stages=dict(db.execute(owed).all()),
            failed=db.scalars(failed.options(selectinload(Photo.files))).all(),
            latest=db.scalars(latest.order_by(Sighting.id.desc()).limit(LATEST)).all(),
            waiting=waiting(db, visit.project_id),
        )
