"""Chernoff's stopping rule, which makes any way of pulling arms err with a chance under δ.

Stop once the best arm so far beats each other arm by a likelihood ratio above a threshold. A wrong
stop needs the true best arm and one of the others to stray from their means by that much, so each
threshold below bounds, at all times, the straying of two arms, but for a chance of δ/(arms - 1).
"""

import math
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from bandits.policies.bases.tallies import Tallies, new_tallies
from bandits.problems.families import BernoulliFamily, Family, GaussianFamily
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import Component, State, compile_options

USUAL_DELTA = 0.05


def told_delta(setting: Setting, given: float | None) -> float:
    """A policy's own δ, or else that of FixedConfidence, or else the usual one."""
    is_known = given is not None or "delta" in setting.facts
    return float(setting.tell("delta", given)) if is_known else USUAL_DELTA


@dataclass(frozen=True)
class Threshold(Component):
    """Garivier and Kaufmann's (2016) ``ln((1 + ln t) / δ)``, which is common but has no proof."""

    floor: float  # the least that the threshold can be

    def at(self, pulls: float, other_pulls: float, t: int) -> float:
        return self.floor + math.log1p(math.log(t))


@dataclass(frozen=True)
class _ForUnitRewards(Threshold):
    """By Krichevsky and Trofimov's mixture, as in Garivier and Kaufmann's theorem 10."""

    def at(self, pulls: float, other_pulls: float, t: int) -> float:
        return self.floor + math.log(4 * math.sqrt(pulls * other_pulls))


@dataclass(frozen=True)
class _ForGaussians(Threshold):
    """By Robbins's (1970) normal mixture."""

    def at(self, pulls: float, other_pulls: float, t: int) -> float:
        spread = math.log((1 + pulls) * (1 + other_pulls)) / 2
        return (self.floor + spread) * (1 + 1 / min(pulls, other_pulls))


@dataclass(frozen=True)
class _ForAnyFamily(Threshold):
    """Kaufmann and Koolen (2021), Journal of Machine Learning Research 22, theorem 7."""

    def at(self, pulls: float, other_pulls: float, t: int) -> float:
        return self.floor + 3 * math.log((1 + math.log(pulls)) * (1 + math.log(other_pulls)))


def proven_threshold(family: Family, arms: int, delta: float) -> Threshold:
    level = math.log(max(arms - 1, 1)) - math.log(delta)
    if isinstance(family, BernoulliFamily):
        return _ForUnitRewards(level)
    if isinstance(family, GaussianFamily):
        return _ForGaussians(level)
    x = (_undo_log(1 + level / 2) + math.log(math.pi**2 / 3)) / 2
    if x < 1 / math.log(1.5) + math.log(math.log(1.5)):
        return _ForAnyFamily(6 * (x - math.log(math.log(1.5))))
    return _ForAnyFamily(4 * math.exp(1 / _undo_log(x)) * _undo_log(x))


def _undo_log(x: float) -> float:
    """The u ≥ 1 with ``u - ln u = x``, approached from above."""
    u = 2 * x
    for _ in range(100):
        u = x + math.log(u)
    return u


@dataclass
class Watch(State):
    inner: Any
    tallies: Tallies
    pulls: int = 0
    best: int = -1  # the arm with the highest mean, or -1 where that may have changed
    second: float = 0.0  # no other arm's mean is higher than this
    rival: int = 0  # the arm that last stood in the way, and usually still does


@dataclass(frozen=True)
class ChernoffStopping(Policy):
    """``policy``, tested after each pull. The test sees ``(reward - offset) * factor``."""

    policy: Policy
    family: Family
    threshold: Threshold
    offset: float
    factor: float

    def start(self, arms: int) -> Watch:
        return Watch(self.policy.start(arms), new_tallies(arms))

    def plan(self, state: Watch, t: int, limit: int, rng: Generator) -> Plan:
        return self.policy.plan(state.inner, t, 1, rng)

    def learn(
        self, state: Watch, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        self.policy.learn(state.inner, arm, pulls, total, squares, rng)
        state.tallies.add(arm, 1, (total - self.offset) * self.factor)
        state.pulls += 1
        if arm != state.best:
            state.second = max(state.second, state.tallies.mean(arm))
        if state.best >= 0 and state.tallies.mean(state.best) < state.second:
            state.best = -1

    def is_sure(self, state: Watch) -> bool:
        is_blocked = state.best >= 0 and not self._are_apart(state, state.best, state.rival)
        return not is_blocked and self._beats_all(state)

    def recommend(self, state: Watch, rng: Generator) -> int:
        return state.tallies.best_arm(rng)

    @compile_options(inline=False)
    def _beats_all(self, state: Watch) -> bool:
        tallies, best, second = state.tallies, 0, -math.inf
        for arm in range(1, len(tallies.pulls)):
            second = max(second, min(tallies.mean(arm), tallies.mean(best)))
            best = arm if tallies.mean(arm) > tallies.mean(best) else best
        for arm in range(len(tallies.pulls)):
            if arm != best and not self._are_apart(state, best, arm):
                state.best, state.second, state.rival = best, second, arm
                return False
        return True

    def _are_apart(self, state: Watch, ahead: int, behind: int) -> bool:
        family, tallies = self.family, state.tallies
        pulls, other_pulls = tallies.pulls[ahead], tallies.pulls[behind]
        if pulls == 0 or other_pulls == 0:
            return False
        mean, other_mean = tallies.mean(ahead), tallies.mean(behind)
        # A bound with no logarithm: KL is at most the squared gap over twice the least variance.
        squares = pulls * other_pulls * (mean - other_mean) ** 2
        least = min(family.variance(mean), family.variance(other_mean))
        if squares <= 2 * least * (pulls + other_pulls) * self.threshold.floor:
            return False
        pooled = (pulls * mean + other_pulls * other_mean) / (pulls + other_pulls)
        ratio = pulls * family.divergence(mean, pooled)
        ratio += other_pulls * family.divergence(other_mean, pooled)
        return bool(ratio > self.threshold.at(pulls, other_pulls, state.pulls))
