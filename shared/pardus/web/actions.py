"""Decisions and corrections as form posts. Each answers with what was done, to show and undo."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from pardus.catalogue.tables import Sighting
from pardus.geometry import Box
from pardus.review import corrections, decisions, history
from pardus.review.ledger import Outcome
from pardus.web.visits import Reader, Reviewer, RowId, Visit

router = APIRouter()
Text = Annotated[str, Form()]
Whole = Annotated[int, Form()]
Percent = Annotated[float, Form()]
Done = dict[str, Any]
PAGE = 50


def _act(visit: Visit, action: Callable[..., Outcome], *arguments: Any, **options: Any) -> Done:
    if token := visit.request.query_params.get("replace"):
        options["replace"] = token
    who = visit.visitor.who
    outcome = action(visit.workspace, visit.project_id, *arguments, who=who, **options)
    visit.host.submit(visit.project_id, outcome.owed)
    done = outcome.action
    undo = f"{visit.root}/history/{done.id}/undo" if done.kind != "undo" else None
    flank = outcome.flank and f"{visit.root}/individuals/{outcome.flank}"
    return {"message": done.summary, "undo": undo, "flank": flank}


@router.post("/answer")
def answer(visit: Reviewer, first: Whole, second: Whole, verdict: Text) -> Done:
    return _act(visit, decisions.answer, first, second, verdict)


@router.post("/merge")
def merge(visit: Reviewer, first: Text, second: Text) -> Done:
    done = _act(visit, decisions.merge, first, second)
    return done | {"location": done["flank"]}


@router.post("/split")
def split(visit: Reviewer, sighting: Annotated[list[int], Form(default_factory=list)]) -> Done:
    return _act(visit, decisions.split, sighting)


@router.post("/sightings/{sighting_id}/move")
def move(visit: Reviewer, sighting_id: int, flank: Text) -> Done:
    done = _act(visit, decisions.move, sighting_id, flank)
    return done | {"location": done["flank"]}


@router.post("/sightings/{sighting_id}/side")
def side(visit: Reviewer, sighting_id: int, side: Text) -> Done:
    return _act(visit, corrections.set_side, sighting_id, side)


@router.post("/sightings/{sighting_id}/triage")
def overrule_sighting(visit: Reviewer, sighting_id: int, verdict: Text) -> Done:
    return _act(visit, corrections.overrule_sighting, sighting_id, verdict)


@router.post("/photos/{photo_id}/triage")
def overrule_photo(visit: Reviewer, photo_id: int, content: Text) -> Done:
    return _act(visit, corrections.overrule_photo, photo_id, content)


@router.post("/photos/{photo_id}/box")
def draw_box(
    visit: Reviewer, photo_id: int, x: Percent, y: Percent, width: Percent, height: Percent
) -> Done:
    box = Box(x / 100, y / 100, width / 100, height / 100)
    return _act(visit, corrections.draw_box, photo_id, box)


@router.post("/individuals/{code}")
def describe(
    visit: Reviewer,
    code: str,
    version: Whole,
    name: Text = "",
    sex: Text = "",
    age_class: Text = "",
    notes: Text = "",
) -> Done:
    fields = {"name": name, "sex": sex, "age_class": age_class, "notes": notes.replace("\r", "")}
    return _act(visit, corrections.describe, code, version=version, **fields)


@router.post("/history/{action_id}/undo")
def undo(visit: Reviewer, action_id: int) -> Done:
    return _act(visit, history.undo, action_id)


@router.get("/history")
def history_page(visit: Reader, before: RowId | None = None) -> Response:
    with visit.workspace.reading() as db:
        found = history.history(db, visit.project_id, before, PAGE + 1)
        ends = [[db.get(Sighting, i) for i in (a.first_id, a.second_id) if i] for a in found]
        rows = list(zip(found, ends, strict=True))[:PAGE]
        return visit.render("history.html", rows=rows, more=len(found) > PAGE)
