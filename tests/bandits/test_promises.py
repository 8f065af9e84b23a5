"""A shortcut is used only where its promise holds."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

import bandits
import sims
from bandits.policies.bases import index_policy
from tests.bandits import naive
from tests.bandits.test_wrappers import Forward

MANY = bandits.BernoulliArms(np.linspace(0.3, 0.7, 60))


@dataclass(frozen=True)
class Stopping(bandits.IndexPolicy):
    stop: float = 500.0

    def index(self, pulls, mean, variance, t):
        return mean + math.sqrt((2 * math.log(t) if t < self.stop else 0.0) / pulls)


class MonotoneOnly(Stopping):
    is_monotone = True


@dataclass(frozen=True)
class NewLevel(bandits.UCB1):
    def level(self, t):
        return 2 * math.log(t) if t < 500 else 0.0


class Mixin:
    index, stop = Stopping.index, 500.0


class Mixed(Mixin, bandits.UCB1):
    pass


@pytest.mark.parametrize("kind", [MonotoneOnly, NewLevel, Mixed])
def test_no_shortcut_rests_on_a_promise_that_nobody_made(kind):
    expected = naive.finals(MANY, Stopping(), 3000, 5)
    np.testing.assert_array_equal(naive.finals(MANY, kind(), 3000, 5), expected)


def test_promises_pass_to_a_subclass_with_the_same_index():
    @dataclass(frozen=True)
    class Bolder(bandits.UCB1):
        exploration: float = 3.0

        def recommend(self, state, rng):
            return 0

    assert Bolder.rises_with_t
    assert Bolder.is_monotone


@dataclass(frozen=True)
class Promising(Stopping):
    rises_with_t = True


class Dipping(bandits.IndexPolicy):
    rises_with_t = True

    def index(self, pulls, mean, variance, t):
        return mean + (t != 333) * math.sqrt(math.log(t) / pulls)


class Saturating(bandits.IndexPolicy):
    """Monotone for rewards up to 1 only."""

    rises_with_t = is_monotone = True

    def index(self, pulls, mean, variance, t):
        return mean * (2 - mean) + math.sqrt(math.log(t) / pulls)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("problem", "policy"),
    [
        (MANY, Promising()),
        (MANY, Dipping()),
        (MANY, Forward(Promising())),
        (MANY, sims.sweep(Promising(), {"stop": [1e12, 500.0]})),
        (bandits.InfiniteArms(), bandits.Doubling(bandits.GrowingArms(Promising()))),
        (bandits.BoundedArms([1, 4], high=5), Saturating()),
    ],
)
def test_a_false_promise_is_refused(problem, policy, compiled):
    with pytest.raises(sims.FalseDeclaration, match="is declared, but at pulls="):
        sims.run(problem, policy, 1000, 1, compiled=compiled)


def test_live_tests_promises_too():
    with pytest.raises(sims.FalseDeclaration):
        bandits.Live(Promising(), 3, compiled=False)


def test_the_verdict_is_kept_with_the_code(tmp_path, monkeypatch):
    trials, check = [], index_policy.check_index
    monkeypatch.setenv("REGRETLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(index_policy, "check_index", lambda *a: trials.append(a) or check(*a))
    for stop in 1e12, 1e12, 2e12:
        sims.run(MANY, Promising(stop), 100, 1, compiled=False)
    assert len(trials) == 2


@dataclass(frozen=True)
class Infinite(bandits.IndexPolicy):
    above: float = 1.0
    until: float = 5.0

    def index(self, pulls, mean, variance, t):
        if (pulls < self.until) == (self.above > 0):
            return self.above * math.inf
        return mean + math.sqrt(2 * math.log(t) / pulls)


class FastInfinite(Infinite):
    rises_with_t = True


class FastestInfinite(FastInfinite):
    is_monotone = True


@pytest.mark.parametrize("arms", [3, 33, 300])
@pytest.mark.parametrize(("above", "until"), [(1, 5), (1, 1e9), (-1, 5), (-1, 0)])
def test_an_infinite_index_gives_the_regret_of_a_full_scan(arms, above, until):
    problem = bandits.BernoulliArms(np.linspace(0, 1, arms))
    scanned, listed, swept = (
        naive.finals(problem, kind(above, until), 8 * arms, 200)
        for kind in (Infinite, FastInfinite, FastestInfinite)
    )
    np.testing.assert_allclose(listed, scanned)
    assert naive.chance_of_same_law(swept, scanned) > 1e-4


@dataclass(frozen=True)
class Spread(bandits.IndexPolicy):
    def index(self, pulls, mean, variance, t):
        return mean + math.sqrt(8 * variance * math.log(t) / pulls) + 1 / pulls


@pytest.mark.parametrize("policy", [bandits.UCBV(), Spread()], ids=["rescaled", "as they are"])
def test_shifting_all_rewards_changes_nothing(policy):
    near, far = (
        naive.finals(
            bandits.BoundedArms(np.add(low, [0.3, 0.5, 0.6]), low, low + 1), policy, 2000, 40
        )
        for low in (0, 1e8)
    )
    assert far.mean() == pytest.approx(near.mean(), rel=0.01)


class Positive(bandits.IndexPolicy):
    def index(self, pulls, mean, variance, t):
        return math.log(mean) + 1 / pulls


def test_an_index_meets_only_statistics_that_its_arms_have():
    problem = bandits.BoundedArms([1.5, 1.8], low=1, high=2)
    plain, fast = (naive.finals(problem, Positive(), 50, 2, compiled=c) for c in (False, True))
    np.testing.assert_allclose(plain, fast)
