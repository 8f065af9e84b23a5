from dataclasses import dataclass

import numpy as np
import pytest
from sklearn import metrics

import experts
import sims
from experts.panels.losses import as_loss
from tests.experts import samples

RNG = np.random.default_rng(0)
X, Y = RNG.uniform(0.05, 0.95, 50), RNG.integers(2, size=50) * 1.0


@pytest.mark.parametrize(
    ("loss", "y", "peer"),
    [
        ("square", Y, metrics.mean_squared_error),
        ("absolute", Y, metrics.mean_absolute_error),
        ("percentage", 3 * Y - 1, metrics.mean_absolute_percentage_error),
        (experts.Pinball(0.9), Y, lambda y, x: metrics.mean_pinball_loss(y, x, alpha=0.9)),
        ("log", Y, metrics.log_loss),
        ("0/1", Y, lambda y, x: metrics.zero_one_loss(y, x > 0.5)),
    ],
)
def test_values_match_scikit_learn_and_slopes_match_differences(loss, y, peer):
    loss = as_loss(loss)
    assert loss.of(X, y).mean() == pytest.approx(peer(y, X))
    if loss.is_convex:
        difference = (loss.of(X + 1e-6, y) - loss.of(X - 1e-6, y)) / 2e-6
        np.testing.assert_allclose(loss.slopes_of(X, y), difference, rtol=1e-5)
    race = experts.Forecasts(np.column_stack([X, X * X]), y, loss, gradient=False)
    final = samples.curves(race, experts.MLPoly(), compiled=True).iloc[-1]
    best = min(peer(y, X), peer(y, X * X)) * len(y)
    assert final["loss"] - final["regret"] == pytest.approx(best)


@dataclass(frozen=True)
class Square(experts.Loss):
    def value(self, forecast, outcome):
        return (forecast - outcome) ** 2

    def slope(self, forecast, outcome):
        return 2 * (forecast - outcome)


def test_a_users_loss_gets_the_gradient_trick_only_with_a_slope():
    x, y = samples.forecasts()
    with_slope, without = (
        experts.blend(x, y, loss=f) for f in (Square(), lambda a, b: (a - b) ** 2)
    )
    assert (with_slope.gradient, without.gradient) == (True, False)
    np.testing.assert_allclose(with_slope.predictions, experts.blend(x, y).predictions)
    np.testing.assert_allclose(without.predictions, experts.blend(x, y, gradient=False).predictions)
    assert experts.best_convex(x, y, Square()).loss == pytest.approx(experts.best_convex(x, y).loss)


def test_a_loss_that_is_nan_is_an_error():
    with pytest.raises(sims.PluginError, match="not finite in round 1"):
        experts.blend([[1, 2]] * 2, [1, 1], loss=lambda x, y: np.nan, compiled=False)


def test_sure_and_wrong_experts_leave_log_loss_finite():
    assert np.isfinite(experts.blend([[0, 1], [0, 1], [0, 1]], [1, 0, 1], loss="log").weights).all()


def test_a_loss_that_is_not_a_number_for_one_expert_is_an_error():
    def undefined_below_zero(forecast, outcome):
        return abs(forecast - outcome) if forecast >= 0 else np.nan

    def endless_below_zero(forecast, outcome):
        return abs(forecast - outcome) if forecast >= 0 else np.inf

    table = [[-1, 5, 6]] * 3, [5] * 3
    with pytest.raises(sims.PluginError, match="not finite"):
        experts.blend(*table, experts.EWA(1.0), undefined_below_zero)
    assert experts.blend(*table, experts.EWA(1.0), endless_below_zero).weights[-1, 0] == 0
