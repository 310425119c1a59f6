import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from pardus.catalogue.tables import Decision, Question, Sighting
from pardus.errors import Conflict, NotFound, PardusError
from pardus.geometry import Box
from pardus.pipeline import upkeep
from pardus.pipeline.workspace import LOCAL_PROJECT
from pardus.review.conflicts import Contradiction
from pardus.review.corrections import (
    describe,
    draw_box,
    overrule_photo,
    overrule_sighting,
    set_side,
)
from pardus.review.decisions import answer, merge, move, split
from pardus.review.history import history, undo
from tests.review.surveys import Survey
from tests.studio import Studio, partition

THREE = [[1, 2], [3, 4, 5], [6]]


@pytest.fixture
def survey(tmp_path):
    return partial(Survey, tmp_path)


def refusal(s, *arguments, **options):
    before = s.flanks
    with pytest.raises(Contradiction) as caught:
        s.do(*arguments, **options)
    assert s.flanks == before
    return caught.value


def test_answers_outrank_scores_and_survive_a_restart(survey):
    s = survey(THREE)
    s.do(answer, 1, 6, "same")
    s.do(answer, 3, 4, "different", who="second")
    s.start_afresh()
    assert s.flanks[1] == s.flanks[2] == s.flanks[6]
    assert s.flanks[3] != s.flanks[4]
    with s.workspace.reading() as db:
        assert [action.who for action in history(db, "local")] == ["second", "first"]


def test_a_repeated_answer_is_recorded_once(survey):
    s = survey(THREE)
    assert s.do(answer, 1, 6, "same").action.id == s.do(answer, 6, 1, "same").action.id
    with s.workspace.reading() as db:
        assert len(history(db, "local")) == 1


def test_a_contradiction_through_other_decisions_names_them_and_can_replace_them(survey):
    s = survey([[1], [2], [3], [4]])
    made = [s.do(answer, a, b, "same").action.id for a, b in [(1, 2), (2, 3), (3, 4)]]
    error = refusal(s, answer, 1, 3, "different", who="second")
    assert [(e.action_id, e.who) for e in error.earlier] == [(made[0], "first"), (made[1], "first")]
    replaced = s.do(answer, 1, 3, "different", who="second", replace=error.token)
    assert s.groups == [[1], [2], [3, 4]]
    s.do(undo, replaced.action.id)
    assert s.groups == [[1, 2, 3, 4]]


def test_consent_to_replace_one_decision_does_not_cover_a_later_one(survey):
    s = survey(THREE)
    s.do(answer, 1, 6, "different")
    token = refusal(s, answer, 1, 6, "same", who="second").token
    s.do(answer, 1, 6, "different", who="third")
    assert len(refusal(s, answer, 1, 6, "same", who="second", replace=token).earlier) == 2


def test_of_two_reviewers_who_disagree_at_once_one_is_told(survey):
    s = survey(THREE)

    def say(verdict):
        with suppress(Contradiction):
            return s.do(answer, 1, 6, verdict, who=verdict)

    with ThreadPoolExecutor(2) as pool:
        assert sum(bool(outcome) for outcome in pool.map(say, ["same", "different"])) == 1


def test_two_animals_in_one_frame_never_share_a_name(survey):
    s = survey([[1], [2], [3]], {(2, 3): 0.4}, frames=[(1, 2)])
    assert refusal(s, answer, 1, 2, "same").token == ""
    s.do(answer, 1, 3, "same")
    assert s.groups == [[1, 3], [2]]
    assert refusal(s, answer, 2, 3, "same").token
    assert "one photo" in str(refusal(s, merge, s.flanks[1], s.flanks[2]))
    assert "one photo" in str(refusal(s, answer, 2, 3, "linked"))
    assert "one photo" in str(refusal(s, move, 2, s.flanks[3]))


@pytest.mark.parametrize("named", [(), ("A0001",), ("A0002",), ("A0001", "A0002", "A0003")])
def test_undoing_merges_brings_the_old_names_back(survey, named):
    s = survey(THREE)
    for code in named:
        s.do(describe, code, version=0, name=f"name of {code}")
    states = [(s.flanks, s.animals)]
    first = s.do(merge, "F0001", "F0002")
    states.append((s.flanks, s.animals))
    second = s.do(merge, "A0003", "A0001")
    assert s.groups == [[1, 2, 3, 4, 5, 6]]
    assert second.flank == s.flanks[1]
    for outcome in (second, first):
        s.do(undo, outcome.action.id)
        assert (s.flanks, s.animals) == states.pop()
    with pytest.raises(Conflict, match="first has undone this already"):
        s.do(undo, first.action.id)


