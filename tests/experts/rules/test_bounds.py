"""Each rule stays under its bound at every checkpoint, against chance and against adversaries."""

from dataclasses import dataclass

import numpy as np
import pytest

import experts
import sims
from tests.experts import samples
from tests.experts.samples import curves


@dataclass(frozen=True)
class Spiteful(experts.LossPanel):
    """Charges the heaviest experts, until they hold half the weight."""

    experts: int = 6

    def describe(self):
        return super().describe().having(span=1.0)

    def losses(self, state, t, weights, losses, rng):
        order = np.argsort(-weights - 1e-9 * rng.random(len(weights)))
        losses[order] = weights[order].cumsum() - weights[order] < 0.5 - 1e-9


@dataclass(frozen=True)
class Contrary(experts.Panel):
    """Random forecasts, and the end of [0, 1] that is further from the prediction."""

    experts: int = 4

    def describe(self):
        return super().describe().having(value_range=(0, 1))

    def advise(self, state, t, forecasts, rng):
        forecasts[:] = rng.random(len(forecasts))

    def reveal(self, state, t, round, rng):
        return float(round.prediction < 0.5)


ON_LOSSES = [
    experts.Hedge(0.3),
    experts.Hedge(),
    experts.AdaHedge(),
    experts.FlipFlop(),
    experts.FollowTheLeader(),
    experts.FixedShare(0.5, 0.02),
    experts.Squint(scale=1),
    experts.OGD(),
]
RANDOM = experts.Losses(np.random.default_rng(0).random((150, 5)) ** np.arange(1, 6))
# Even weights do well against an adversary. Here they break any bound.
CLEAR = experts.Losses(np.tile([1.0, 1, 0, 1, 1], (150, 1)))
HARD = [Spiteful(), experts.Adversary(8), experts.TwoExperts(1), RANDOM, CLEAR]
PERTURBED = experts.FollowThePerturbedLeader(0.2)
PERFECT = [experts.Adversary(32, mistakes=0), experts.PerfectExpert(32)]
COMMITTEES = [experts.Subcommittee(20, 3), experts.Subcommittee(12, 3, 2)]
CASES = [
    *((rule, panel) for rule in ON_LOSSES for panel in HARD),
    *((experts.Halving(), panel) for panel in PERFECT),
    *((experts.WeightedMajority(), p) for p in [*PERFECT, experts.Adversary(8, 5), HARD[1]]),
    *((rule, p) for rule in (experts.Winnow(), experts.Perceptron()) for p in PERFECT + COMMITTEES),
    (experts.FixedShare(1.0, 0.02), experts.SwitchingExperts(6, 0.05, 0.6, switches=3)),
    (experts.AggregatingAlgorithm(0, 1), Contrary()),
    (experts.VovkAzouryWarmuth(1.0), Contrary()),
    (experts.EWA(0.01), experts.Forecasts(*samples.forecasts(150))),
    (experts.AdaHedge(), experts.Forecasts(*samples.forecasts(150), "absolute", gradient=False)),
]


@pytest.mark.parametrize(("rule", "panel"), CASES, ids=lambda each: each.label)
def test_regret_is_under_the_bound(rule, panel):
    lines = curves(panel, rule, 150)
    assert (lines["regret"] <= lines["bound"] + 1e-9).all()


def test_flip_flop_goes_back_to_a_leader_that_hedging_is_slow_to_trust():
    """The lead changes twice, and then stays narrow for good."""
    panel = experts.Losses([[0.5, 0], [0, 1], [1, 0], [1, 0], *[[0, 1], [1, 0]] * 1000])
    flip_flop, hedging = (
        curves(panel, rule).iloc[-1] for rule in (experts.FlipFlop(), experts.AdaHedge())
    )
    assert flip_flop["regret"] <= flip_flop["bound"] < hedging["regret"]


@pytest.mark.parametrize(
    ("rule", "panel"),
    [
        *(
            (rule, experts.Adversary(8, mistakes))
            for rule in (experts.RandomisedWeightedMajority(0.8), PERTURBED)
            for mistakes in (None, 3)
        ),
        (PERTURBED, experts.TwoExperts(1)),  # too little noise breaks the bound here
        (PERTURBED, CLEAR),  # and too much here
    ],
    ids=lambda each: each.label,
)
def test_mean_regret_is_under_the_bound(rule, panel):
    result = sims.run(panel, rule, horizon=150, runs=16, seed=1, jobs=1, compiled=False)
    final = result.summary().set_index("metric")
    assert final["mean"]["regret"] - 3 * final["stderr"]["regret"] <= final["mean"]["bound"]


