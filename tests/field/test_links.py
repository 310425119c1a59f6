from collections import defaultdict
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.links import measure
from pardus.catalogue.names import resolve
from pardus.catalogue.tables import Individual, Project, Sighting
from pardus.pipeline.linking import impossible_travel, relink
from pardus.pipeline.workspace import LOCAL_PROJECT
from pardus.review.corrections import describe
from pardus.survey.links import Seen, find_links
from tests.field.ledger import Ledger, cat


def passes(ledger, day, left="amy left", right="amy right", station="A"):
    ledger.see(f"{station}/east/{day}.jpg", f"{day:02} 20:00:00", left)
    ledger.see(f"{station}/west/{day}.jpg", f"{day:02} 20:00:08", right)
    rows = ledger.finish()
    return rows[f"{station}/east/{day}.jpg"], rows[f"{station}/west/{day}.jpg"]


def test_links_on_the_african_leopard_table_are_many_and_right(material):
    found = measure(material / "data/paper/african-leopard-labels.csv")
    assert found["automatic"] >= 20
    assert found["automatic and right"] >= 0.98 * found["automatic"]
    assert found["automatic and right"] + found["proposed and right"] >= 90


def test_one_meeting_is_proposed_and_a_second_makes_one_animal(ledger):
    left, right = passes(ledger, 2)
    (link,) = ledger.proposed()
    assert link[:2] == (left.sighting_id, right.sighting_id)
    assert ledger.animals() == "1 to 2"
    assert {row.individual_id for row in passes(ledger, 4)} == {left.individual_id}
    assert (ledger.animals(), ledger.proposed()) == ("1", [])
    with ledger.workspace.reading() as db:
        assert (
            resolve(db, Individual, LOCAL_PROJECT, right.individual_id).code == left.individual_id
        )


def test_a_burst_is_one_piece_of_evidence(ledger):
    for n in range(5):
        ledger.see(f"A/east/{n}.jpg", f"02 20:00:0{n}", "amy left")
        ledger.see(f"A/west/{n}.jpg", f"02 20:00:0{n}", "amy right")
    assert [reason[-7:] for *_, reason in ledger.proposed()] == ["1 visit"]


def test_an_animal_followed_as_it_turns_counts_and_two_in_file_do_not(ledger):
    for day in ("02", "04"):
        ledger.see(f"A/{day}a.jpg", f"{day} 20:00:00", "amy left")
        ledger.see(f"A/{day}b.jpg", f"{day} 20:00:02", "amy right")
        ledger.see(f"B/{day}a.jpg", f"{day} 23:00:00", "bea left")
        ledger.see(f"B/{day}b.jpg", f"{day} 23:00:25", "cal right")
    rows = ledger.finish()
    assert rows["A/02a.jpg"].individual_id == rows["A/02b.jpg"].individual_id
    assert rows["B/02a.jpg"].individual_id != rows["B/02b.jpg"].individual_id


def test_companions_are_not_linked(ledger):
    for day in (2, 4):
        ledger.see(f"A/east/{day}b.jpg", f"0{day} 20:00:20", "bea left")
        passes(ledger, day)
    assert (ledger.animals(), len(ledger.proposed())) == ("2 to 3", 2)


@pytest.mark.parametrize("when", ["06 20:00:00", None])
def test_flanks_once_seen_in_one_frame_are_two_animals(ledger, when):
    passes(ledger, 2), passes(ledger, 4)
    ledger.see("B/1.jpg", when, "amy left", cat("amy right", (0.7, 0.6, 0.3, 0.3)))
    assert (ledger.animals(), ledger.proposed()) == ("1 to 2", [])


def test_a_person_can_link_and_unlink_and_the_old_names_return(ledger):
    before = [row.individual_id for row in passes(ledger, 2)]
    left, right = passes(ledger, 4)
    rows = ledger.decide(left, right, "unlinked")
    assert [rows[row.image].individual_id for row in (left, right)] == before
    assert ledger.proposed() == []
    assert len({row.individual_id for row in ledger.decide(left, right, "linked").values()}) == 1


