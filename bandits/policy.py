"""What a bandit policy is."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.random import Generator

import sims
from sims import PluginError

if TYPE_CHECKING:
    from bandits.setting import Setting

# An arm, how many times in a row to pull it, and any of the flags below.
Plan: TypeAlias = tuple[int, int, int]
NEW_ARM = 1  # first put a new arm from the reservoir under this number, dropping the old one
UNTIL_FAILURE = 2  # stop after the first reward of 0

RewardNeeds: TypeAlias = Literal["any", "sub-gaussian", "unit", "bernoulli"]

NOT_BOUND = (
    "this policy must be bound to a problem first: make it a parameter of the policy that calls "
    "it, or use bandits.Live"
)

_FILLED_IN = ("horizon", "arms", "beta", "alpha", "best_mean")


@dataclass(frozen=True)
class Policy(sims.Policy):
    """Base of bandit policies: write ``start``, ``choose`` and ``update``.

    Arms are numbered from 0, and ``t`` is the number of pulls so far. With infinitely many arms,
    choosing the first unused number draws a new arm. A policy that can commit to several pulls
    at once overrides ``plan`` and ``learn`` instead of ``choose`` and ``update``; each pair
    works through the other. A policy that is a parameter of this one is bound along with it.
    """

    works_on: ClassVar[Literal["finite", "infinite", "both"]] = "finite"
    # Rewards are rescaled from the problem's stated range to what is needed, or refused.
    # "unit" is [0, 1]; "sub-gaussian" is that, or a standard deviation of 1/2.
    needs_rewards: ClassVar[RewardNeeds] = "any"
    takes_new_arms: ClassVar[bool] = False  # it has ``open_arms``, so it suits GrowingArms
    follows_its_own_choices: ClassVar[bool] = False  # it cannot learn from pulls it did not plan
    bypassed_by: ClassVar = {"choose": ("plan",), "update": ("learn",)}

    # Set when the policy is bound.
    is_bound: ClassVar[bool] = False
    sample: ClassVar[int] = 0  # arms to draw from a reservoir before the first pull
    draws_arms: ClassVar[bool] = True  # it may go beyond its sample
    rewards_can_be_negative: ClassVar[bool] = True
    rewards_are_binary: ClassVar[bool] = False
    reward_range: ClassVar[tuple[float, float]] = (0.0, 1.0)  # as the policy sees them

    @property
    def has_own_plan(self) -> bool:
        return type(self).plan is not Policy.plan

    @property
    def has_own_learn(self) -> bool:
        return type(self).learn is not Policy.learn

    @property
    def keeps_a_schedule(self) -> bool:
        """Whether a reward out of turn would be booked to the wrong step of its plan."""
        return self.follows_its_own_choices and self.has_own_plan

    @property
    def sweeps(self) -> bool:
        """Whether the loop may reorder its pulls, as shortcuts/sweep.py explains."""
        return False

    def bind(self, setting: "Setting") -> "Policy":
        """Fill in any parameter called horizon, arms, beta, alpha or best_mean that is None."""
        names = [field.name for field in fields(self) if field.name in _FILLED_IN]
        return self.having(**{name: setting.tell(name, getattr(self, name)) for name in names})

    def missing_method(self) -> str | None:
        """The method that a subclass has yet to write, if any."""
        can_choose = type(self).choose is not Policy.choose or self.has_own_plan
        return None if can_choose else "choose(self, state, t, rng)"

    def start(self, arms: int) -> Any:
        """The state of a new run: an array, a tuple of arrays or a ``sims.State``."""
        return None

    def choose(self, state: Any, t: int, rng: Generator) -> int:
        """The arm to pull next."""
        if self.has_own_plan:
            arm, _, flags = self.plan(state, t, 1, rng)
            if flags & NEW_ARM:
                raise PluginError("a plan with NEW_ARM is no choice: call plan and learn instead")
            return int(arm)
        raise PluginError(NOT_BOUND)

    def update(self, state: Any, arm: int, reward: float) -> None:
        """Take in what ``arm`` paid."""
        if self.has_own_learn:
            self.learn(state, arm, 1, float(reward), float(reward) ** 2, None)  # type: ignore[arg-type]

    def plan(self, state: Any, t: int, limit: int, rng: Generator) -> Plan:
        """The next pulls: from 1 to ``limit`` of them, all of one arm."""
        arm = self.choose(state, t, rng)
        if arm != int(arm):
            raise PluginError("the policy chose arm {}, which is not a whole number", arm)
        return int(arm), 1, 0

    def learn(
        self, state: Any, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        """Take in the sum, and the sum of squares, of the rewards that a plan brought."""
        self.update(state, arm, total)

    def open_arms(self, state: Any, arms: int) -> None:
        """Choose only among the first ``arms`` arms. Called before any pull, then rising."""

    def recommend(self, state: Any, rng: Generator) -> int:
        """The arm to name as the best; -1 leaves it to the count of pulls."""
        return -1

    def trial_problems(self) -> list[tuple[sims.Problem, int]]:
        from bandits.problems.finite import BernoulliArms
        from bandits.problems.infinite import InfiniteArms

        means = np.array([0.3, 0.6, 0.5, 0.5, 0.1])
        return [(BernoulliArms(means), 400), (InfiniteArms(beta=1), 400)]
