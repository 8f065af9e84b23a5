import itertools

import numpy as np
import pytest
from scipy import sparse, special, stats

import active
import sims
from active.features.rows import as_rows
from active.learners.clifford_layers import gradient, product_signs

ALGEBRAS = [(0, 0), (0, 1), (0, 2), (1, 1), (3, 0), (1, 3)]


def product(first, second, p, q):
    signs, result = product_signs(p, q), np.zeros(len(first))
    for a, b in itertools.product(range(len(first)), repeat=2):
        result[a ^ b] += signs[a, b] * first[a] * second[b]
    return result


def naive_logits(learner, parameters, x, classes):
    p, q, size = learner.p, learner.q, 2 ** (learner.p + learner.q)
    inputs = np.pad(x, (0, -len(x) % size)).reshape(-1, size)
    layer, readout = np.split(parameters, [learner.hidden * (inputs.size + size)])
    hidden = []
    for *weights, bias in layer.reshape(learner.hidden, -1, size):
        total = bias + sum(product(w, each, p, q) for w, each in zip(weights, inputs, strict=True))
        hidden += list(total / (learner.c + np.linalg.norm(total) / learner.r))
    return readout.reshape(classes, -1) @ [*hidden, 1]


def test_products_match_complex_and_quaternion_arithmetic():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 2))
    assert complex(*product(x, y, 0, 1)) == pytest.approx(complex(*x) * complex(*y))
    x, y = rng.normal(size=(2, 4))
    hamilton = [x[0] * y[0] - x[1:] @ y[1:], *x[0] * y[1:] + y[0] * x[1:] + np.cross(x[1:], y[1:])]
    np.testing.assert_allclose(product(x, y, 0, 2), hamilton)


@pytest.mark.parametrize(("p", "q"), ALGEBRAS)
def test_products_keep_the_axioms(p, q):
    x, y, z = np.random.default_rng(0).normal(size=(3, 2 ** (p + q)))
    np.testing.assert_allclose(
        product(product(x, y, p, q), z, p, q), product(x, product(y, z, p, q), p, q)
    )
    vector, generators = np.zeros_like(x), 2 ** np.arange(p + q)
    vector[generators] = x[generators]
    form = x[generators] ** 2 @ np.array([1] * p + [-1] * q)
    np.testing.assert_allclose(product(vector, vector, p, q), form * np.eye(len(x))[0], atol=1e-12)


@pytest.mark.parametrize(("p", "q"), ALGEBRAS[:5])
def test_estimates_match_a_naive_network_and_gradients_finite_differences(p, q):
    rng, learner = np.random.default_rng(1), active.CliffordNetwork(p, q, hidden=2, c=0.7, r=1.9)
    X, y, weights = rng.normal(size=(3, 5)), np.array([0, 2, 1]), np.array([1.0, 2, 0.5])
    rows, which = as_rows(X), np.arange(3)
    network = learner.start(rows, 3, rng)
    network.parameters[:] = rng.normal(size=len(network.parameters))
    network.expand()

    def chances(parameters):
        return special.softmax([naive_logits(learner, parameters, x, 3) for x in X], axis=1)

    def loss(shift):
        return -weights @ np.log(chances(network.parameters + shift)[which, y])

    np.testing.assert_allclose(learner.estimate(network, rows, which), chances(network.parameters))
    slope = gradient(network, rows, active.Labelled(which, y * 1.0, weights, np.ones(3), 3), which)
    differences = [(loss(shift) - loss(-shift)) / 2e-6 for shift in 1e-6 * np.eye(len(slope))]
    np.testing.assert_allclose(slope, differences, atol=1e-6)


def test_it_learns_what_no_line_can_from_dense_or_sparse_rows():
    X = np.random.default_rng(0).normal(size=(500, 2))
    y = np.where(X[:, 0] * X[:, 1] > 0, "same", "differ")
    dense = active.CliffordNetwork().fit(X[:200], y[:200])
    assert dense.score(X[200:], y[200:]) > 0.93
    assert active.CliffordNetwork().fit(sparse.csr_matrix(X[:200]), y[:200]).score(X, y) > 0.93


def test_imagining_a_label_leaves_the_model_alone():
    learner, rows, rng = active.CliffordNetwork(), as_rows(np.eye(2)), np.random.default_rng(0)
    model, which = learner.start(rows, 2, rng), np.arange(2)
    imagined = learner.imagine(
        model, rows, active.Labelled(which, which * 1.0, *np.ones((2, 2)), 2), rng
    )
    assert (learner.estimate(model, rows, which) == 0.5).all()
    assert np.diag(learner.estimate(imagined, rows, which)).min() > 0.6


def test_uncertainty_sampling_saves_labels_on_a_circle():
    pool = active.Circle(learner=active.CliffordNetwork(), initial=30)
    result = sims.run(pool, [active.Random(), active.Margin()], horizon=100, runs=10, jobs=1)
    random, margin = result.finals.query("metric == 'error'")["value"].to_numpy().reshape(2, -1)
    assert stats.ttest_rel(margin, random, alternative="less").pvalue < 0.01
    assert random.mean() < 0.1


def test_sizes_past_the_limits_are_refused():
    with pytest.raises(sims.InputError, match=r"p \+ q"):
        active.CliffordNetwork(4, 4)
    with pytest.raises(sims.InputError, match="fewer features"):
        active.CliffordNetwork().fit(sparse.eye(2, 2**20, format="csr"), [0, 1])
