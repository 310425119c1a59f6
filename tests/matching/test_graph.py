import csv
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pardus.clustering.graph import LINK, cluster_graph, cluster_scores, heed_sides, membership
from pardus.errors import PardusError
from pardus.evaluation import measure


def cluster(n, links, **options):
    pairs, probabilities = np.array(list(links)), np.array(list(links.values()))
    return cluster_graph(n, pairs, probabilities, **options).tolist()


def clique(nodes, probability=0.99):
    return dict.fromkeys(combinations(nodes, 2), probability)


def together(labels):
    return np.equal.outer(labels, labels)


@st.composite
def graphs(draw):
    rng, n = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.integers(2, 25))
    pairs = np.array(list(combinations(range(n), 2)))
    pairs = pairs[rng.random(len(pairs)) < 3 / n]
    return rng, n, pairs, rng.random(len(pairs))


def test_a_chain_of_good_links_is_one_flank_and_a_doubtful_link_joins_nothing():
    assert cluster(5, {(0, 1): 0.99, (1, 2): 0.95, (3, 4): 0.4}) == [0, 0, 0, 1, 2]


def test_several_doubtful_links_add_up():
    assert cluster(4, clique((0, 1)) | clique((2, 3)) | {(0, 2): 0.4, (1, 3): 0.4}) == [0] * 4


@pytest.mark.parametrize("probability", [0.9, 0.999999])
def test_one_false_match_cannot_chain_two_groups_however_strong(probability):
    links = clique(range(4)) | clique(range(4, 8)) | {(3, 4): probability, (0, 7): 0.25}
    assert cluster(8, links) == [0] * 4 + [1] * 4


def test_a_photo_that_matches_two_groups_joins_only_one():
    links = clique(range(4)) | clique(range(4, 8)) | {(i, 8): 0.995 for i in range(8)}
    labels = cluster(9, links)
    assert len(set(labels[:4])) == len(set(labels[4:8])) == 1
    assert labels[0] != labels[4]


def test_the_frames_of_a_burst_are_one_piece_of_evidence():
    links = clique((0, 1)) | clique((2, 3)) | {(0, 2): 0.4, (1, 3): 0.4}
    assert cluster(4, links, events=np.array([0, 0, 1, 1])) == [0, 0, 1, 1]


@given(graphs())
def test_constraints_hold_whatever_the_scores(graph):
    rng, n, pairs, probabilities = graph
    truth, asked = rng.integers(4, size=n), rng.integers(n, size=(n // 2, 2))
    same = truth[asked[:, 0]] == truth[asked[:, 1]]
    labels = cluster_graph(n, pairs, probabilities, must_link=asked[same], cannot_link=asked[~same])
    assert ((labels[asked[:, 0]] == labels[asked[:, 1]]) == same).all()


@given(graphs())
def test_neither_order_nor_weak_pairs_matter(graph):
    rng, n, pairs, probabilities = graph
    names, kept = rng.permutation(n), rng.permutation(np.flatnonzero(probabilities >= LINK))
    renamed = cluster_graph(n, names[pairs[kept]], probabilities[kept])[names]
    assert (together(renamed) == together(cluster_graph(n, pairs, probabilities))).all()


@given(graphs())
def test_a_component_clusters_alone_as_it_does_in_the_whole(graph):
    _, n, pairs, probabilities = graph
    links = sparse.coo_array((probabilities >= LINK, pairs.T), shape=(n, n)).tocsr()
    links.eliminate_zeros()
    parts = connected_components(links)[1]
    mine = parts == parts[0]
    inside = mine[pairs].all(axis=1)
    alone = cluster_graph(n, pairs[inside], probabilities[inside])
    assert (together(alone[mine]) == together(cluster_graph(n, pairs, probabilities)[mine])).all()


def test_confidence_falls_with_a_rival_group():
    pairs, labels = np.array([(0, 1), (1, 2)]), np.array([0, 0, 1, 2])
    sure, torn, rival, new = membership(4, pairs, np.array([0.99, 0.9]), labels)
    assert new == 1 > sure > torn > 0.5 > rival


@pytest.mark.parametrize("sizes", [[3] * 6, [2] * 10, [10, 10], [12, 5, 3, 1, 1, 1], [4, 4, 4]])
@pytest.mark.parametrize("chance", [0, 1, 5])
@pytest.mark.parametrize("scale", [1e-3, 1e4])
def test_a_bare_matrix_of_blocks_needs_no_threshold(sizes, chance, scale):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        noise = rng.lognormal(0, 0.3, (len(truth),) * 2)
        matrix = scale * noise * np.where(together(truth), 100, chance)
        labels = cluster_scores(matrix)
        assert (together(labels) == together(truth)).all()
        assert (cluster_scores(sparse.csr_array(matrix)) == labels).all()


@pytest.mark.parametrize(
    ("matrix", "labels"),
    [
        (np.zeros((0, 0)), []),
        ([[1]], [0]),
        (np.eye(3), [0, 1, 2]),
        (np.ones((3, 3)), [0, 0, 0]),
        ([[0, 9, 0], [9, 0, 0], [0, 0, 0]], [0, 0, 1]),
        (np.kron(np.eye(2), np.ones((2, 2))) * 0.8 + 0.1, [0, 0, 1, 1]),
    ],
)
def test_degenerate_matrices(matrix, labels):
    assert cluster_scores(matrix).tolist() == labels


@pytest.mark.parametrize("matrix", [np.ones((2, 3)), [[0, np.nan], [1, 0]]])
def test_a_matrix_must_be_square_and_finite(matrix):
    with pytest.raises(PardusError, match="score matrix"):
        cluster_scores(matrix)


def test_the_snow_leopard_matrix(material):
    folder = material / "data" / "paper"
    with (folder / "snow-leopard-labels.csv").open() as file:
        truth = [row["identity"] for row in csv.DictReader(file)]
    scores = np.loadtxt(folder / "snow-leopard-scores.csv", delimiter=",")
    found = measure(truth, cluster_scores(scores))
    assert found.ami >= 0.86
    assert found.misplaced <= 0.02 * found.photos


def test_opposite_sides_weaken_a_pair_and_unknown_sides_do_not():
    pairs, lefts = np.array([(0, 1), (0, 2), (0, 3)]), np.array([0.999, 0.001, 0.5, 0.99])
    opposite, unknown, alike = heed_sides(pairs, np.full(3, 0.95), lefts)
    assert opposite < LINK
    assert unknown == alike == pytest.approx(0.95)
