from graphlib import TopologicalSorter
from itertools import combinations, permutations
from math import prod

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import gammaln
from scipy.stats import entropy

from recommender.engine.networks.chordal_search import MAX_CLIQUE
from recommender.engine.networks.fitting import fit
from recommender.engine.networks.graphs import Hypergraph, moralise
from recommender.engine.networks.hill_climbing import MAX_PARENTS
from recommender.engine.networks.inference import JunctionTree
from recommender.engine.networks.learning import Learner, Samples, Score, learn, naive_bayes
from recommender.engine.networks.samples import MAX_CELLS, Columns
from recommender.engine.networks.scores import Scorer, gain
from tests.engine.networks.specimens import bic, draw, random_network, read_bif

every_learner = pytest.mark.parametrize("learner", Learner)
RELEVANCE, TAG, CONTEXT = 0, 4, 9


def random_samples(seed, rows, cardinalities=(2, 3, 2, 4, 2, 3, 2, 2), max_parents=3):
    rng = np.random.default_rng(seed)
    return draw(rng, random_network(rng, cardinalities, max_parents), rows)


def table(samples, variables):
    counts = np.zeros([samples.cardinalities[variable] for variable in variables])
    np.add.at(counts, tuple(samples.values[:, variables].T), samples.weights)
    return counts


def edges(parents):
    return {frozenset((parent, child)) for child, own in enumerate(parents) for parent in own}


def is_acyclic(parents):
    try:
        TopologicalSorter(dict(enumerate(parents))).prepare()
    except ValueError:
        return False
    return True


def toggled(parents, parent, child):
    return tuple(tuple(set(own) ^ {parent}) if v == child else own for v, own in enumerate(parents))


def largest_clique(network):
    cliques = Hypergraph.of(network.parents, network.cardinalities).cliques
    return max(prod(network.cardinalities[variable] for variable in clique) for clique in cliques)


def test_tables_are_weighted_counts_plus_the_prior():
    samples = Samples(np.array([[0, 1], [2, 1], [2, 0]], np.int8), (3, 2), np.array([2, 0.5, 1]))
    network = naive_bayes(samples, 1, prior=6)
    assert network.parents == ((1,), ())
    np.testing.assert_allclose(network.tables[0], [np.array([1, 1, 2]) / 4, np.array([3, 1, 1.5]) / 5.5])
    np.testing.assert_allclose(network.tables[1], np.array([4, 5.5]) / 9.5)


def test_backoff_leans_a_thin_row_on_what_the_target_alone_says():
    samples = Samples(np.array([[1, 0, 1], [0, 1, 0]], np.int8), (2, 2, 2), np.array([8.0, 8.0]))
    tables = fit(Columns.of(samples), ((), (0,), (0, 1)), prior=8, target=0, backoff=6).tables
    naive = np.array([2, 10]) / 12
    np.testing.assert_allclose(tables[2][1, 1], (1 + 6 * naive) / 8)  # a row with no data
    np.testing.assert_allclose(tables[1][1], np.array([10, 2]) / 12)  # the target is its only parent


def test_gains_follow_the_definitions_of_bic_and_bdeu():
    samples = random_samples(0, 500)._replace(weights=np.random.default_rng(0).random(500))
    columns, without = Columns.of(samples), ((), (2, 5), *[()] * 6)

    def bdeu(*family):
        counts = table(samples, family)
        cell, row = 3 / counts.size, 3 / counts[..., 0].size
        by_row = gammaln(row) - gammaln(row + counts.sum(axis=-1))
        return by_row.sum() + (gammaln(cell + counts) - gammaln(cell)).sum()

    given, penalty = 1 << 2 | 1 << 5, np.log(samples.weights.sum()) / 2
    by_bic = bic(samples, toggled(without, 3, 1)) - bic(samples, without)
    assert gain(Scorer.of(columns, penalty=penalty), 3, 1, given) == pytest.approx(by_bic)
    assert gain(Scorer.of(columns, prior=3), 3, 1, given) == pytest.approx(bdeu(2, 3, 5, 1) - bdeu(2, 5, 1))


