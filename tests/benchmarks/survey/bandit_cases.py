"""The survey's case for each bandit policy."""

import numpy as np

import bandits
from tests.benchmarks import plain, plain_contextual
from tests.benchmarks.survey.size import SMALL, Size, built

NEEDED = {
    "bandits.FirstArms": {"policy": {"use": "bandits.KLUCB"}},
    "bandits.GrowingArms": {"policy": {"use": "bandits.Thompson"}},
    "bandits.Doubling": {"policy": {"use": "bandits.MOSS"}},
    "bandits.UCBE": {"a": 10},
}


def size_of(kind, name, scale):
    make = _contextual if issubclass(kind, bandits.ContextualPolicy) else _bandit
    return make(kind, {"use": name, **NEEDED.get(name, {})}, scale)


def _bandit(kind, policy, scale):
    horizon, arms = 7000 * scale, 7 if scale == SMALL else 70
    problem, text = {"use": "bandits.RandomArms", "arms": arms}, f"{arms} arms"
    if kind.works_on == "infinite":
        problem, text = {"use": "bandits.InfiniteArms", "beta": 1.5}, "β = 1.5"
        arms = built(problem).bind(built(policy), horizon).policy.sample or 10
    loop = "thompson" if "Thompson" in str(policy) else "ucb1"

    def baseline():
        means, rng = np.linspace(0, 1, arms), np.random.default_rng(0)
        unscanned = arms if loop == "ucb1" else 0  # its first pulls compare nothing
        pulls = 10**6 // arms
        return lambda: getattr(plain, loop)(means, unscanned + pulls, rng), pulls / horizon

    named = f"plain.{loop}, {arms:,} arms"
    return Size(problem, policy, horizon, f"{text}, {horizon:,} pulls", named, baseline)


def _contextual(kind, policy, scale):
    rounds, rng = 700 * scale, np.random.default_rng(0)
    law = "LinearArms" if kind().needs_rewards == "any" else "LogisticArms"
    problem = {"use": f"bandits.{law}", "arms": 7, "features": 17}

    def baseline():
        return lambda: plain_contextual.linear(*plain_contextual.draw(7, 17, rounds, rng)[:2]), 1

    text = f"7 arms, 17 features, {rounds:,} rounds"
    return Size(problem, policy, rounds, text, "plain LinUCB", baseline)
