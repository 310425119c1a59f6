from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pardus.features.describe import UNIT, describe
from pardus.scoring import guided, overlay, pair, warp
from pardus.scoring.index import Index, Segment
from pardus.scoring.lnbnn import paper_scores
from pardus.scoring.pair import compare, matched_places
from pardus.scoring.spots import FLOOR, resemblance
from tests.matching.coats import cutout, described, survey

SAME = np.equal.outer(*[np.arange(9) // 3] * 2)


def index_of(*segments):
    index = Index()
    for segment in segments:
        index.add(Segment.from_bytes(segment.to_bytes()))
    return index


def segment_of(ids):
    return Segment.build(ids, [survey()[i] for i in ids])


def test_a_coat_matches_its_other_views_and_no_other_coat():
    for (i, a), (j, b) in combinations(enumerate(survey()), 2):
        probability = compare(a, b).probability
        assert probability > 0.95 if SAME[i, j] else probability < 0.1


def test_a_pair_stops_at_the_rough_overlay_only_if_the_careful_one_would_agree(monkeypatch):
    refined, refine = [], overlay.refine
    monkeypatch.setattr(overlay, "refine", lambda *args: refined.append(args) or refine(*args))
    assert compare(survey()[0], survey()[0]).probability > 0.999
    assert not refined

    quick = np.array([compare(a, b).probability for a, b in combinations(survey(), 2)])
    monkeypatch.setattr(pair, "PROMISING", np.inf)
    careful = [compare(a, b).probability for a, b in combinations(survey(), 2)]
    assert quick == pytest.approx(careful, abs=2e-3)


def test_the_order_of_a_pair_has_no_effect():
    a, b = survey()[:2]
    assert compare(a, b).score == compare(b, a).score
    assert (matched_places(a, b) == matched_places(b, a)[:, [2, 3, 0, 1]]).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda chip, mask: ((chip * 0.3).astype(np.uint8), mask),
        lambda chip, mask: (np.minimum(chip * 1.7, 255).astype(np.uint8), mask),
        lambda chip, mask: (cv2.cvtColor(chip[..., 0], cv2.COLOR_GRAY2RGB), mask),
        lambda chip, mask: (chip[:, 200:].copy(), mask[:, 200:]),
    ],
    ids=["dark", "bright", "infrared", "half out of frame"],
)
def test_a_match_survives(change):
    assert compare(describe(*change(*cutout(0, 1))), described(0, 0)).probability > 0.9


def test_a_mirrored_coat_is_another_flank():
    mirrored = describe(*(part[:, ::-1].copy() for part in cutout(0, 1)))
    assert compare(mirrored, described(0, 0)).probability < 0.1


def test_matched_places_are_right_and_spread():
    chip, mask = cutout(0, 0)
    points = matched_places(described(0, 0), describe(chip[:, 60:].copy(), mask[:, 60:]))
    width = mask.shape[1]
    assert np.quantile(abs(points[:, 0] * width - 60 - points[:, 2] * (width - 60)), 0.9) < 3
    assert np.ptp(points[:20, 0]) > 0.35


@given(st.integers(0, 10**6), st.integers(16, 200), st.integers(16, 200))
def test_a_warp_recovers_an_affine_map_from_constraints_across_stripes(seed, width, height):
    rng = np.random.default_rng(seed)
    places = rng.uniform(0, (width, height), (300, 2)).astype(np.float32)
    targets = places @ (np.eye(2) + rng.normal(0, 0.2, (2, 2))) + rng.normal(0, 30, 2)
    angles = rng.uniform(0, np.pi, 300)
    x, y = np.cos(angles), np.sin(angles)
    slid = targets + np.column_stack([-y, x]) * rng.normal(0, 20, (300, 1))
    precisions = np.column_stack([x * x, x * y, x * y, y * y]).reshape(-1, 2, 2)
    fitted = warp.fit((width, height), places, slid.astype(np.float32), precisions, 0.1)
    assert abs(warp.carry(fitted, places) - targets).max() < 0.5


