import numpy as np
import pytest

from recommender.engine.networks.bayesian import BayesianNetwork
from recommender.engine.networks.inference import ImpossibleEvidenceError, JunctionTree
from tests.engine.networks.specimens import draw, random_network, read_bif, to_pyagrum, with_random_tables

# The second variable copies the first, and the third stands apart.
COPY = BayesianNetwork((2, 2, 2), ((), (0,), ()), (np.array([0.3, 0.7]), np.eye(2), np.array([0.5, 0.5])))


def partial_evidence(rng, network, rows):
    """Possible rows, from complete to empty."""
    values = draw(rng, network, rows).values
    values[rng.random(values.shape) < np.linspace(0, 1, rows)[:, np.newaxis]] = -1
    return values


def enumerated(network, variable, evidence):
    worlds = np.indices(network.cardinalities).reshape(len(network.parents), -1)
    chances = np.prod(
        [network.tables[v][*worlds[[*own, v]]] for v, own in enumerate(network.parents)], axis=0
    )
    agree = ((evidence[..., np.newaxis] == worlds) | (evidence[..., np.newaxis] == -1)).all(axis=1)
    totals = (agree * chances) @ np.eye(network.cardinalities[variable])[worlds[variable]]
    return totals / totals.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("seed", range(40))
def test_posteriors_equal_full_enumeration(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, rng.integers(1, 5, 1 + seed % 10).tolist(), max_parents=3)
    tree, evidence = JunctionTree(network), partial_evidence(rng, network, 12)
    for variable in range(len(network.parents)):
        expected = enumerated(network, variable, evidence)
        np.testing.assert_allclose(tree.posteriors(variable, evidence), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("name", ["asia", "child", "insurance", "alarm"])
def test_posteriors_equal_those_of_pyagrum(name, public_data):
    pyagrum = pytest.importorskip("pyagrum", reason="needs pyAgrum: install the `peers` extra")
    network = read_bif(public_data / "networks" / f"{name}.bif")
    tree, twin = JunctionTree(network), to_pyagrum(network)
    for row in partial_evidence(np.random.default_rng(0), network, 10).tolist():
        evidence = {variable: state for variable, state in enumerate(row) if state >= 0}
        oracle = pyagrum.LazyPropagation(twin)
        oracle.setEvidence(evidence)
        oracle.makeInference()
        for variable in range(len(row)):
            expected = oracle.posterior(variable).tolist()
            np.testing.assert_allclose(tree.posterior(variable, evidence), expected, rtol=0, atol=1e-9)


def test_asia_has_its_published_marginal(public_data):
    asia, dyspnoea = read_bif(public_data / "networks" / "asia.bif"), 7
    assert JunctionTree(asia).posterior(dyspnoea, {})[0] == pytest.approx(0.436, abs=1e-4)


@pytest.mark.parametrize("rows", [0, 1, 256, 700])
def test_any_number_of_rows_in_any_layout(rows):
    rng = np.random.default_rng(0)
    network = random_network(rng, (2, 3, 4, 2, 3), max_parents=2)
    evidence = np.asfortranarray(partial_evidence(rng, network, rows))
    evidence.flags.writeable = False
    np.testing.assert_allclose(
        JunctionTree(network).posteriors(1, evidence), enumerated(network, 1, evidence)
    )


def test_very_unlikely_evidence_does_not_underflow():
    length, sticky = 200, np.array([[0.999, 0.001], [0.001, 0.999]])
    parents = ((), *((variable,) for variable in range(length - 1)))
    chain = BayesianNetwork((2,) * length, parents, (np.array([0.5, 0.5]), *[sticky] * (length - 1)))
    flickering = {variable: variable % 2 for variable in range(1, length)}
    np.testing.assert_allclose(JunctionTree(chain).posterior(0, flickering), [0.001, 0.999])


@pytest.mark.parametrize("variable", range(3))
def test_impossible_evidence_is_an_error_whatever_is_asked(variable):
    with pytest.raises(ImpossibleEvidenceError, match=r"\{0: 0, 1: 1\} in row 0 has probability 0"):
        JunctionTree(COPY).posterior(variable, {0: 0, 1: 1})


def test_the_error_names_the_impossible_row():
    evidence = np.zeros((600, 3), np.int8)
    evidence[300, 1] = 1
    with pytest.raises(ImpossibleEvidenceError, match="row 300"):
        JunctionTree(COPY).posteriors(2, evidence)


@pytest.mark.parametrize(
    ("variable", "evidence", "complaint"),
    [
        (3, {}, "no variable 3"),
        (0, {-1: 0}, "no variable -1"),
        (0, {1: 2}, "a state"),
        (0, {1: -2}, "a state"),
        (0, {1: 256}, "a state"),
    ],
)
def test_a_query_outside_the_network_is_refused(variable, evidence, complaint):
    with pytest.raises(ValueError, match=complaint):
        JunctionTree(COPY).posterior(variable, evidence)


def test_evidence_of_the_wrong_width_is_refused():
    with pytest.raises(ValueError, match="a column for each"):
        JunctionTree(COPY).posteriors(0, np.zeros((1, 2), np.int8))


def test_a_loop_is_triangulated():
    ring = with_random_tables(np.random.default_rng(0), (2,) * 6, ((), (0,), (1,), (0,), (3,), (2, 4)))
    evidence = np.array([[-1, -1, -1, -1, -1, 1]], np.int8)
    np.testing.assert_allclose(JunctionTree(ring).posteriors(0, evidence), enumerated(ring, 0, evidence))
