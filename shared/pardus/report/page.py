"""Filling the report's template."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import PurePosixPath

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pardus.catalogue.projects import get_project
from pardus.catalogue.queries import counts
from pardus.catalogue.tables import File, Photo, Question, Sighting
from pardus.pipeline.linking import impossible_travel
from pardus.pipeline.placing import table_notes
from pardus.pipeline.scoring import Matcher
from pardus.pipeline.surveys import load_survey
from pardus.report import figures
from pardus.report.galleries import clearest, galleries, views
from pardus.report.stations import stations
from pardus.review.questions import waiting
from pardus.templating import templates

POOR_SHOWN, LINKS_SHOWN = 24, 100
TEMPLATES = templates("pardus.report")


def render_report(matcher: Matcher, project_id: str, skipped: Iterable[str] = ()) -> str:
    """`skipped` names the files that were not photos."""
    with matcher.workspace.reading() as db:
        survey = load_survey(db, project_id)
        cleared = {seen.id for shot in survey.shots for seen in shot.observations}
        poor = clearest(db, project_id, "unidentifiable", cleared)[:POOR_SHOWN]
        links = select(Question).filter_by(project_id=project_id, kind="link")
        likeliest = links.order_by(Question.value.desc(), Question.first_id, Question.second_id)
        kinds = defaultdict(list)
        for name in skipped:
            kinds[PurePosixPath(name).suffix.lower()].append(name)
        return TEMPLATES.get_template("report.html").render(
            project=get_project(db, project_id),
            counts=counts(db, project_id),
            animals=galleries(db, matcher, project_id, cleared),
            skipped=kinds,
            curve=figures.discovery_curve(survey),
            grid=figures.history_grid(survey),
            plot=figures.station_plot(survey),
            size=(figures.WIDTH, figures.HEIGHT),
            stations=stations(survey),
            has_table=bool(survey.deployments.rows),
            links=db.scalars(likeliest.limit(LINKS_SHOWN)).all(),
            link_count=db.scalar(select(func.count()).select_from(links.subquery())),
            journeys=impossible_travel(db, project_id),
            sighting=partial(db.get_one, Sighting),
            doubtful=waiting(db, project_id),
            table_notes=table_notes(db, project_id),
            set_aside=_set_aside(db, project_id),
            poor=views(db, matcher, [sighting_id for sighting_id, _ in poor]).values(),
        )


def _set_aside(db: Session, project_id: str) -> dict[tuple[str, str], list[str]]:
    """Map each status and reason to the files that gave no identity because of it."""
    found = defaultdict(list)
    query = select(Photo.id, Photo.status, Photo.failure, Photo.reason, File.path).join(File)
    photos = set()
    for photo, status, failure, reason, path in db.execute(
        query.where(Photo.project_id == project_id).order_by(File.id)
    ):
        name = "" if status == "person" else path  # Counted, but not to be looked up.
        if photo in photos:
            found["duplicate", "a copy of another file"].append(name)
        elif status != "identified":  # What follows a colon differs from one file to the next.
            found[status, (failure or reason).partition(":")[0]].append(name)
        photos.add(photo)
    return found