def test_an_earlier_merge_can_be_undone_under_a_later_one(survey):
    s = survey(THREE)
    first = s.do(merge, "F0001", "F0002")
    s.do(merge, "F0001", "F0003")
    s.do(undo, first.action.id)
    assert s.groups == [[1, 2, 6], [3, 4, 5]]


def test_a_merge_that_cannot_happen_yet_says_so(survey):
    s = survey(THREE)
    with s.workspace.writing("local") as db:
        db.get(Sighting, 2).scored_with = None
    with pytest.raises(Conflict, match="nothing was changed"):
        s.do(merge, "F0001", "F0002")
    assert s.groups == THREE


def test_split_and_move_hold_against_strong_scores_and_are_undone_whole(survey):
    s = survey([[1, 2, 3, 4, 5], [6, 7]])
    before = s.flanks
    parted = s.do(split, [4, 5])
    moved = s.do(move, 3, "F0002")
    s.start_afresh()
    assert s.groups == [[1, 2], [3, 6, 7], [4, 5]]
    assert (parted.flank, moved.flank) == ("F0003", "F0002")
    s.do(undo, moved.action.id)
    s.do(undo, parted.action.id)
    assert s.flanks == before


def test_taking_one_sighting_out_of_a_merge_leaves_the_rest_merged(survey):
    s = survey(THREE)
    s.do(merge, "F0001", "F0002")
    s.do(split, [1], replace=refusal(s, split, [1]).token)
    assert s.groups == [[1], [2, 3, 4, 5], [6]]


def test_taking_out_the_only_bridge_says_that_the_rest_has_parted(survey):
    s = survey([[1, 2], [3]], {(2, 3): 0.999})
    assert "the rest fell into 2 groups" in s.do(split, [2]).action.summary
    assert s.groups == [[1], [2], [3]]


def test_a_poor_sighting_can_be_moved_in_or_counted(survey):
    s = survey([[1], [2], [3]], poor=[2, 3])
    s.do(move, 2, "F0001")
    counted = s.do(overrule_sighting, 3, "usable")
    assert s.groups == [[1, 2], [3]]
    s.do(undo, counted.action.id)
    assert s.groups == [[1, 2]]


def test_a_corrected_side_is_kept_and_not_silently_overwritten(survey):
    s = survey(THREE)
    first = s.do(set_side, 3, "left")
    s.start_afresh()
    assert [i for i, side in s.each(lambda x: x.side).items() if side == "left"] == [3, 4, 5]
    error = refusal(s, set_side, 4, "right", who="second")
    s.do(set_side, 4, "right", who="second", replace=error.token)
    assert set(s.each(lambda x: x.side).values()) == {"right"}
    assert "undo the later change first" in str(refusal(s, undo, first.action.id))
    s.do(set_side, 1, "left")
    assert "left side" in str(refusal(s, merge, "F0001", "F0002"))


def test_an_edit_from_a_stale_page_is_refused(survey):
    s = survey(THREE)
    renamed = s.do(describe, "A0001", version=0, name=" Night\tWalker ", sex="female")
    with pytest.raises(Conflict, match="since you read it"):
        s.do(describe, "A0001", version=0, notes="limps", who="second")
    assert s.animals[1] == ("A0001", "Night Walker")
    s.do(undo, renamed.action.id)
    assert s.animals[1] == ("A0001", "")


@pytest.mark.parametrize(
    ("call", "options", "error"),
    [
        ((answer, 1, 1, "same"), {}, PardusError),
        ((answer, 1, 2, "maybe"), {}, PardusError),
        ((answer, 1, 2**70, "same"), {}, NotFound),
        ((answer, 1, 2, "same"), {"who": " "}, PardusError),
        ((answer, 1, 2, "linked"), {}, Conflict),
        ((merge, "F0001", "F1"), {}, Conflict),
        ((merge, "F0001", "A0002"), {}, PardusError),
        ((merge, "", "F0099"), {}, NotFound),
        ((split, []), {}, PardusError),
        ((split, [1, 2]), {}, PardusError),
        ((split, [1, 3]), {}, Conflict),
        ((move, 1, "F0001"), {}, Conflict),
        ((draw_box, 1, Box(0.5, 0.5, 0.6, 0.1)), {}, PardusError),
        ((draw_box, 1, Box(0.5, float("nan"), 0.2, 0.2)), {}, PardusError),
        ((draw_box, 1, Box(0.5, 0.5, 0, 0.2)), {}, PardusError),
        ((draw_box, 1, Box(0, 0, 0.4, 0.4)), {}, Conflict),
        ((describe, "A0001"), {"version": 0, "name": "a\0"}, PardusError),
        ((describe, "A0001"), {"version": 0, "sex": "yes"}, PardusError),
    ],
)
def test_bad_requests_change_nothing(survey, call, options, error):
    s = survey(THREE)
    with pytest.raises(error):
        s.do(*call, **options)
    with s.workspace.reading() as db:
        assert (s.groups, history(db, "local")) == (THREE, [])


