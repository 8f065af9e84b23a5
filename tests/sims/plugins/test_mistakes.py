from dataclasses import dataclass

import pytest

import bandits
import sims
from tests.sims.toys import Coin, Guesser


@dataclass(frozen=True)
class Unannotated(Guesser):
    heads = 0.9


class Undecorated(Guesser):
    heads: float = 0.9


class Short(sims.Problem):
    def simulate(self, run):
        pass


@dataclass(frozen=True)
class Holder(Guesser):
    inner: sims.Component | None = None


@pytest.mark.parametrize("policy", [Unannotated(), Undecorated(), Holder(inner=Unannotated())])
def test_a_default_that_would_be_ignored_is_refused(policy):
    with pytest.raises(sims.PluginError, match="sets heads, but its base's default"):
        sims.run(Coin(), policy, 1)


def test_wrong_arguments_are_blamed_on_the_users_line():
    with pytest.raises(sims.PluginError, match=r"mistakes.py, line.*take \(self, policy, run\)"):
        sims.run(Short(), Guesser(), 1)


def test_a_forgotten_return_is_named():
    class Silent(bandits.IndexPolicy):
        def index(self, pulls, mean, variance, t):
            mean + 1

    class Sometimes(bandits.IndexPolicy):
        def index(self, pulls, mean, variance, t):
            return mean if t else None

    problem = bandits.BernoulliArms([0.5])
    with pytest.raises(sims.PluginError, match=r"Silent\.index should return a number"):
        sims.run(problem, Silent(), 3)
    assert sims.run(problem, Sometimes(), 3, 1, compiled=False).scores["mean"][0] == 0


def test_a_class_in_place_of_a_part_is_named():
    with pytest.raises(sims.InputError, match=r"build one, as Guesser\(\)"):
        Holder(inner=Guesser)


@pytest.mark.parametrize(
    ("base", "name"),
    [(bandits.UCB1, "update"), (bandits.Thompson, "choose"), (bandits.Thompson, "draw")],
)
def test_a_method_that_a_shortcut_would_bypass_is_refused(base, name):
    mine = type("Mine", (base,), {name: lambda self, *given: 0})
    with pytest.raises(sims.PluginError, match=rf"Mine.{name} would be bypassed.*from Po"):
        sims.run(bandits.BernoulliArms([0.5]), mine(), 3)


@pytest.mark.parametrize("base", [bandits.Bernoulli, bandits.Gaussian])
def test_so_is_a_reward_laws_draw(base):
    def run(base):
        law = type("Mine", (base,), {"draw": lambda self, mean, rng: mean})()
        return sims.run(bandits.FixedArms([0.5], rewards=law), bandits.UCB1(), 3, 1, compiled=False)

    with pytest.raises(sims.PluginError, match="write draw_many too, or start from Rewards"):
        run(base)
    assert len(run(bandits.BetaRewards).scores) == 1
