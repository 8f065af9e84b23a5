import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.problems.infinite import critical_gap
from bandits.protocol import NEW_ARM, UNTIL_FAILURE, Plan, Policy
from bandits.setting import Setting
from sims import Positive, State, derived


@dataclass
class Losses(State):
    """An arm's pulls, and the sum and sum of squares of ``1 - reward``."""

    pulls: float = 0.0
    total: float = 0.0
    squares: float = 0.0
    arm: int = 0  # its number for ``choose``, which gives each new arm a new one

    def add(self, pulls: int, total: float, squares: float) -> None:
        self.pulls += pulls
        self.total += pulls - total
        self.squares += (pulls - total) - (total - squares)

    def lower_bound(self, width: float) -> float:
        """``max(x / b, x - c sd / √pulls)`` for mean loss x, with ``b = c = width``."""
        mean = self.total / self.pulls
        variance = max(self.squares / self.pulls - mean * mean, 0.0)
        return max(mean / width, mean - width * math.sqrt(variance / self.pulls))


def confidence_width(given: float | None, setting: Setting) -> float:
    """ln ln n, and at least 1, unless given."""
    return given or math.log(max(math.log(setting.tell("horizon")), math.e))


@dataclass(frozen=True)
class CBT(Policy):
    """Confidence bound target: stay with an arm until its loss is surely above a ``target``.

    With mean loss x and deviation sd over s pulls, the arm is dropped once
    ``max(x / b, x - c sd / √s)`` exceeds the target; ``b = c = width``, by default ln ln n.
    The default target is ``ζ = ((β + 1) / (α n))^(1/(β+1))``, which attains the lower bound
    ``n ζ`` on Bernoulli arms. The paper's best arms have no loss; where ours do, we add it.

    Chan and Hu, arXiv:1805.11793.
    """

    target: Positive | None = None
    width: Positive | None = None
    beta: Positive | None = None
    alpha: Positive | None = None
    goal: float = derived()
    confidence: float = derived()

    works_on = "infinite"
    needs_rewards = "unit"

    def bind(self, setting: Setting) -> Policy:
        confidence, goal = confidence_width(self.width, setting), self.target
        if goal is None:
            horizon, beta = setting.tell("horizon"), setting.tell("beta", self.beta)
            gap = critical_gap(horizon, setting.tell("alpha", self.alpha), beta)
            record = setting.record
            goal = 1 - (setting.tell("best_mean") - record.offset - gap) * record.factor
        return self.having(goal=goal, confidence=confidence)

    def start(self, arms: int) -> Losses:
        return Losses()

    def choose(self, state: Losses, t: int, rng: Generator) -> int:
        if self.plan(state, t, 1, rng)[2] & NEW_ARM:
            state.arm += 1
        return state.arm

    def plan(self, state: Losses, t: int, limit: int, rng: Generator) -> Plan:
        # A success only lowers the bound, so the arm is safe until it fails.
        if state.pulls and state.lower_bound(self.confidence) > self.goal:
            state.pulls = state.total = state.squares = 0.0
            return 0, limit, NEW_ARM | UNTIL_FAILURE
        return 0, limit, UNTIL_FAILURE

    def learn(
        self, state: Losses, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        state.add(pulls, total, squares)