def test_the_queue_puts_first_what_could_change_most(survey):
    groups = [[1, 2, 3], [4, 5, 6], [7], [8], [9, 10], [11], [12]]
    s = survey(groups, {(3, 4): 0.6, (2, 5): 0.1, (7, 8): 0.3, (9, 10): 0.97, (11, 12): 0.001})
    assert s.questions() == [("merge", 3, 4), ("merge", 7, 8), ("split", 9, 10)]
    assert s.questions(besides=[1, 9]) == [("merge", 7, 8)]


def test_the_queue_skips_what_is_settled_and_asks_again_after_an_undo(survey):
    s = survey([[1, 2], [3], [4]], {(1, 3): 0.3, (2, 3): 0.2, (2, 4): 0.15, (3, 4): 0.1})
    unsure = s.do(answer, 1, 3, "unsure")
    assert s.questions(besides=[4]) == [("merge", 2, 3)]
    s.do(undo, unsure.action.id)
    assert s.questions() == [("merge", 1, 3)]
    s.do(answer, 1, 3, "different")
    s.do(answer, 2, 4, "same")
    assert s.questions() == []


def test_when_an_answer_may_have_put_out_the_wrong_sighting_the_other_is_asked_about(survey):
    s = survey([[1, 2, 3]], {(1, 2): 0.99995, (1, 3): 0.99998, (2, 3): 0.6})
    assert s.questions() == []
    s.do(answer, 2, 3, "different")
    assert (s.groups, s.questions()) == ([[1, 3], [2]], [("split", 1, 3)])
    s.do(answer, 1, 3, "different")
    assert (s.groups, s.questions()) == ([[1, 2], [3]], [])


def test_opposite_sides_and_frame_mates_are_not_offered(survey):
    s = survey([[1], [2], [3, 4], [5]], {(1, 2): 0.4, (4, 5): 0.4}, left=[1], frames=[(3, 5)])
    assert s.questions() == []
    s.do(set_side, 1, "right")
    assert s.questions() == [("merge", 1, 2)]


def test_a_lone_sighting_of_doubtful_side_is_offered_to_either_side(survey):
    s = survey([[1], [2, 3]], {(1, 2): 0.1}, left=[1])
    assert s.questions() == []
    with s.workspace.writing(LOCAL_PROJECT) as db:
        db.get(Sighting, 1).side_confidence = 0.7
    s.start_afresh()
    assert s.questions() == [("merge", 1, 2)]


def test_a_poor_sighting_gets_one_question_however_unlikely(survey):
    s = survey([[1, 2], [3], [4], [5]], {(2, 3): 1e-4, (3, 4): 1e-5, (4, 5): 1e-4}, poor=[3])
    assert s.questions() == [("merge", 2, 3)]
    s.do(set_side, 1, "right")  # The other end's flank is worked out again.
    assert s.questions() == [("merge", 2, 3)]
    s.do(answer, 2, 3, "unsure")
    assert s.questions() == []


def test_a_proposed_link_is_asked_and_its_undoing_restores_both_animals(survey):
    s = survey(THREE, left=[1, 2], met=[(1, 3)])
    s.do(describe, "A0001", version=0, sex="male")
    s.do(describe, "A0002", version=0, name="Asha")
    before = s.animals
    assert s.questions() == [("link", 1, 3)]
    linked = s.do(answer, 1, 3, "linked")
    assert (s.questions(), s.groups) == ([], THREE)
    assert s.animals[2] == s.animals[4] == ("A0001", "Asha")
    refusal(s, answer, 2, 4, "unlinked")
    refusal(s, answer, 2, 6, "linked")
    refusal(s, answer, 1, 3, "same")
    s.do(undo, linked.action.id)
    assert (s.animals, s.questions()) == (before, [("link", 1, 3)])
    s.do(answer, 1, 3, "unsure")
    assert s.questions() == []


