"""A user's rule cannot change what it is scored on, and inherits no promise that it breaks."""

import random
from dataclasses import dataclass

import numpy as np
import pytest

import experts
import sims
from tests.experts.samples import forecasts

PANEL = experts.NoisyForecasts(experts=5)


def scores(rule, panel=PANEL, compiled=True, runs=2):
    result = sims.run(panel, rule, 100, runs, compiled=compiled)
    return result.summary().set_index("metric")["mean"]


@dataclass(frozen=True)
class Median(experts.Rule):
    in_place: int = 0

    def start(self, experts):
        return np.zeros(1)

    def choose(self, state, round, rng):
        x = round.forecasts if self.in_place else round.forecasts.copy()
        x.sort()
        round.weights[:] = round.forecasts == x[len(x) // 2]

    def update(self, state, round):
        pass


@dataclass(frozen=True)
class Vandal(Median):
    def update(self, state, round):
        round.forecasts[:] = round.awake[:] = round.weights[:] = 0.0
        round.prediction, round.outcome, round.t = 1.0, 1.0, 0


@pytest.mark.parametrize("compiled", [True, False])
def test_a_rule_cannot_change_its_scores(compiled):
    assert scores(Vandal(), compiled=compiled).equals(scores(Median(), compiled=compiled))
    with pytest.raises(sims.PluginError, match=r"choose changed round\.forecasts"):
        scores(Median(1), compiled=compiled)


@dataclass(frozen=True)
class Remembering(experts.Rule):
    """Follows the best expert of the round before last."""

    copies: int = 0

    def start(self, experts):
        return [np.zeros(experts), np.zeros(experts)]

    def choose(self, state, round, rng):
        round.weights[:] = state[-2] == state[-2].max()

    def update(self, state, round):
        state.append(round.regrets.copy() if self.copies else round.regrets)


@pytest.mark.parametrize("compiled", [True, False])
def test_an_array_that_a_rule_keeps_is_not_written_over(compiled):
    assert scores(Remembering(), compiled=compiled).equals(
        scores(Remembering(1), compiled=compiled)
    )


@dataclass(frozen=True)
class Forward(experts.Rule):
    rule: experts.Rule

    def start(self, experts):
        return self.rule.start(experts)

    def choose(self, state, round, rng):
        self.rule.choose(state, round, rng)

    def update(self, state, round):
        self.rule.update(state, round)


@pytest.mark.parametrize("rule", [experts.EWA(), experts.Hedge(), experts.FollowTheLeader()])
def test_a_held_rule_is_prepared(rule):
    panel = experts.Forecasts(*forecasts(100))
    held, alone = (scores(each, panel, compiled=False) for each in (Forward(rule), rule))
    assert held["regret"] == pytest.approx(alone["regret"])


class Guessing(Median):
    def choose(self, state, round, rng):
        round.weights[:] = [random.random() for _ in round.weights]


def test_a_rule_that_draws_by_itself_gets_all_its_runs_and_follows_the_seed():
    x, y = forecasts(100)
    result = sims.run(experts.Forecasts(x, y), Guessing(), runs=5)
    assert result.finals.query("metric == 'regret'")["value"].nunique() == 5
    first, again = (experts.blend(x, y, Guessing(), compiled=False).predictions for _ in range(2))
    np.testing.assert_array_equal(first, again)


class Forgetful(experts.EWA):
    def update(self, state, round):
        pass


def test_a_changed_rule_is_not_shown_with_its_bases_bound():
    panel = experts.NoisyExperts(5)
    assert "bound" in scores(experts.EWA(0.5), panel, compiled=False)
    assert "bound" not in scores(Forgetful(0.5), panel, compiled=False)


class Tossing(experts.WeightedMajority):
    def predict(self, state, round, mean, rng):
        return 1.0 if rng.random() < 0.5 else 0.0


def test_an_adversary_never_sees_a_draw():
    assert scores(Tossing(), experts.Adversary(8), False, runs=20)["mistakes"] < 60


class Doubled(experts.Pinball):
    def value(self, forecast, outcome):
        return 2 * abs(forecast - outcome)


class Lazy(experts.Hedge):
    def update(self, state, round):
        pass


def test_an_override_that_would_be_ignored_is_refused():
    with pytest.raises(sims.PluginError, match=r"Doubled\.value would be bypassed"):
        experts.blend(*forecasts(), loss=Doubled())
    with pytest.raises(sims.PluginError, match=r"Lazy\.update would never run"):
        scores(Lazy(0.1))


class Eager(experts.Uniform):
    def weight(self, regret, squares, t):
        return float(regret > 0)


class Counting(experts.WeightedMajority):
    def update(self, state, round):
        state.regrets[:] += round.regrets


def test_a_subclass_gets_the_regrets_that_its_base_has_no_use_for():
    assert experts.blend([[0, 4]] * 2, [4, 4], Eager(), compiled=False).predictions[1] == 4
    fit = experts.blend([[1, 1, 0]] * 2, [0, 0], Counting(), compiled=False)
    np.testing.assert_allclose(fit.weights[1], [0.25, 0.25, 0.5])
