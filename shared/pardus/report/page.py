"""Filling the report's template."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from pardus.catalogue.projects import get_project
from pardus.catalogue.queries import counts
from pardus.pipeline.scoring import Matcher
from pardus.report.galleries import galleries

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
        return TEMPLATES.get_template("report.html").render(
            project=get_project(db, project_id),
            counts=counts(db, project_id),
            galleries=galleries(db, matcher, project_id),
            skipped=skipped,
        )
