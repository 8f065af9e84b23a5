"""Infinitely many arms."""

import dataclasses
import math
from typing import ClassVar

from numpy.random import Generator

import sims
from bandits.problems.arms import Arms, new_arms
from bandits.problems.base import NEVER, BanditProblem
from bandits.problems.reservoirs import AnyReservoir, Power, Reservoir
from sims import Fact, InputError, Match, PluginError, Positive, Run, derived

_SPARE_ARMS = 4


@dataclasses.dataclass(frozen=True)
class InfiniteArms(BanditProblem):
    """A new arm can be drawn from a reservoir at any time; regret is against the reservoir's best.

    With no ``reservoir``, it is ``Power(beta, best_mean)``. With one, ``beta`` and ``alpha``
    describe its upper tail, in place of what it knows or estimates.

    No policy's regret grows more slowly than ``horizon^(β/(β+1))``: Wang, Audibert and Munos
    (2008), Advances in Neural Information Processing Systems 21.
    """

    beta: Positive | None = None
    reservoir: AnyReservoir | None = None
    best_mean: Positive | None = None
    alpha: Positive | None = None
    source: Reservoir = derived()
    ceiling: float = derived(1.0)

    is_infinite: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reservoir is not None and self.best_mean is not None:
            raise InputError("InfiniteArms: a reservoir has its own best mean; leave best_mean out")
        if (self.best_mean or 1) > 1:
            raise InputError(f"InfiniteArms: best_mean should be at most 1, not {self.best_mean}")
        source = self.reservoir or Power(self.beta or 1.0, self.best_mean or 1.0)
        source.require_within(*self.rewards.bounds)
        if math.isinf(source.best_mean):
            raise InputError(f"InfiniteArms: {source.label} has no best mean: use RandomArms")
        object.__setattr__(self, "source", source)
        object.__setattr__(self, "ceiling", float(source.best_mean))

    def bind(self, policy: sims.Policy, horizon: int | None) -> Match:
        match, facts = super().bind(policy, horizon), self.facts()
        if type(self) is InfiniteArms:  # it reads only ``source``, so one loop serves any β or none
            match = dataclasses.replace(match, problem=match.problem.having(beta=None))
        if "beta" not in facts or facts["beta"].origin == "estimated":
            return match
        beta, bound = facts["beta"].value, None
        is_sharp = self.rewards.is_bernoulli and self.ceiling == 1
        if is_sharp and "alpha" in facts and facts["alpha"].origin != "estimated":
            bound = match.horizon * critical_gap(match.horizon, facts["alpha"].value, beta)
        return dataclasses.replace(match, exponent=beta / (beta + 1), lower_bound=bound)

    def arm_count(self) -> None:
        return None

    def facts(self) -> dict[str, Fact]:
        given = None if self.reservoir is None else self.beta
        facts = {"best_mean": Fact(self.ceiling), **self.source.tail(given)}
        if self.rewards.low >= 0:
            facts["farthest_mean"] = Fact(self.ceiling)
        if given is not None:
            facts["beta"] = Fact(given, "given")
        if self.alpha is not None:
            facts["alpha"] = Fact(self.alpha, "given")
        return facts

    def renew(self, arms: Arms, arm: int, run: Run) -> None:
        if self.names_an_arm:
            pulls = arms.pulls[arm] + run.rng.random()
            if pulls > arms.dropped_pulls:
                arms.dropped_pulls, arms.dropped_mean = pulls, arms.means[arm]
        arms.means[arm], arms.pulls[arm] = self.draw_mean(run.instance), 0
        arms.count = max(arms.count, arm + 1)

    def draw_arms(self, sample: int, rng: Generator) -> Arms:
        arms = new_arms(sample, sample + _SPARE_ARMS)
        for arm in range(sample):
            arms.means[arm] = self.draw_mean(rng)
        return arms

    def draw_mean(self, rng: Generator) -> float:
        mean = self.checked(self.source.draw(rng))
        if mean > self.ceiling:
            raise PluginError("the reservoir drew {}, above its best_mean {}", mean, self.ceiling)
        return mean

    def change(self, arms: Arms, t: int, rng: Generator) -> tuple[float, int]:
        return self.ceiling, NEVER


def critical_gap(horizon: int, alpha: float, beta: float) -> float:
    """ζ: the least regret for each pull on Bernoulli arms whose best mean is 1, in the limit.

    Chan and Hu, arXiv:1805.11793.
    """
    return float(((beta + 1) / (alpha * horizon)) ** (1 / (beta + 1)))