@pytest.mark.parametrize("seed", range(5))
def test_chow_liu_finds_the_tree_of_greatest_mutual_information(seed):
    samples = random_samples(seed, 300)
    information = np.zeros((8, 8))
    for pair in combinations(range(8), 2):
        counts = table(samples, pair)
        information[pair] = entropy(counts.sum(0)) + entropy(counts.sum(1)) - entropy(counts.ravel())
    best = set(map(frozenset, zip(*minimum_spanning_tree(-information).nonzero(), strict=True)))
    assert edges(learn(samples, Learner.CHOW_LIU).parents) == best


@pytest.mark.parametrize("seed", range(5))
def test_hill_climbing_stops_where_no_move_raises_bic(seed):
    samples = random_samples(seed, 1000)
    parents = learn(samples, Learner.HILL_CLIMBING).parents
    moves = [toggled(parents, *pair) for pair in permutations(range(8), 2)]
    moves += [toggled(toggled(parents, p, c), c, p) for c, own in enumerate(parents) for p in own]
    assert is_acyclic(parents)
    assert max(bic(samples, move) for move in moves if is_acyclic(move)) < bic(samples, parents) + 1e-5


@pytest.mark.parametrize("score", Score)
def test_hill_climbing_comes_close_to_the_true_alarm(score, public_data):
    alarm = read_bif(public_data / "networks" / "alarm.bif")
    samples = draw(np.random.default_rng(0), alarm, 5000)
    parents = learn(samples, Learner.HILL_CLIMBING, score=score).parents
    assert len(edges(parents) & edges(alarm.parents)) >= 40  # of 46
    assert bic(samples, parents) > 1.02 * bic(samples, alarm.parents)


@pytest.mark.parametrize("target", [None, 0])
@pytest.mark.parametrize("seed", range(10))
def test_the_markov_learner_gives_a_chordal_graph_with_small_cliques(seed, target):
    samples = random_samples(seed, 3000, (2, 3) * 7, max_parents=5)
    parents = learn(samples, Learner.MARKOV, target=target).parents
    assert edges(moralise(parents)) == edges(parents)
    assert is_acyclic(parents)
    assert max(map(len, parents)) < MAX_CLIQUE


@every_learner
def test_a_dense_truth_still_gives_a_small_junction_tree(learner):
    rng = np.random.default_rng(0)
    truth = random_network(rng, (4,) * 40, max_parents=4)
    samples = draw(rng, truth, 2000)
    network = learn(samples._replace(weights=samples.weights * 50), learner, target=0)
    assert largest_clique(network) <= MAX_CELLS < largest_clique(truth)
    assert max(map(len, network.parents)) <= MAX_PARENTS
    assert len(edges(network.parents)) >= 20


@every_learner
@pytest.mark.parametrize("contexts", [2, 4, 8])
def test_an_interaction_without_marginal_dependence_is_kept_from_40_rows(learner, contexts):
    cardinalities = (2, 2, 2, 2, 2, 2, 2, 2, 3, contexts, 4, 4, 5, 7, 8, 8)
    for seed in range(20):
        samples = random_samples(seed, 240, cardinalities, max_parents=2)
        values, rows = samples.values, np.arange(240)
        values[:, TAG], values[:, CONTEXT] = rows % 2, rows // 2 % contexts
        values[:, RELEVANCE] = (values[:, TAG] + values[:, CONTEXT]) % 2
        network = learn(Samples(values[:40], cardinalities, np.ones(40)), learner, target=RELEVANCE)

        tree, unseen = JunctionTree(network), values[40:].copy()
        assert tree.posterior(RELEVANCE, {TAG: 1, CONTEXT: 0})[1] > 0.8
        assert tree.posterior(RELEVANCE, {TAG: 1, CONTEXT: 1})[1] < 0.2
        unseen[:, RELEVANCE] = -1
        chances = tree.posteriors(RELEVANCE, unseen)[:, 1]
        assert values[40:, RELEVANCE][np.argsort(-chances)[:20]].mean() >= 0.9


