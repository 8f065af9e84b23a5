"""Policies that draw a mean for each arm from its posterior, and pull the highest."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.random import Generator

from bandits.policies.bases.chances import untried_first
from bandits.policies.bases.untried import Untried, new_untried
from bandits.protocol import Plan, Policy
from bandits.shortcuts.quadrature import chances_of_highest, new_normals
from bandits.shortcuts.thinning import Thinning, new_thinning
from sims import Flags, Floats, Ints, State

_POSTERIOR = ("draw", "log_kernel", "log_normaliser", "log_slope", "centre_and_spread")


@dataclass
class Beliefs(State):
    thinning: Thinning
    untried: Untried
    waiting: Any  # a subclass's own


def new_beliefs(arms: int, waiting: Any) -> Beliefs:
    return Beliefs(new_thinning(arms), new_untried(arms), waiting)


@dataclass(frozen=True)
class PosteriorSampling(Policy):
    """A subclass describes a log-concave posterior, given an arm's pulls and total reward.

    Rewards of 0 must be the worst that can happen to the posterior's lower tail.
    """

    lowest: ClassVar[float] = -math.inf  # the posterior's support
    highest: ClassVar[float] = math.inf
    pulls_needed: ClassVar[int] = 0  # 1 where an arm has no posterior until it is pulled
    takes_new_arms: ClassVar[bool] = True

    # The shortcut draws from these in place of ``draw``, so all must describe one posterior.
    _bypassed_by: ClassVar[Any] = {
        method: tuple(other for other in _POSTERIOR if other != method)
        for method in ("draw", "centre_and_spread")
    }

    def draw(self, pulls: float, total: float, rng: Generator) -> float:
        raise NotImplementedError

    def log_kernel(self, mean: float, pulls: float, total: float) -> float:
        """The log density at ``mean``, less ``log_normaliser``."""
        raise NotImplementedError

    def log_normaliser(self, pulls: float, total: float) -> float:
        raise NotImplementedError

    def log_slope(self, mean: float, pulls: float, total: float) -> float:
        """The derivative of the log density."""
        raise NotImplementedError

    def centre_and_spread(self, pulls: float, total: float) -> tuple[float, float]:
        """The posterior's mean and standard deviation."""
        raise NotImplementedError

    def is_log_concave(self, pulls: float, total: float) -> bool:
        return pulls >= self.pulls_needed

    def laws(self, pulls: Floats, totals: Floats) -> Any:
        """The arms' posteriors, for quadrature.py. These are normal."""
        laws = new_normals(len(pulls))
        for arm in range(len(pulls)):
            if pulls[arm] >= self.pulls_needed:
                centre, spread = self.centre_and_spread(pulls[arm], totals[arm])
                laws.put(arm, centre, spread)
        return laws

    @property
    def skips(self) -> bool:
        return not self.binding.rewards_can_be_negative

    def start(self, arms: int) -> Beliefs:
        return new_beliefs(arms, None)

    def open_arms(self, state: Beliefs, arms: int) -> None:
        state.untried.open(arms)
        state.thinning.open(self, arms)

    def plan(self, state: Beliefs, t: int, limit: int, rng: Generator) -> Plan:
        if self.pulls_needed and state.untried.left:
            return state.untried.pick(rng), 1, 0
        arm, pulls = state.thinning.plan(self, limit, rng)
        return arm, pulls, 0

    def learn(
        self, state: Beliefs, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        if self.pulls_needed and state.thinning.pulls[arm] == 0:
            state.untried.remove(arm)
        state.thinning.learn(self, arm, pulls, total)

    def choice_probabilities(self, state: Beliefs, t: int, offered: Flags) -> Floats:
        pulls, totals = state.thinning.pulls, state.thinning.totals
        chances, has_untried = untried_first(pulls, offered)
        if self.pulls_needed and has_untried:
            return chances
        return chances_of_highest(self.laws(pulls, totals), offered)

    def choose_among(self, state: Beliefs, t: int, offered: Flags, rng: Generator) -> int:
        pulls, totals = state.thinning.pulls, state.thinning.totals
        best, chosen = (False, -math.inf), 0
        for arm in range(len(offered)):
            if offered[arm]:
                is_new = pulls[arm] < self.pulls_needed
                draw = rng.random() if is_new else self.draw(pulls[arm], totals[arm], rng)
                if (is_new, draw) > best:
                    best, chosen = (is_new, draw), arm
        return chosen

    def choose_several(self, state: Beliefs, t: int, chosen: Ints, rng: Generator) -> None:
        state.thinning.choose_several(self, chosen, rng)

    def carry_over(self, old: Beliefs, new: Beliefs, arms: Ints) -> None:
        for place, arm in reversed(list(enumerate(arms))):
            if pulls := int(old.thinning.pulls[arm]):
                total = old.thinning.totals[arm]
                PosteriorSampling.learn(self, new, place, pulls, total, total, None)  # type: ignore[arg-type]

    @property
    def _takes_batches(self) -> bool:
        return True
