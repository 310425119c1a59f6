import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pardus.clustering.adaptive import adaptive_k_medoids
from pardus.clustering.kmedoids import k_medoids, seed_medoids, select_medoids
from pardus.clustering.paper import cluster_paper, silhouette_scores
from pardus.clustering.silhouette import silhouette
from pardus.clustering.similarity import renumber, similarity
from pardus.clustering.ternary import ternary_search
from pardus.clustering.verification import merge_companions, move_outliers, verify
from pardus.errors import PardusError
from pardus.evaluation import LABEL_COLUMNS, measure
from pardus.exchange.matrix import read_matrix
from pardus.exchange.tables import read_table

seeds = st.integers(0, 10_000)
TOY = np.array([0, 0, 0, 1, 1, 2, 2])


def planted(labels, *, noise=1.0, seed=0):
    rng = np.random.default_rng(seed)
    same = np.equal.outer(labels, labels)
    return np.where(same, rng.uniform(70, 100, same.shape), rng.uniform(0, noise, same.shape))


def random_scores(rng, n):
    return rng.lognormal(0, 2, (n, n)) * (rng.random((n, n)) < rng.uniform(0.1, 1))


def transcribed_silhouette(scores, labels):
    """Equations 6, 7 and 9 to 11, as printed."""
    images, epsilon = range(len(labels)), 1e-40
    clusters = {c: [y for y in images if labels[y] == c] for c in set(labels)}

    def mean(x, c):
        return np.mean([scores[x, y] ** 2 for y in clusters[c] if y != x])

    def ranked(x):
        others = sorted(((mean(x, c), c) for c in clusters if c != labels[x]), reverse=True)
        return [*others, (0, None), (0, None)]

    s = {}
    for x in images:
        if len(clusters[labels[x]]) > 1:
            own, nearest = mean(x, labels[x]), ranked(x)[0][0]
            s[x] = (own - nearest) / (max(own, nearest) + epsilon)
    threshold = np.mean(list(s.values())) if s else 1
    for x in set(images) - set(s):
        (first, cluster), (second, _) = ranked(x)[:2]
        margin = (first - second) / (first + epsilon)
        image = max((y for y in images if y != x), key=lambda y: scores[x, y])
        joins = first > 0 and margin >= threshold and labels[image] == cluster
        s[x] = -margin if joins else 0.5
    return [s[x] for x in images], threshold


@pytest.fixture(scope="module")
def snow_leopards(material):
    rows = read_table(material / "data/paper/snow-leopard-labels.csv", LABEL_COLUMNS, required=[])
    scores = read_matrix(material / "data/paper/snow-leopard-scores.csv")
    return scores, renumber(np.array([row["identity"] for row in rows]))


def test_silhouette_of_the_snow_leopards_equals_the_authors(snow_leopards):
    scores, labels = snow_leopards
    result = silhouette(similarity(scores), labels)
    assert result.mean == pytest.approx(0.94612, abs=5e-6)
    assert result.threshold == pytest.approx(0.95217, abs=5e-6)
    assert result.values[np.bincount(labels)[labels] == 1].tolist() == [0.5] * 3


def test_snow_leopards_cluster_as_well_as_published(snow_leopards):
    scores, labels = snow_leopards
    amis = [measure(labels, cluster_paper(scores, seed=seed)).ami for seed in range(5)]
    assert np.median(amis) >= 0.70


@given(seeds, st.integers(2, 25), st.integers(1, 25))
def test_silhouette_agrees_with_the_printed_equations(seed, n, k):
    rng = np.random.default_rng(seed)
    scores, labels = random_scores(rng, n), renumber(rng.integers(k, size=n))
    values, threshold = transcribed_silhouette(scores, labels)
    result = silhouette(similarity(scores), labels)
    assert result.values == pytest.approx(values)
    assert result.threshold == pytest.approx(threshold)


@given(seeds, st.integers(1, 20), st.data())
def test_k_medoids_gives_k_clusters_that_hold_their_medoids(seed, n, data):
    rng, k = np.random.default_rng(seed), data.draw(st.integers(1, n))
    labels, medoids = k_medoids(similarity(random_scores(rng, n)), k, np.ones(n), rng)
    assert labels[medoids].tolist() == list(range(k))


@given(seeds)
def test_medoids_maximise_equation_16(seed):
    scores = np.random.default_rng(seed).lognormal(size=(7, 7))
    np.fill_diagonal(scores, 0)
    np.fill_diagonal(scores, scores.sum(axis=1))
    totals = (scores**2 * np.equal.outer(TOY, TOY)).sum(axis=1)
    expected = [np.where(c == TOY, totals, -1).argmax() for c in range(3)]
    assert select_medoids(similarity(scores), TOY, 3).tolist() == expected


