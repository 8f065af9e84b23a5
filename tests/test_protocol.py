"""What is the same in every family."""

import inspect
from dataclasses import dataclass

import numpy as np
import pytest

import active
import bandits
import experts
import sims

FAMILIES = [
    (bandits.UCB1, bandits.BernoulliArms([0.2, 0.5, 0.1]), "arms"),
    (experts.MLPoly, experts.NoisyForecasts(experts=3), "experts"),
    (active.Margin, active.Gaussians(rows=60, features=3), "features"),
    (active.RandomPairs, active.PlantedOrder(items=3), "items"),
]


@pytest.mark.parametrize(("base", "problem", "size"), FAMILIES)
def test_bind_is_told_the_setting_and_sets_what_is_derived(base, problem, size):
    @dataclass(frozen=True)
    class Mine(base):
        product: int = sims.derived()

        def bind(self, setting):
            assert self.product is None
            seen.append(ready := self.having(product=setting.tell(size) * setting.tell("horizon")))
            return ready

    seen = []
    result = sims.run(problem, Mine(), 12, runs=1, compiled=False)
    assert seen[0].product == 36
    assert "horizon" in result.summary()["told"][0]


@pytest.mark.parametrize(("base", "problem", "size"), FAMILIES[:2] + FAMILIES[3:])
def test_a_horizon_left_open_is_filled_in(base, problem, size):
    @dataclass(frozen=True)
    class Mine(base):
        horizon: int | None = None

    assert problem.bind(Mine(), 12).policy.horizon == 12


def test_a_rule_is_bound_in_a_blend_and_refused_where_its_need_is_unmet():
    @dataclass(frozen=True)
    class Tuned(experts.RegretRule):
        horizon: int | None = None

        def weight(self, regret, squares, t):
            return np.exp(regret / self.horizon)

    table, outcomes = [[0, 1]] * 4, [1] * 4
    ours, theirs = (
        experts.blend(table, outcomes, rule, compiled=False)
        for rule in (Tuned(), experts.EWA(0.25))
    )
    np.testing.assert_allclose(ours.predictions, theirs.predictions)
    with pytest.raises(sims.InputError, match="Tuned needs horizon"):
        experts.Live(Tuned(), 2)


def test_a_seed_left_out_is_zero():
    calls = sims.run, experts.blend, active.rank, active.best_order, active.Labeller
    assert {inspect.signature(call).parameters["seed"].default for call in calls} == {0}
