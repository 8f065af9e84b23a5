"""Adapters for the contextual loop: for a policy that ignores the context, and for a plug-in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.policies.bases.chances import on_the_highest
from bandits.protocol import Policy
from sims import Floats, Ints, PluginError, derived
from sims.compiling.copies import private_copy
from sims.components import parts_of
from sims.numerics.draws import draw_weighted

MOST_TRIES = 100


@dataclass(frozen=True)
class Blind(ContextualPolicy):
    """A context-free policy, in rounds that may have contexts, late rewards or absent arms."""

    policy: Policy
    may_be_limited: bool = derived(False)
    picks_among: bool = derived(False)

    @property
    def label(self) -> str:
        return self.policy.label

    @property
    def weighs_rewards(self) -> bool:  # type: ignore[override]
        return weighs_rewards(self.policy)

    def start(self, arms: int, features: int) -> Any:
        return self.policy.start(arms)

    def choose(self, state: Any, context: Context, t: int, rng: Generator) -> int:
        if self.may_be_limited and context.is_limited:
            if self.picks_among:
                return self.policy.choose_among(state, t, context.offered, rng)
            return self._insist(state, context, t, rng)
        return self.policy.plan(state, t, 1, rng)[0]

    def _learn(self, state: Any, context: Context, arm: int, reward: float, rng: Generator) -> None:
        if self.weighs_rewards:
            self.policy.update_weighted(state, arm, reward, context.probability)
        else:
            self.policy.learn(state, arm, 1, reward, reward * reward, rng)

    def choice_probabilities(self, state: Any, context: Context, t: int) -> Floats:
        return self.policy.choice_probabilities(state, t, context.offered)

    def carry_over(self, old: Any, new: Any, arms: Ints) -> None:
        self.policy.carry_over(old, new, arms)

    def _offers(self, method: str) -> bool:
        return not keeps_turns(self.policy) and self.policy._offers(method)

    def _insist(self, state: Any, context: Context, t: int, rng: Generator) -> int:
        for _ in range(MOST_TRIES):
            arm = self.policy.plan(state, t, 1, rng)[0]
            if not 0 <= arm < len(context.offered) or context.offered[arm]:
                return arm
        return draw_weighted(on_the_highest(np.zeros(len(context.offered)), context.offered), rng)


def weighs_rewards(policy: Policy) -> bool:
    return policy._offers("update_weighted") and policy._offers("choice_probabilities")


def keeps_turns(policy: Policy) -> bool:
    """Whether a bound policy needs the reward of each choice before it makes the next."""
    parts = (part for part in parts_of(policy) if isinstance(part, Policy))
    return any(part.follows_its_own_choices for part in parts) and not weighs_rewards(policy)


@dataclass(frozen=True)
class Shielded(ContextualPolicy):
    """A plug-in, which may keep or change its own copy of each context."""

    policy: ContextualPolicy

    @property
    def label(self) -> str:
        return self.policy.label

    @property
    def weighs_rewards(self) -> bool:  # type: ignore[override]
        parts = parts_of(self.policy)
        return any(isinstance(part, ContextualPolicy) and part.weighs_rewards for part in parts)

    def start(self, arms: int, features: int) -> Any:
        return self.policy.start(arms, features)

    def choose(self, state: Any, context: Context, t: int, rng: Generator) -> int:
        arm = self.policy.choose(state, private_copy(context), t, rng)
        if arm != int(arm):
            raise PluginError("the policy chose arm {}, which is not a whole number", arm)
        return int(arm)

    def _learn(self, state: Any, context: Context, arm: int, reward: float, rng: Generator) -> None:
        self.policy.update(state, private_copy(context), arm, reward)

    def choice_probabilities(self, state: Any, context: Context, t: int) -> Floats:
        return self.policy.choice_probabilities(state, private_copy(context), t)

    def carry_over(self, old: Any, new: Any, arms: Ints) -> None:
        self.policy.carry_over(old, new, arms)

    def _offers(self, method: str) -> bool:
        return self.policy._offers(method)