def test_seeds_are_drawn_by_equations_13_and_14():
    scores, weights = np.array([[0, 1, 2], [1, 0, 3], [4, 2, 0.0]]), np.array([1, 2, 3.0])
    rng, prepared, counts = np.random.default_rng(0), similarity(scores), np.zeros((3, 3))
    for _ in range(6000):
        counts[tuple(seed_medoids(prepared, 2, weights, rng))] += 1
    second = weights / np.where(scores > 0, scores, np.inf).T ** 2
    expected = (weights / weights.sum())[:, None] * second / second.sum(axis=1, keepdims=True)
    assert counts / 6000 == pytest.approx(expected, abs=0.02)


def test_adapting_the_weights_finds_better_clusterings(snow_leopards):
    scores = similarity(snow_leopards[0])

    def quality(adapt):
        rngs = map(np.random.default_rng, range(10))
        runs = [adaptive_k_medoids(scores, 50, rng, adapt=adapt) for rng in rngs]
        return np.mean([silhouette(scores, labels).mean for labels in runs])

    assert quality(True) > quality(False)


def test_ternary_search_finds_the_peak_in_few_steps():
    truth, tried = np.arange(200) // 4, []

    def cluster(k):
        tried.append(k)
        labels = np.minimum(truth, k - 1)
        parted = [x for x in np.argsort(np.arange(200) % 4, stable=True) if x % 4][: max(k - 50, 0)]
        labels[parted] = 50 + np.arange(len(parted))
        return labels

    assert ternary_search(similarity(planted(truth, noise=20)), cluster).tolist() == truth.tolist()
    assert len(tried) < 30


def test_verification_merges_a_split_cluster_and_leaves_the_rest():
    scores = similarity(planted([0, 0, 0, 0, 1, 1, 2, 2]))
    merged = merge_companions(scores, np.array([0, 0, 1, 1, 2, 2, 3, 3]))
    assert renumber(merged).tolist() == [0, 0, 0, 0, 1, 1, 2, 2]


def test_verification_parts_images_that_only_chance_joined():
    labels = verify(similarity(planted([*TOY, 3], noise=0)), np.array([0, 0, 0, 0, 0, 1, 1, 1]))
    assert labels.tolist() == [*TOY, 3]


def test_a_misplaced_image_moves_to_its_neighbours():
    moved = move_outliers(similarity(planted(TOY)), np.array([0, 0, 1, 1, 1, 2, 2]))
    assert moved.tolist() == TOY.tolist()


def test_an_outlier_that_two_clusters_claim_is_isolated():
    scores = planted([*TOY, 3])
    scores[7, :5] = 50
    assert move_outliers(similarity(scores), np.array([*TOY, 2])).tolist() == [*TOY, 3]


@pytest.mark.parametrize("algorithm", ["adaptive", "plain", "spectral"])
@pytest.mark.parametrize("k", [None, 3])
def test_every_variant_solves_a_toy(algorithm, k):
    scores = planted(TOY)
    assert cluster_paper(scores, algorithm=algorithm, k=k).tolist() == TOY.tolist()
    assert silhouette_scores(scores, TOY).min() > 0.99


@pytest.mark.parametrize("algorithm", ["adaptive", "spectral"])
@pytest.mark.parametrize("n", [0, 1, 2, 3, 12])
def test_all_different_and_all_same(algorithm, n):
    assert cluster_paper(np.zeros((n, n)), algorithm=algorithm).tolist() == list(range(n))
    assert cluster_paper(planted([0] * n), algorithm=algorithm).tolist() == [0] * n
    assert len(silhouette_scores(np.zeros((n, n)), np.arange(n))) == n


def test_two_animals_with_faint_scores_between_them_stay_two():
    assert cluster_paper(planted([0, 0, 0, 1, 1, 1])).tolist() == [0, 0, 0, 1, 1, 1]


@given(seeds, st.lists(st.integers(0, 5), min_size=2, max_size=12))
def test_images_with_no_score_between_them_are_never_joined(seed, labels):
    found = cluster_paper(planted(labels, noise=0, seed=seed), seed=seed)
    assert measure(labels, found).precision == 1


def test_sparse_equals_dense_whatever_the_unit_and_diagonal():
    scores = random_scores(np.random.default_rng(1), 30)
    before, labels = scores.copy(), cluster_paper(scores, seed=3).tolist()
    assert (scores == before).all()
    np.fill_diagonal(scores, np.inf)
    assert cluster_paper(sparse.csr_array(scores * 2.0**-70), seed=3).tolist() == labels


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        (np.ones((2, 3)), {}, "square"),
        ([[0, -1], [1, 0]], {}, "row 1, column 2"),
        ([[0, 1], [np.nan, 0]], {}, "row 2, column 1"),
        (np.ones((2, 2)), {"k": 3}, "between 1 and"),
    ],
)
def test_bad_input_is_refused(scores, options, message):
    with pytest.raises(PardusError, match=message):
        cluster_paper(scores, **options)
