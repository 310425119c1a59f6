"""Decisions and corrections. Things are given by their resource names."""

from collections.abc import Iterator
from functools import cached_property

from google.protobuf.field_mask_pb2 import FieldMask

from pardus.client.connection import Connection
from pardus.v1 import review_pb2 as pb
from pardus.v1.common_pb2 import Box, Content, Side
from pardus.v1.resources_pb2 import Individual
from pardus.v1.review_pb2_grpc import ReviewServiceStub


class Reviewing(Connection):
    """A change is never repeated by itself, since the first may have been recorded.

    One that contradicts earlier decisions raises a ServerError. Pass that error's `replace` to
    the same call to withdraw them.
    """

    @cached_property
    def review(self) -> ReviewServiceStub:
        return ReviewServiceStub(self.channel)

    def questions(self, project: str, limit: int = 10) -> pb.ListQuestionsResponse:
        request = pb.ListQuestionsRequest(parent=f"projects/{project}", limit=limit)
        return self.call(self.review.ListQuestions, request)

    def decide(
        self, first: str, second: str, verdict: pb.DecideRequest.Verdict, *, replace: str = ""
    ) -> pb.Action:
        request = pb.DecideRequest(
            parent=_project(first), first=first, second=second, verdict=verdict, replace=replace
        )
        return self.once(self.review.Decide, request)

    def merge(self, first: str, second: str, *, replace: str = "") -> pb.Action:
        request = pb.MergeRequest(
            parent=_project(first), first=first, second=second, replace=replace
        )
        return self.once(self.review.Merge, request)

    def split(self, sighting: str, *others: str, replace: str = "") -> pb.Action:
        names = sighting, *others
        request = pb.SplitRequest(parent=_project(sighting), sightings=names, replace=replace)
        return self.once(self.review.Split, request)

    def move(self, sighting: str, flank: str, *, replace: str = "") -> pb.Action:
        request = pb.MoveSightingRequest(name=sighting, flank=flank, replace=replace)
        return self.once(self.review.MoveSighting, request)

    def set_side(self, sighting: str, side: Side, *, replace: str = "") -> pb.Action:
        request = pb.SetSideRequest(name=sighting, side=side, replace=replace)
        return self.once(self.review.SetSide, request)

    def overrule_photo(self, photo: str, content: Content, *, replace: str = "") -> pb.Action:
        request = pb.OverrulePhotoRequest(name=photo, content=content, replace=replace)
        return self.once(self.review.OverrulePhoto, request)

    def overrule_sighting(
        self, sighting: str, verdict: pb.OverruleSightingRequest.Verdict, *, replace: str = ""
    ) -> pb.Action:
        request = pb.OverruleSightingRequest(name=sighting, verdict=verdict, replace=replace)
        return self.once(self.review.OverruleSighting, request)

    def draw_box(self, photo: str, box: Box, *, replace: str = "") -> pb.Action:
        return self.once(
            self.review.DrawBox, pb.DrawBoxRequest(name=photo, box=box, replace=replace)
        )

    def update_individual(self, individual: Individual) -> Individual:
        """Save an individual that was read and then edited, unless someone else has since."""
        mask = FieldMask(paths=["display_name", "sex", "age_class", "notes"])
        request = pb.UpdateIndividualRequest(individual=individual, update_mask=mask)
        return self.once(self.review.UpdateIndividual, request)

    def actions(self, project: str) -> Iterator[pb.Action]:
        request = pb.ListActionsRequest(parent=f"projects/{project}")
        for page in self.pages(self.review.ListActions, request):
            yield from page.actions

    def undo(self, action: str, *, replace: str = "") -> pb.Action:
        return self.once(self.review.UndoAction, pb.UndoActionRequest(name=action, replace=replace))


def _project(name: str) -> str:
    return "/".join(name.split("/")[:2])