@pytest.mark.parametrize(
    ("rule", "panel", "bound"),
    [
        (experts.Halving(), PERFECT[0], 5),
        (experts.WeightedMajority(), PERFECT[0], np.log(32) / np.log(4 / 3)),
        (experts.RandomisedWeightedMajority(), PERFECT[0], 2 * np.log(32)),
        (experts.Hedge(0.3), HARD[1], np.log(8) / 0.3 + 0.3 * 50 / 8),
        (experts.Hedge(), CLEAR, 3 * np.sqrt(50 * np.log(5) / 8) + 1),
        (experts.OGD(), CLEAR, 2 * np.sqrt(4) * np.sqrt(50)),
        (PERTURBED, CLEAR, (1 + np.log(5)) / 0.2 + 0.2 * 50),
        (experts.Winnow(), COMMITTEES[0], 2 + 9 * (1 + np.log2(20))),
        (experts.Winnow(), COMMITTEES[1], 32 + 15 + 84 * np.log(12)),
        (experts.Perceptron(), COMMITTEES[0], 21 * 7),
        (experts.AggregatingAlgorithm(0, 1), Contrary(), np.log(4) / 2),
        (
            experts.FixedShare(1.0, 0.1),
            experts.SwitchingExperts(6, switches=2),
            3 * np.log(6) + 2 * np.log(10) - 47 * np.log(0.9) + 50 / 8,
        ),
    ],
)
def test_the_bound_is_the_published_one(rule, panel, bound):
    assert curves(panel, rule, 50)["bound"].iloc[-1] == pytest.approx(bound)


def test_bounds_that_depend_on_the_run_are_the_published_ones():
    """A bound that is too large is never broken."""
    losses = 1.0 * (np.random.default_rng(0).random((50, 5)) < np.linspace(0.4, 0.6, 5))
    totals = np.vstack([np.zeros(5), losses.cumsum(axis=0)])
    leads = totals == totals.min(axis=1, keepdims=True)

    def play(rule):
        lines = curves(experts.Losses(losses), rule)
        return np.diff(lines["loss"], prepend=0), lines["bound"][50]

    own, bound = play(experts.AdaHedge())
    variance = own @ (1 - own)  # of losses that are 0 or 1
    assert bound == pytest.approx(2 * np.sqrt(variance * np.log(5)) + 4 / 3 * np.log(5) + 2)
    own, bound = play(experts.Squint(scale=1))
    squares, cost = ((own[:, None] - losses) ** 2).sum(axis=0).max(), 5 * (0.5 + np.log(51))
    spread = np.sqrt(2 * squares) * (1 + np.sqrt(2 * np.log(cost)))
    assert bound == pytest.approx(spread + 5 * np.log(1 + 2 * cost))
    assert play(experts.FollowTheLeader())[1] == (leads[:-1] & ~leads[1:]).any(axis=1).sum()
    regret = np.average(losses, axis=1, weights=leads[:-1]).sum() - totals[-1].min()
    assert play(experts.FlipFlop())[1] == pytest.approx(5.64 * regret + 4.64)
    x, y = samples.forecasts(50)
    bound = curves(experts.Forecasts(x, y), experts.VovkAzouryWarmuth(2.0))["bound"][50]
    assert bound == pytest.approx(2 + max(y**2) * np.linalg.slogdet(np.eye(4) + x.T @ x / 2)[1])


def test_the_adversary_makes_a_deterministic_rule_err_every_round():
    assert curves(experts.Adversary(8), experts.WeightedMajority(), 50)["mistakes"].iloc[-1] == 50


@pytest.mark.parametrize(
    ("rule", "panel"),
    [
        (experts.Winnow(), experts.NoisyExperts(5)),
        (experts.Winnow(3.0), COMMITTEES[0]),
        (experts.Hedge(), experts.SwitchingExperts(5)),
        (experts.Hedge(), COMMITTEES[0]),
        (experts.EWA(), RANDOM),
        (experts.EWA(0.1), experts.Forecasts(*samples.forecasts(absence=0.1))),
        (experts.EWA(0.1), experts.Forecasts(*samples.votes(), loss="zero_one")),
        (experts.AggregatingAlgorithm(0, 1), experts.Forecasts(*samples.forecasts())),
    ],
)
def test_no_bound_is_drawn_where_it_does_not_hold(rule, panel):
    assert "bound" not in panel.bind(rule, 10).metrics
