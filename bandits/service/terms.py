"""What a live policy was set up with, and the rewards that it accepts."""

import math
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from bandits.contextual.binding import bound_in_context
from bandits.contextual.protocol import LARGEST, ContextualPolicy
from bandits.problems.rewards import Bernoulli, BetaRewards, Gaussian, Rewards
from bandits.service.steps import Steps
from bandits.setting import Record, Setting
from sims import InputError
from sims.plugins.copies import fresh
from sims.protocol import horizon_fact

_ROOM_WITH_NO_HORIZON = 10**9


@dataclass(frozen=True)
class Terms:
    policy: Any  # as the user gave it
    horizon: int | None
    rewards: Rewards
    features: int
    feature_names: list[Any] | None
    arm_features: int
    compiled: bool | None

    def begin(self, arms: int | None, rng: Generator) -> tuple[Steps, Record]:
        """A new state, for so many arms."""
        room, facts = self.horizon or _ROOM_WITH_NO_HORIZON, horizon_fact(self.horizon)
        sizes = {"features": self.features, "arm_features": self.arm_features}
        setting = Setting(arms, room, self.rewards, facts=facts, **sizes)  # type: ignore[arg-type]
        ready: Any = bound_in_context(fresh(self.policy, rng), setting, arms is not None)
        count = ready.policy.binding.sample if arms is None else arms
        steps = Steps(ready, (count, self.features, self.arm_features), room, rng, self.compiled)
        return steps, setting.record

    def checked_reward(self, given: Any) -> float:
        if self.rewards.is_bernoulli and (given is True or given is False):  # the usual case
            return 1.0 if given else 0.0
        low, high = self.rewards.bounds
        try:
            reward = float(None if isinstance(given, str | bytes) else given)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"the reward {given!r} is not a number") from None
        if math.isinf(high - low) and not abs(reward) <= LARGEST:
            raise InputError(f"the reward {given} is not a number within ±1e100")
        if not low <= reward <= high:
            raise InputError(
                f"the reward {given} is not a number in [{low:g}, {high:g}]: "
                "give Live the right rewards="
            )
        if self.rewards.is_bernoulli and reward not in (0, 1):
            raise InputError(f"the reward {given} is not 0 or 1: give Live rewards=BetaRewards()")
        return reward


def usual_rewards(policy: Any) -> Rewards:
    """0 or 1; but for a contextual policy, as much as it can take."""
    needs = policy.needs_rewards if isinstance(policy, ContextualPolicy) else "bernoulli"
    return {"bernoulli": Bernoulli(), "unit": BetaRewards()}.get(needs, Gaussian())


def checked_probability(given: Any) -> float:
    try:
        if 0 < given <= 1:
            return float(given)
    except (TypeError, ValueError):
        pass
    raise InputError(f"the probability should be a number in (0, 1], not {given!r}")
