"""Filling the report's template."""

from collections import defaultdict
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from sqlalchemy import select
from sqlalchemy.orm import Session

from pardus.catalogue.projects import get_project
from pardus.catalogue.queries import counts
from pardus.catalogue.tables import File, Photo, Sighting
from pardus.pipeline.exports import load_survey
from pardus.pipeline.linking import impossible_travel, proposed_links
from pardus.pipeline.placing import table_notes
from pardus.pipeline.scoring import Matcher
from pardus.report import figures
from pardus.report.galleries import galleries, view

POOR_SHOWN = 24
TEMPLATES = Environment(
    loader=PackageLoader("pardus.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_report(matcher: Matcher, project_id: str, skipped: list[str]) -> str:
    """`skipped` names the files that were not photos."""
    with matcher.workspace.reading() as db:
        survey = load_survey(db, project_id)
        poor = select(Sighting).filter_by(project_id=project_id, status="unidentifiable")
        poor = poor.order_by(Sighting.quality.desc(), Sighting.id).limit(POOR_SHOWN)
        return TEMPLATES.get_template("report.html").render(
            project=get_project(db, project_id),
            counts=counts(db, project_id),
            galleries=galleries(db, matcher, project_id),
            skipped=skipped,
            curve=figures.discovery_curve(survey),
            grid=figures.history_grid(survey),
            plot=figures.station_plot(survey),
            size=(figures.WIDTH, figures.HEIGHT),
            links=proposed_links(db, project_id),
            journeys=impossible_travel(db, project_id),
            sighting=partial(db.get_one, Sighting),
            table_notes=table_notes(db, project_id),
            set_aside=_set_aside(db, project_id),
            poor=[view(matcher, sighting) for sighting in db.scalars(poor)],
        )


def _set_aside(db: Session, project_id: str) -> dict[tuple[str, str], list[str]]:
    """Map each status and reason to the files that gave no identity because of it."""
    found = defaultdict(list)
    query = select(Photo.id, Photo.status, Photo.failure, Photo.reason, File.path).join(File)
    photos = set()
    for row in db.execute(query.where(Photo.project_id == project_id).order_by(File.id)):
        name = "" if row.status == "person" else row.path  # Counted, but not to be looked up.
        if row.id in photos:
            found["duplicate", "a copy of another file"].append(name)
        elif row.status != "identified":
            found[row.status, row.failure or row.reason].append(name)
        photos.add(row.id)
    return found
