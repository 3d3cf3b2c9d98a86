"""The worked examples in Wong and Butz's paper."""

from itertools import combinations
from math import prod

import numpy as np
import pytest

from recommender.engine.networks.bayesian import BayesianNetwork
from recommender.engine.networks.factors import Factor
from recommender.engine.networks.graphs import Hypergraph, moralise
from recommender.engine.networks.inference import JunctionTree
from recommender.engine.networks.learning import Learner, Samples, learn
from recommender.engine.networks.markov import MarkovNetwork
from tests.engine.networks.specimens import draw, with_random_tables

A, B, C, D, E, F = range(6)
ONE = Factor((), np.array(1.0))
CARDINALITIES = (2, 3, 2, 4, 3, 2)
EQUATION_6 = with_random_tables(
    np.random.default_rng(1), CARDINALITIES, ((), (A,), (A,), (B, C), (B, C), (E,))
)
EQUATION_8 = with_random_tables(np.random.default_rng(8), CARDINALITIES, ((), (A,), (B,), (B,), (B,), (E,)))


def joint(network):
    return prod(network.factors(), start=ONE)


def quotient(cliques, separators):
    return prod(cliques, start=ONE) / prod(separators, start=ONE)


def names(scopes):
    return sorted("".join("ABCDEF"[variable] for variable in scope) for scope in scopes if scope)


def test_a_potential_normalises_to_a_distribution():
    potential = Factor.over((B, A), np.array([[1.0, 3], [0, 4]]))
    assert potential.normalised().values.tolist() == [[0.125, 0], [0.375, 0.5]]
    assert potential.marginal({B}).values.tolist() == [4, 4]


def test_equation_6_has_the_independencies_of_equation_5():
    p = joint(EQUATION_6)
    assert p.independent({C}, {A}, {B})
    assert p.independent({D}, {B, C}, {A})
    assert p.independent({E}, {B, C}, {A, D})
    assert p.independent({F}, {E}, {A, B, C, D})  # the only one that is full
    assert not p.independent({D}, {B}, {A})


@pytest.mark.parametrize(
    ("network", "cliques", "separators"),
    [
        pytest.param(EQUATION_6, ["ABC", "BCD", "BCE", "EF"], ["BC", "BC", "E"], id="6 and 7"),
        pytest.param(EQUATION_8, ["AB", "BC", "BD", "BE", "EF"], ["B", "B", "B", "E"], id="8 and 9"),
    ],
)
def test_the_bayesian_and_markov_equations_agree(network, cliques, separators):
    markov, p = MarkovNetwork.of(network), joint(network)
    assert names(clique.scope for clique in markov.cliques) == cliques
    assert names(separator.scope for separator in markov.separators) == separators
    for factor in (*markov.cliques, *markov.separators):
        np.testing.assert_allclose(factor.values, p.marginal(factor.scope).values)
    np.testing.assert_allclose(quotient(markov.cliques, markov.separators).values, p.values)


def test_the_hypergraph_loses_the_embedded_independence():
    rng = np.random.default_rng(0)
    cliques = Hypergraph.of(EQUATION_6.parents, CARDINALITIES).cliques
    potentials = [Factor(clique, rng.random([CARDINALITIES[v] for v in clique])) for clique in cliques]
    any_with_that_hypergraph = prod(potentials, start=ONE)
    assert joint(EQUATION_6).independent({B}, {A}, {C})
    assert not any_with_that_hypergraph.independent({B}, {A}, {C})
    assert any_with_that_hypergraph.independent({F}, {E}, {A, B, C, D})


def test_chow_liu_recovers_the_three_forms_of_figure_3():
    tree = learn(draw(np.random.default_rng(0), EQUATION_8, 5000), Learner.CHOW_LIU)
    assert tree.parents == EQUATION_8.parents
    assert moralise(tree.parents) == [{B}, {A, C, D, E}, {B}, {B}, {B, F}, {E}]
    assert names(Hypergraph.of(tree.parents, CARDINALITIES).cliques) == ["AB", "BC", "BD", "BE", "EF"]
    np.testing.assert_allclose(joint(tree).values, joint(EQUATION_8).values, atol=0.01)


def test_the_markov_learner_recovers_figure_2():
    network = learn(draw(np.random.default_rng(0), EQUATION_6, 20_000), Learner.MARKOV)
    assert names(Hypergraph.of(network.parents, CARDINALITIES).cliques) == ["ABC", "BCD", "BCE", "EF"]


def test_hill_climbing_recovers_the_embedded_independence_of_figure_1():
    network = learn(draw(np.random.default_rng(0), EQUATION_6, 20_000), Learner.HILL_CLIMBING)
    assert network.parents[D:] == EQUATION_6.parents[D:]
    assert joint(network).independent({B}, {A}, {C})


def test_a_collider_is_singly_connected_but_no_pairwise_markov_network():
    collider = with_random_tables(np.random.default_rng(0), (2, 2, 2), ((), (), (A, B)))
    assert Hypergraph.of(collider.parents, collider.cardinalities).cliques == ((A, B, C),)
    p = joint(collider)
    for middle in (A, B, C):
        pairs = [p.marginal(pair) for pair in combinations((A, B, C), 2) if middle in pair]
        assert not np.allclose(quotient(pairs, [p.marginal({middle})]).values, p.values, atol=0.01)


@pytest.mark.parametrize(
    ("chances", "ranking"),
    [
        ({1: 0.5, 2: 0.1, 3: 0.7, 4: 0.0, 5: 0.9, 6: 0.3}, [5, 3, 1, 6, 2, 4]),
        ({2: 0.2, 4: 0.0, 6: 0.7, 7: 0.1, 8: 0.9}, [8, 6, 2, 7, 4]),
    ],
)
def test_emails_are_ranked_by_their_chance_of_relevance(chances, ranking):
    # The paper gives no network, so this one is built to have its answers, which Bayes' rule must recover.
    relevant = np.array(list(chances.values()))
    both = np.array([1 - relevant, relevant]) / len(chances)
    tables = both.sum(axis=1), both / both.sum(axis=1, keepdims=True)
    tree = JunctionTree(BayesianNetwork((2, len(chances)), ((), (0,)), tables))
    found = tree.posteriors(0, np.array([[-1, email] for email in range(len(chances))], np.int8))[:, 1]
    np.testing.assert_allclose(found, relevant)
    assert np.array(list(chances))[np.argsort(-found)].tolist() == ranking


@pytest.mark.parametrize("learner", Learner)
def test_refinement_approaches_a_planted_taste(learner):
    rng = np.random.default_rng(0)
    taste = with_random_tables(rng, (2, 3, 2, 4, 3), ((), (0,), (0, 1), (0, 2), (3,)))
    judged, unread = draw(rng, taste, 30_000), draw(rng, taste, 500).values
    unread[:, 0] = -1
    truth = JunctionTree(taste).posteriors(0, unread)
    errors = []
    for size in (30, 300, 30_000):
        so_far = Samples(judged.values[:size], judged.cardinalities, judged.weights[:size])
        answers = JunctionTree(learn(so_far, learner, target=0)).posteriors(0, unread)
        errors.append(np.abs(answers - truth).mean())
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.01
