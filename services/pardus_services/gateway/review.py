"""RPCs for people's decisions and corrections."""

import re
from collections.abc import Callable

from pardus.catalogue.tables import Action, Individual
from pardus.errors import Conflict, PardusError
from pardus.review import corrections, decisions, history, questions
from pardus.review.conflicts import Contradiction
from pardus.review.ledger import Outcome
from pardus.v1 import resources_pb2 as resources
from pardus.v1 import review_pb2 as pb
from pardus.v1.common_pb2 import Content, Side
from pardus.v1.review_pb2_grpc import ReviewServiceServicer
from pardus_services.gateway import messages
from pardus_services.gateway.calls import (
    NUMBER,
    Calls,
    Context,
    bounded,
    find_named,
    find_photo,
    item,
    position,
)
from pardus_services.gateway.results import individuals
from pardus_services.runtime import guard, wire

QUESTIONS, MOST_QUESTIONS = 10, 100
TRAITS = {"display_name": "name", "sex": "sex", "age_class": "age_class", "notes": "notes"}


class ReviewCalls(Calls, ReviewServiceServicer):
    def ListQuestions(
        self, request: pb.ListQuestionsRequest, context: Context
    ) -> pb.ListQuestionsResponse:
        limit = bounded(request.limit, QUESTIONS, MOST_QUESTIONS)
        with self.reading() as (db, project):
            reply = pb.ListQuestionsResponse(total_size=questions.waiting(db, project.id))
            for question in questions.next_questions(db, project.id, limit):
                reply.questions.add(
                    kind=question.kind,
                    first=wire.name(project.id, "sightings", question.first_id),
                    second=wire.name(project.id, "sightings", question.second_id),
                    probability=question.probability,
                    reason=question.reason,
                )
        return reply

    def Decide(self, request: pb.DecideRequest, context: Context) -> pb.Action:
        pair = _sighting(request.first), _sighting(request.second)
        verdict = wire.word(request.Verdict, request.verdict)
        return self._act(context, decisions.answer, *pair, verdict, replace=request.replace)

    def Merge(self, request: pb.MergeRequest, context: Context) -> pb.Action:
        kind = "flanks" if request.first.startswith(f"{request.parent}/flanks/") else "individuals"
        codes = item(request.first, kind), item(request.second, kind)
        return self._act(context, decisions.merge, *codes, replace=request.replace)

    def Split(self, request: pb.SplitRequest, context: Context) -> pb.Action:
        sightings = [_sighting(name) for name in request.sightings]
        return self._act(context, decisions.split, sightings, replace=request.replace)

    def MoveSighting(self, request: pb.MoveSightingRequest, context: Context) -> pb.Action:
        move = _sighting(request.name), item(request.flank, "flanks")
        return self._act(context, decisions.move, *move, replace=request.replace)

    def SetSide(self, request: pb.SetSideRequest, context: Context) -> pb.Action:
        change = _sighting(request.name), wire.word(Side, request.side)
        return self._act(context, corrections.set_side, *change, replace=request.replace)

    def OverrulePhoto(self, request: pb.OverrulePhotoRequest, context: Context) -> pb.Action:
        change = self._photo(request.name), wire.word(Content, request.content)
        return self._act(context, corrections.overrule_photo, *change, replace=request.replace)

    def OverruleSighting(self, request: pb.OverruleSightingRequest, context: Context) -> pb.Action:
        change = _sighting(request.name), wire.word(request.Verdict, request.verdict)
        return self._act(context, corrections.overrule_sighting, *change, replace=request.replace)

    def DrawBox(self, request: pb.DrawBoxRequest, context: Context) -> pb.Action:
        drawn = self._photo(request.name), wire.read_box(request.box)
        return self._act(context, corrections.draw_box, *drawn, replace=request.replace)

    def UpdateIndividual(
        self, request: pb.UpdateIndividualRequest, context: Context
    ) -> resources.Individual:
        new = request.individual
        fields = list(request.update_mask.paths) or [name for name in TRAITS if getattr(new, name)]
        if not set(fields) <= set(TRAITS):
            raise PardusError(f"only these can be changed: {', '.join(TRAITS)}")
        if not re.fullmatch(NUMBER, new.etag):
            raise PardusError("send the `etag` that the individual had when you read it")
        traits = {TRAITS[name]: getattr(new, name) for name in fields}
        code = item(new.name, "individuals")
        self._act(context, corrections.describe, code, version=int(new.etag), **traits)
        with self.reading() as (db, _):
            return individuals(db, [find_named(db, Individual, new.name)])[0]

    def ListActions(
        self, request: pb.ListActionsRequest, context: Context
    ) -> pb.ListActionsResponse:
        size = bounded(request.page_size)
        before = position(request.page_token) if request.page_token else None
        with self.reading() as (db, project):
            rows = history.history(db, project.id, before, size + 1)
        token = str(rows[size - 1].id) if len(rows) > size else ""
        return pb.ListActionsResponse(actions=map(_action, rows[:size]), next_page_token=token)

    def UndoAction(self, request: pb.UndoActionRequest, context: Context) -> pb.Action:
        action_id = int(item(request.name, "actions", NUMBER))
        return self._act(context, history.undo, action_id, replace=request.replace)

    def _photo(self, name: str) -> int:
        with self.reading() as (db, _):
            return find_photo(db, name).id

    def _act(
        self, context: Context, act: Callable[..., Outcome], *what: object, **options: object
    ) -> pb.Action:
        who = guard.current_call.get().token.label
        with self.changing() as project_id:
            try:
                outcome = act(self.workspace, project_id, *what, who=who, **options)
            except Contradiction as error:
                if not error.token:
                    raise
                context.set_trailing_metadata((("pardus-replace", error.token),))
                raise Conflict(f"{error}. To withdraw that, set replace={error.token}") from None
        return _action(outcome.action, wire.name(project_id, "flanks", outcome.flank))


def _sighting(name: str) -> int:
    return int(item(name, "sightings", NUMBER))


def _action(row: Action, flank: str = "") -> pb.Action:
    return pb.Action(
        name=wire.name(row.project_id, "actions", row.id),
        kind=row.kind,
        summary=row.summary,
        who=row.who,
        create_time=messages.timestamp(row.made),
        undone_by=row.undone_by,
        flank=flank,
    )
