from itertools import islice

import pytest

from pardus.client import Client, ServerError
from pardus.v1 import common_pb2 as common
from pardus.v1.resources_pb2 import Change
from pardus.v1.review_pb2 import DecideRequest, OverruleSightingRequest
from tests.services.samples import refusal, sample, send

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def reviewed(stack):
    """A reviewer's client, a project with two cats, and their sightings."""
    project = stack.project()
    for coat in (1, 2):
        send(stack.client, project, coat, 2 * coat - 1)
    assert stack.settle(project).flanks == 2
    with Client(stack.server, stack.token(project, "review", "Night shift")) as client:
        yield client, project, *client.sightings(project)


def test_a_merge_leaves_a_redirect_and_an_event_and_can_be_undone(reviewed):
    client, project, one, other = reviewed
    action = client.merge(one.flank, other.flank)
    assert action.who == "Night shift"
    assert client.flank(one.flank).name == client.flank(other.flank).name == action.flank
    assert Change.KIND_MERGE in [change.kind for change in islice(client.changes(project), 3)]
    client.undo(action.name)
    assert [s.flank for s in client.sightings(project)] == [one.flank, other.flank]
    undo, undone, *_ = client.actions(project)
    assert (undo.kind, undone.name, undone.undone_by) == ("undo", action.name, "Night shift")
    assert refusal(client.undo, action.name)[0] == "ABORTED"


def test_a_contradiction_is_refused_until_the_caller_withdraws_the_earlier_word(reviewed):
    client, project, one, other = reviewed
    client.decide(one.name, other.name, DecideRequest.VERDICT_DIFFERENT)
    with pytest.raises(ServerError, match="Night shift") as raised:
        client.move(one.name, other.flank)
    client.move(one.name, other.flank, replace=raised.value.replace)
    assert client.status(project).flanks == 1
    with pytest.raises(ServerError) as raised:
        client.split(one.name)
    client.split(one.name, replace=raised.value.replace)
    assert client.status(project).flanks == 2
    assert not client.questions(project).questions
    assert refusal(client.decide, one.name, other.name, 0)[0] == "INVALID_ARGUMENT"


def test_two_reviewers_cannot_overwrite_each_others_names(reviewed):
    client, _, one, _ = reviewed
    mine, theirs = (client.individual(one.individual) for _ in range(2))
    mine.display_name, theirs.display_name = "=Nick's ear", "Other"
    assert client.update_individual(mine).display_name == "=Nick's ear"
    assert refusal(client.update_individual, theirs)[0] == "ABORTED"


def test_a_drawn_box_goes_through_the_stages_and_can_be_corrected(stack):
    project, client = stack.project(), stack.client
    data, [(_, box, _)] = sample(1, 0)
    name = client.upload(project, "missed.jpg", data, detections=[])
    assert stack.settle(project).flanks == 0
    client.draw_box(name, common.Box(**box._asdict()))
    assert stack.settle(project).flanks == 1
    (sighting,) = client.photo(name).sightings
    client.set_side(sighting, common.SIDE_LEFT)
    assert client.sighting(sighting).side == common.SIDE_LEFT
    client.overrule_sighting(sighting, OverruleSightingRequest.VERDICT_OTHER_SPECIES)
    assert dict(stack.settle(project).photos) == {"other_species": 1}