def test_a_linked_animal_has_one_flank_a_side_whatever_the_classifier_said(ledger):
    rows = passes(ledger, 2, "amy left", cat("other left", side_confidence=0.6))
    rows = ledger.decide(*rows, "linked")
    assert [rows[f"A/{camera}/2.jpg"].side for camera in ("east", "west")] == ["left", "right"]
    assert ledger.animals() == "1"


def test_the_named_animal_survives_a_link_and_two_names_are_never_joined(ledger):
    def name(row, text):
        describe(ledger.workspace, LOCAL_PROJECT, row.individual_id, version=0, who="t", name=text)

    _, right = passes(ledger, 2)
    name(right, "Amy")
    assert {(r.individual_id, r.name) for r in passes(ledger, 4)} == {(right.individual_id, "Amy")}
    for row, text in zip(passes(ledger, 6, "b left", "c right"), ("Bea", "Cal"), strict=True):
        name(row, text)
    assert [row.name for row in passes(ledger, 8, "b left", "c right")] == ["Bea", "Cal"]


def test_impossible_travel_is_flagged_and_stops_a_link(ledger):
    passes(ledger, 2), passes(ledger, 4)
    ledger.see("C/1.jpg", "04 20:05:00", "amy right")
    ledger.see("B/1.jpg", "04 23:00:00", "amy right")
    assert ledger.animals() == "1"
    ledger.deploy()
    (journey,) = ledger.ask(impossible_travel)
    assert (round(journey.metres, -2), journey.seconds) == (10_200, 292)
    ledger.see("C/2.jpg", "05 20:00:00", "amy left")
    ledger.see("A/east/9.jpg", "05 20:01:00", "amy right")
    assert ledger.animals() == "1 to 2"
    assert ledger.proposed()[0][2].endswith("too far apart to be one animal")


def test_a_change_reaches_the_flanks_that_were_met_and_no_further(ledger):
    with ledger.writing() as db:
        for n in range(1, 13):  # Each flank meets the next, so all are chained together.
            for camera, flank in enumerate((n, n + 1)):
                side = ("left", "right")[flank % 2]
                ledger.enter(db, f"A/{camera}/{n}.jpg", f"{n:02} 20:00:00", f"{flank} {side}")
    assert len(ledger.proposed()) == 12
    with ledger.writing() as db:
        first = db.get(Sighting, 1)
        flanks, links = relink(db, db.get(Project, LOCAL_PROJECT), [first.flank], [first])
    assert (len(flanks), len(links)) == (2, 2)


@settings(max_examples=4)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=5, max_size=7))
def test_links_made_one_visit_at_a_time_are_those_made_at_once(tmp_path_factory, visits):
    results = []
    for one_at_a_time in (True, False):
        ledger = Ledger(tmp_path_factory.mktemp("links"))
        for day, (left, right) in enumerate(visits, 1):
            ledger.see(f"A/east/{day}.jpg", f"0{day} 20:00:00", f"{left} left")
            ledger.see(f"A/west/{day}.jpg", f"0{day} 20:00:01", f"{right} right")
            if one_at_a_time:
                ledger.finish()
        animals = defaultdict(set)
        for row in ledger.finish().values():
            animals[row.individual_id].add(row.image)
        results.append((sorted(map(sorted, animals.values())), ledger.proposed()))
    assert results[0] == results[1]


def test_a_herd_gives_no_links_and_a_long_stay_gives_one():
    def event(flanks):
        return [
            Seen(n, n % flanks, side, 1, side, datetime(2024, 3, 1) + timedelta(seconds=n // 9))
            for n in range(4000)
            for side in [("left", "right")[n % 2]]
        ]

    assert (find_links(event(2000)), len(find_links(event(2)))) == ([], 1)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 6), st.integers(0, 40)), min_size=8))
def test_no_flank_has_two_automatic_links_and_order_does_not_matter(shots):
    seen = [
        Seen(n, flank, side, day, side, datetime(2024, 3, 1) + timedelta(day, second))
        for n, (flank, day, second) in enumerate(shots)
        for side in [("left", "right")[flank % 2]]
    ]
    partners = defaultdict(list)
    for link in find_links(seen):
        if link.automatic:
            assert link.events > 1
            partners[link.left_flank_id].append(link)
            partners[link.right_flank_id].append(link)
    assert all(len(links) == 1 for links in partners.values())
    assert set(find_links(seen)) == set(find_links(seen[::-1]))