@given(st.integers(0, 10**6), st.integers(16, 200), st.integers(16, 200))
def test_plain_weights_fit_the_same_warp_as_round_precisions(seed, width, height):
    rng = np.random.default_rng(seed)
    places, targets = rng.uniform(0, (width, height), (2, 40, 2))
    weights = rng.uniform(-0.3, 1, 40).clip(0)
    apart, together = (
        warp.fit((width, height), places, targets, precisions, 0.1)
        for precisions in (weights, np.multiply.outer(weights, np.eye(2)))
    )
    assert apart == pytest.approx(together, abs=1e-4)


@given(st.integers(0, 8), st.integers(0, 8), st.floats(-30, 30), st.floats(5, 20))
def test_guided_partners_are_the_most_alike_near_the_warp(i, j, shift, gate):
    a, b = survey()[i], survey()[j]
    shifted = np.full((*(side // warp.SPACING + 2 for side in a.size), 2), shift)
    found, weights = guided.partners(a, b, resemblance(a, b), shifted, gate)
    squares = ((a.points[:, None] + shift - b.points) ** 2).sum(axis=2)
    scores = 4 * (resemblance(a, b) / UNIT**2 - FLOOR) * np.maximum(1 - squares / gate**2, 0) ** 2
    assert weights == pytest.approx(scores.max(axis=1).clip(0), abs=1e-3)
    assert (np.hypot(*(a.points + shift - found).T)[weights > 0] < gate).all()


def test_the_index_puts_a_coats_other_views_first():
    index = index_of(segment_of(range(9)))
    for i, features in enumerate(survey()):
        assert {i, *index.shortlist(features, exclude=[i])[:2]} == set(np.flatnonzero(SAME[i]))


def test_a_shortlist_is_the_same_however_the_index_is_cut_up():
    parts = [segment_of(ids) for ids in ([8, 1], [], [0, 1, 2, 3], [7, 6, 5, 4])]
    expected = index_of(segment_of(range(9))).shortlist(survey()[4])
    for segments in (parts, parts[::-1], [Segment.merge(parts)], [*parts, Segment.merge(parts)]):
        assert index_of(*segments).shortlist(survey()[4]) == expected


def test_a_long_burst_does_not_hide_another_visit():
    index = index_of(Segment.build(range(80), [survey()[0]] * 50 + [survey()[1]] * 30))
    assert max(index.shortlist(survey()[0])) >= 50


def test_a_query_that_must_skip_most_words_still_finds_its_coat(monkeypatch):
    monkeypatch.setattr("pardus.scoring.index.BUDGET", 10_000)
    assert set(index_of(segment_of(range(9))).shortlist(survey()[4])[:3]) == {3, 4, 5}


def test_dropped_and_removed_sightings_never_return():
    index = index_of(Segment.merge([segment_of(range(3))], drop=[1]))
    assert index.shortlist(survey()[0]) == [0, 2]
    index.remove([0, 2])
    index.add(segment_of([0, 2]))
    assert index.shortlist(survey()[0]) == []


def test_the_papers_scores_favour_a_coats_own_views():
    scores = paper_scores(survey()).toarray()
    assert not scores.diagonal().any()
    assert scores[SAME & ~np.eye(9, dtype=bool)].min() > 10 * scores[~SAME].max()


def test_the_papers_scores_take_blank_and_lone_sightings():
    blank = describe(np.zeros((16, 16, 3), np.uint8), np.ones((16, 16), bool))
    first = survey()[0]
    few = replace(
        first, points=first.points[:1], levels=first.levels[:1], descriptors=first.descriptors[:1]
    )
    assert paper_scores([]).shape == (0, 0)
    assert paper_scores([blank, first]).nnz == paper_scores([few, few]).nnz == 0
    assert paper_scores([blank, *survey()[:2]]).nonzero()[0].tolist() == [1, 2]