@every_learner
def test_a_target_that_depends_on_nothing_still_ranks(learner):
    samples = random_samples(0, 2000, (2, 8, 8, 8, 2), max_parents=0)
    samples.values[:, 4] = 0  # an edge to this would cost nothing, and say nothing
    network = learn(samples, learner, target=0)
    assert edges(network.parents) & {frozenset((0, other)) for other in (1, 2, 3)}
    assert not any(4 in edge for edge in edges(network.parents))


@pytest.mark.parametrize("learner", [Learner.MARKOV, Learner.HILL_CLIMBING])
def test_the_searches_drop_the_edges_that_data_refute(learner):
    samples = Samples(
        np.random.default_rng(0).integers(6, size=(2000, 5), dtype=np.int8), (2, 6, 6, 6, 6), np.ones(2000)
    )
    samples.values[:, 0] = samples.values[:, 2] % 2
    assert edges(learn(samples, learner, target=0).parents) == {frozenset((0, 2))}


@every_learner
def test_a_weight_counts_as_that_many_rows_in_any_order(learner):
    rng, samples = np.random.default_rng(0), random_samples(0, 200)
    repeats = rng.integers(4, size=200)
    rows = rng.permutation(np.repeat(samples.values, repeats, axis=0))
    weighted = learn(samples._replace(weights=repeats.astype(float)), learner, target=0)
    repeated = learn(Samples(rows, samples.cardinalities, np.ones(len(rows))), learner, target=0)
    assert weighted.parents == repeated.parents
    for ours, theirs in zip(weighted.tables, repeated.tables, strict=True):
        np.testing.assert_allclose(ours, theirs)


@every_learner
def test_rounding_does_not_break_ties(learner):
    rng, samples = np.random.default_rng(0), random_samples(0, 200, (2,) * 8)
    samples.values[:, 4:] = 1 - samples.values[:, :4]
    weights, orders = rng.random(200), [rng.permutation(200) for _ in range(5)]
    shuffles = [Samples(samples.values[order], samples.cardinalities, weights[order]) for order in orders]
    assert len({learn(shuffle, learner, target=0).parents for shuffle in shuffles}) == 1


@every_learner
@pytest.mark.parametrize("score", Score)
@pytest.mark.parametrize("rows", [0, 1, 30])
def test_degenerate_samples_give_a_usable_network(learner, score, rows):
    for cardinalities in [(1,), (2,), (1, 1), (2, 1, 3), (2, 127, 100, 90), (2,) * 63]:
        varied = random_samples(0, rows, cardinalities, max_parents=1)
        for samples in (
            varied,
            varied._replace(values=varied.values * 0),
            varied._replace(weights=np.zeros(rows)),
        ):
            for target in (None, 0):
                network = learn(samples, learner, target=target, score=score)
                assert is_acyclic(network.parents)
                assert all(table.min() > 0 for table in network.tables)
                assert JunctionTree(network).posterior(0, {}).sum() == pytest.approx(1)
                assert target is None or len(cardinalities) == 1 or moralise(network.parents)[target]


@pytest.mark.parametrize(
    ("values", "weights", "options", "complaint"),
    [
        ([[0, -1]], [1], {}, "missing"),
        ([[0, 2]], [1], {}, "not a state"),
        ([[0, 1]], [1, 1], {}, "a row for each weight"),
        ([[0, 1]], [-1], {}, "not negative"),
        ([[0, 1]], [np.nan], {}, "finite"),
        ([[0] * 64], [1], {}, "1 to 63 variables"),
        ([[0, 1]], [1], {"target": 2}, "no variable 2"),
        ([[0, 1]], [1], {"prior": 0}, "positive"),
    ],
)
def test_bad_input_is_refused(values, weights, options, complaint):
    samples = Samples(np.array(values, np.int8), (2,) * len(values[0]), np.array(weights, float))
    with pytest.raises(ValueError, match=complaint):
        learn(samples, Learner.MARKOV, **options)
