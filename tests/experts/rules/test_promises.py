"""What holds for every rule."""

import doctest
import sys
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

import experts
import sims
from experts.commands.names import built_in_rules
from tests.experts import samples

RULES = [cls() for cls in built_in_rules().values()]
MIXERS = [rule for rule in RULES if not rule.is_randomised() and not rule.draws_only_ties]
blend = partial(experts.blend, compiled=False)


def each(rules):
    return pytest.mark.parametrize("rule", rules, ids=lambda rule: rule.label)


def table_for(rule):
    is_voter = isinstance(rule, experts.VotingRule)
    return samples.votes(14, 4) if is_voter else samples.forecasts(14, 4, seed=3, absence=0.2)


@each(RULES)
def test_conformance(rule):
    assert any("compiled" in line for line in sims.check_policy(rule))


@each(RULES)
@pytest.mark.parametrize("delay", [0, 2])
def test_nothing_looks_ahead(rule, delay):
    x, y = table_for(rule)
    whole = blend(x, y, rule, delay=delay)
    early = blend(x[:10], np.append(y[: 9 - delay], [np.nan] * (1 + delay)), rule, delay=delay)
    np.testing.assert_array_equal(whole.predictions[:10], early.predictions)
    np.testing.assert_array_equal(whole.weights[:10], early.weights)


@each(MIXERS)
def test_column_order_does_not_matter_when_experts_sleep(rule):
    x, y = table_for(rule)
    np.testing.assert_allclose(
        blend(x[:, ::-1], y, rule).weights[:, ::-1], blend(x, y, rule).weights, atol=1e-7
    )


@each([rule for rule in MIXERS if not isinstance(rule, experts.MLProd)])
def test_the_unit_does_not_matter(rule):
    x, y = table_for(rule)
    x[0] = 0.1  # equal forecasts, whose mean misses them by rounding
    x[1] = [0.1, 0.2, 0.3, 0.2]
    for unit in (1e-7, 3e9):
        scaled = blend(x * unit, y * unit, rule).predictions
        np.testing.assert_allclose(scaled / unit, blend(x, y, rule).predictions, rtol=1e-6)


@each(RULES)
def test_an_expert_that_never_wakes_has_no_weight_and_spoils_nothing(rule):
    x, y = table_for(rule)
    fit = blend(np.column_stack([x, y * np.nan]), y, rule)
    assert not fit.weights[:, -1].any()
    assert np.isfinite(fit.predictions).all()


@each(MIXERS)
def test_one_expert_and_one_row(rule):
    assert np.isfinite(blend([[2.0]] * 3, [1, 2, 3], rule).predictions).all()
    if not isinstance(rule, experts.VovkAzouryWarmuth):
        assert blend([[2.0, 4.0]], [1], rule).predictions == pytest.approx([3])


@each([experts.EWA(1.0), experts.FixedShare(1.0, 0.01), experts.BOA()])
def test_weights_survive_megawatts_even_when_the_leader_sleeps(rule):
    x, y = samples.forecasts(200, 5, absence=0.2)
    fit = experts.blend(x * 1e4, y * 1e4, rule)
    np.testing.assert_allclose(fit.weights.sum(axis=1), 1)
    assert (fit.predictions / 1e4 >= np.nanmin(x, axis=1) - 1e-9).all()


def test_the_best_awake_expert_stands_in_for_a_sleeping_leader():
    x = np.array([[0, 1e4, 2e4], [np.nan, 1e4, 2e4]])
    assert experts.blend(x, [0, 0], experts.EWA(1.0)).predictions[1] == 1e4


@each([experts.FixedShare(), experts.Ridge()])
def test_tuning_comes_close_to_the_best_mix(rule):
    x, y = samples.forecasts(1500, 5)
    loss = np.mean((experts.blend(x, y, rule).predictions - y) ** 2)
    assert loss < 1.15 * experts.best_convex(x, y).loss < np.mean((x.mean(axis=1) - y) ** 2)


@pytest.mark.parametrize("name", [*built_in_rules(), "blend", "model_panel"])
def test_docstring_example(name, monkeypatch):
    export = getattr(experts, name)
    monkeypatch.setattr(experts, "blend", blend)
    monkeypatch.setattr(sims, "run", partial(sims.run, compiled=False))
    (test, *_) = doctest.DocTestFinder(recurse=False).find(
        export, globs=dict(vars(sys.modules[export.__module__]))
    )
    assert test.examples
    assert doctest.DocTestRunner().run(test).failed == 0


@dataclass(frozen=True)
class Faulty(experts.RegretRule):
    value: str = "-1"

    def weight(self, regret, squares, t):
        return float(self.value)


@pytest.mark.parametrize(
    ("value", "said"), [("-1", "negative"), ("nan", "finite"), ("inf", "finite")]
)
def test_a_plug_in_with_bad_weights_is_stopped(value, said):
    with pytest.raises(sims.PluginError, match=f"round 1 .*{said}"):
        blend([[1, 2]], [1], Faulty(value))


def test_only_rules_that_draw_are_run_more_than_once_on_a_table():
    panel = experts.Forecasts(*samples.forecasts())
    assert panel.bind(experts.EWA(), None).deterministic
    assert panel.bind(Faulty(), None).deterministic
    assert not panel.bind(experts.FollowThePerturbedLeader(), None).deterministic
