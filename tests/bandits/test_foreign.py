import numpy as np
import pytest

import bandits
import sims

ARMS = bandits.BernoulliArms([0.2, 0.5, 0.8])


class InTurn:
    """With SMPyBandits' methods, and no ``startGame`` to clear it between runs."""

    nbArms = 3

    def __init__(self):
        self.t = 0

    def choice(self):
        return self.t // 10 if self.t < 30 else 2

    def getReward(self, arm, reward):
        self.t += 1


class AtRandom(InTurn):
    def choice(self):
        return np.random.randint(3)  # noqa: NPY002


def regrets(policy, **options):
    return sims.run(ARMS, policy, 300, runs=30, **options).finals["value"]


def test_each_run_plays_a_fresh_copy():
    assert regrets(policy := InTurn()).tolist() == pytest.approx([10 * 0.6 + 10 * 0.3] * 30)
    assert policy.t == 0


def test_global_draws_follow_the_seed():
    first = regrets(AtRandom())
    assert first.equals(regrets(AtRandom()))
    assert first.nunique() > 10
    assert first.mean() == pytest.approx(300 * 0.3, abs=4 * first.sem())


def test_one_built_for_other_arms_is_refused():
    with pytest.raises(sims.InputError, match="built for 3 arms, and there are 2"):
        sims.run(bandits.BernoulliArms([0.1, 0.2]), InTurn(), 10)


def test_it_can_be_wrapped_and_used_live():
    problem, policy = bandits.InfiniteArms(), bandits.FirstArms(bandits.Foreign(InTurn()), arms=3)
    assert sims.run(problem, policy, 50, runs=3).finals["value"].min() > 0
    assert bandits.Live(InTurn(), ["a", "b", "c"]).choose() == "a"


@pytest.mark.parametrize("seed", [None, 1])
def test_rivers_epsilon_greedy_has_the_regret_of_its_rule(seed):
    """Even with a seed of its own, each run draws afresh."""
    river = pytest.importorskip("river.bandit")
    theirs = regrets(policy := river.EpsilonGreedy(epsilon=1, seed=seed))
    assert theirs.mean() == pytest.approx(300 * 0.3, abs=4 * theirs.sem())
    assert theirs.nunique() > 10
    assert theirs.equals(regrets(policy))
    assert regrets(river.ThompsonSampling(pytest.importorskip("river.proba").Beta())).mean() < 20