def test_merging_individuals_joins_like_sides_and_links_opposite_ones(survey):
    s = survey(THREE, left=[1, 2])
    s.do(merge, "A0001", "A0002")
    assert s.groups == THREE
    s.do(merge, "A0003", "A0002")
    assert s.groups == [[1, 2], [3, 4, 5, 6]]
    assert len(set(s.animals.values())) == 1


IDS = st.integers(1, 7)
STEPS = st.one_of(
    st.tuples(
        st.just(answer), IDS, IDS, st.sampled_from(["same", "different", "linked", "unsure"])
    ),
    st.tuples(st.just(merge), IDS.map("F{}".format), IDS.map("F{}".format)),
    st.tuples(st.just(split), st.lists(IDS, min_size=1, max_size=2)),
    st.tuples(st.just(move), IDS, IDS.map("F{}".format)),
    st.tuples(st.just(undo), IDS),
)


@settings(max_examples=25)
@given(steps=st.lists(STEPS, min_size=5, max_size=14))
def test_whatever_people_do_the_flanks_obey_and_the_queue_is_current(tmp_path_factory, steps):
    pairs = {(2, 3): 0.3, (5, 6): 0.1, (3, 4): 0.8, (1, 7): 0.4}
    s = Survey(tmp_path_factory.mktemp("s"), [*THREE, [7]], pairs, frames=[(6, 7)])
    for step in steps:
        with suppress(PardusError):
            try:
                s.do(*step)
            except Contradiction as error:
                s.do(*step, replace=error.token)

    def state():
        with s.workspace.reading() as db:
            asked = db.execute(select(Question.first_id, Question.second_id, Question.value))
            return s.flanks, sorted(map(tuple, asked))

    flanks, _ = before = state()
    assert flanks[6] != flanks[7]
    with s.workspace.reading() as db:
        for d in db.scalars(
            select(Decision).where(Decision.standing, Decision.verdict != "unsure")
        ):
            assert (flanks[d.first_id] == flanks[d.second_id]) == (d.verdict == "same")
    s.start_afresh()
    assert state() == before


def test_corrections_survive_reprocessing_with_another_model(tmp_path):
    studio = Studio(tmp_path)
    studio.add("a.jpg", 1)
    studio.add("b.jpg", 2, seed=5)
    empty = studio.add("c.jpg")
    rows = studio.finish()
    do = lambda f, *args: f(studio.workspace, "local", *args, who="first")  # noqa: E731
    do(answer, rows["a.jpg"].sighting_id, rows["b.jpg"].sighting_id, "same")
    do(set_side, rows["a.jpg"].sighting_id, "left")
    boxed = do(draw_box, empty, Box(0.1, 0.1, 0.5, 0.5))
    assert [photo.id for photo in boxed.owed] == [empty]
    studio.finish()
    studio.screen.margin, studio.screen.fingerprint = 3, "another"
    with studio.writing() as db:
        upkeep.reprocess(db, "local")
    rows = studio.finish()
    assert ["a.jpg", "b.jpg"] in partition(rows.values())
    assert (rows["b.jpg"].side, rows["c.jpg"].width) == ("left", 360)

    do(undo, boxed.action.id)
    hidden = do(overrule_photo, 1, "person")
    assert [row.status for row in studio.finish().values()] == ["empty", "identified", "person"]
    do(undo, hidden.action.id)
    assert studio.finish()["a.jpg"].flank_id == rows["a.jpg"].flank_id


@pytest.mark.parametrize("seed", range(3))
def test_regrouping_near_an_answer_gives_what_regrouping_everything_would(survey, seed):
    rng = random.Random(seed)
    near = [(a, b) for a in range(1, 61) for b in range(a + 1, min(a + 5, 61))]
    pairs = {pair: rng.choice([0.25, 0.4, 0.6, 0.9]) for pair in rng.sample(near, 90)}
    pairs = {pair: chance + rng.random() / 20 for pair, chance in pairs.items()}
    s = survey([[i] for i in range(1, 61)], pairs, poor=range(1, 61, 3))
    for first, second in rng.sample(sorted(pairs), 12):
        with suppress(Contradiction):
            s.do(answer, first, second, rng.choice(["same", "different", "different"]))
    before = s.groups, s.each(lambda sighting: sighting.confidence)
    s.start_afresh()
    assert (s.groups, s.each(lambda sighting: sighting.confidence)) == before
