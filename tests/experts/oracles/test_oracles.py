import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import QuantileRegressor

import experts
import sims
from experts.panels.losses import as_loss
from tests.experts import samples


@pytest.mark.parametrize("seed", range(4))
def test_the_best_sequence_matches_enumeration(seed):
    losses = np.random.default_rng(seed).integers(4, size=(7, 3))
    paths = np.array(list(itertools.product(range(3), repeat=7)))
    means, changes = losses[np.arange(7), paths].mean(1), (np.diff(paths) != 0).sum(1)
    for switches in (0, 1, 2, 3, 10**9):
        best = experts.best_sequence(losses, switches=switches)
        assert best.loss == pytest.approx(means[changes <= switches].min())
        assert best.loss == pytest.approx(losses[np.arange(7), best.path].mean())
        assert np.count_nonzero(np.diff(best.path)) <= switches


@pytest.mark.parametrize("name", ["electric_weekly", "regional_covid"])
def test_the_best_sequence_matches_opera(shared, name):
    x, y = samples.reference(shared, name)
    theirs = pd.read_csv(shared / "experts" / f"{name}.shifting.csv")["mean_square_loss"]
    best = experts.best_sequence(x, y, switches=len(y) - 1)
    np.testing.assert_allclose(best.by_switches, theirs, rtol=1e-10)


def test_the_best_convex_mix_of_many_similar_experts_is_the_best(shared):
    best = experts.best_convex(*samples.reference(shared, "regional_covid"))
    assert np.sqrt(best.loss) == pytest.approx(1259.61, abs=0.005)


@pytest.mark.parametrize("loss", ["square", "absolute", "percentage", experts.Pinball(0.8), "log"])
@pytest.mark.parametrize("unit", [1e-6, 1e5])
def test_no_point_of_the_simplex_beats_the_best_convex_mix(loss, unit):
    x, y = samples.forecasts(40, 3)
    x, y = (x / 20, (y > 10) * 1.0) if loss == "log" else (x * unit, y * unit)
    best = experts.best_convex(x, y, loss)
    grid = np.array([(a, b, 100 - a - b) for a in range(101) for b in range(101 - a)]) / 100
    searched = as_loss(loss).of(grid @ x.T, y).mean(axis=1).min()
    assert searched * 0.99 < best.loss <= searched * (1 + 1e-9)
    assert best.weights.min() >= 0
    assert best.weights.sum() == pytest.approx(1)


def test_the_best_convex_mix_meets_the_optimality_conditions_with_more_experts_than_rows():
    x, y = samples.forecasts(20, 60)
    x = np.column_stack([x + 3, x[:, 0] + 3, x[:, 1] * 1e6])
    best = experts.best_convex(x, y)
    gradient = 2 * (best.predictions - y) @ x / len(y)
    assert best.weights @ gradient - gradient.min() < 1e-7 * best.loss


def test_the_best_linear_mix_is_a_regression():
    x, y = samples.forecasts()
    np.testing.assert_allclose(experts.best_linear(x, y).weights, np.linalg.lstsq(x, y)[0])
    peer = QuantileRegressor(quantile=0.8, alpha=0, fit_intercept=False).fit(x, y)
    np.testing.assert_allclose(experts.best_linear(x, y, experts.Pinball(0.8)).weights, peer.coef_)


def test_gaps_and_a_perfect_expert():
    x, y = [[np.nan, 1, 3], [np.nan, 2, np.nan], [np.nan, 5, 9]], [1, 2, np.nan]
    for oracle in (experts.best_expert, experts.best_convex):
        assert oracle(x, y).weights.tolist() == [0, 1, 0]
    assert experts.best_sequence(x, y, switches=1).path.tolist() == [1, 1, 1]


def test_a_search_too_large_is_refused():
    with pytest.raises(sims.InputError, match="fewer switches"):
        experts.best_sequence(np.zeros((20_000, 1)), switches=19_000)
