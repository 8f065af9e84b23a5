"""scikit-activeml's picks, and Lu, Li and Lin's scores (arXiv:2306.08954)."""

import json

import numpy as np
import pandas as pd
import pytest

import active
import sims
from active.features.rows import as_rows
from active.pools.scores import errors
from active.strategies.view import new_view
from tests.active.tables import standardised

STRATEGIES = {
    "least_confident": active.LeastConfident(),
    "margin_sampling": active.Margin(),
    "entropy": active.Entropy(),
    "eer_01": active.ExpectedErrorReduction(loss="0/1"),
    "eer_log": active.ExpectedErrorReduction(loss="log"),
}
LEARNERS = {"gnb": active.GaussianNB(), "logreg": active.Logistic(C=1.0)}


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("data", ["breast_cancer", "iris"])
def test_orders(shared, data, learner, strategy):
    file = shared / "active" / "orders" / f"{data}__{learner}__{strategy}.json"
    order, (X, y) = json.loads(file.read_text()), standardised(data)
    pool, test = order["pool"], order["test"]
    labeller = active.Labeller(X[pool], STRATEGIES[strategy], LEARNERS[learner])
    labeller.teach([pool.index(row) for row in order["initial"]], y[order["initial"]])
    first = np.array(order["first_step_scores_in_pool_order"], float)
    np.testing.assert_allclose(labeller.scores(), first, atol=2e-6)
    for query, gap, accuracy in zip(
        order["queries"], order["gap"], order["test_accuracy"], strict=False
    ):
        assert np.mean(labeller.predict(X[test]) == y[test]) == pytest.approx(accuracy)
        assert gap <= 1e-7 or pool[labeller.suggest(1)[0]] == query
        labeller.teach([pool.index(query)], [y[query]])


def exhaust(learner, strategy, pool, labels, start, test, truths, rng):
    """The test accuracy after each query, until the pool is spent."""
    view = new_view(learner, pool, 2, pool.count, np.zeros(2, np.int64), rng)
    for row in start:
        view.reveal(row, labels)
    learner.update(view.model, pool, view.labelled, 0)
    accuracies = np.empty(pool.count - len(start))
    for query in range(len(accuracies)):
        view.reveal(strategy.choose(0, view, view.unlabelled(), 1, rng)[0][0], labels)
        learner.update(view.model, pool, view.labelled, view.labelled.count - 1)
        accuracies[query] = 1 - errors(learner.estimate(view.model, test[0], test[1]), truths)[0]
    return accuracies


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("appendicitis", 0.84609),
        ("gcloudb", 0.87906),
        ("haberman", 0.73991),
        ("sonar", 0.74544),
        ("ionosphere", 0.85945),
    ],
)
def test_benchmark_scores(shared, name, published):
    table = pd.read_csv(shared / "active" / "pools" / f"{name}.csv")
    y = (table.pop("label") > 0).to_numpy(float)
    X, kernel, scores = (
        table.to_numpy(),
        sims.Kernel(exhaust, active.Logistic(), active.Margin()),
        [],
    )
    for seed in range(150):
        pool, test = np.split(np.random.default_rng(seed).permutation(len(X)), [int(0.6 * len(X))])
        start = np.random.default_rng(seed).permutation(len(pool))[:20]
        if len(set(y[pool[start]])) > 1:
            Z = np.ascontiguousarray((X - X[pool].mean(0)) / np.maximum(X[pool].std(0), 1e-300))
            tested, rng = (as_rows(Z[test]), np.arange(len(test))), np.random.default_rng(seed)
            each = kernel(as_rows(Z[pool]), y[pool], start, tested, y[test], rng)
            scores.append((each.sum() - (each[0] + each[-1]) / 2) / len(each))
    print(f"{name}: {np.mean(scores):.5f} against {published}")
    assert np.mean(scores) == pytest.approx(published, abs=5e-4)
