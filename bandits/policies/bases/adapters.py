"""Adapters for a policy inside a user's wrapper: to rescale its rewards, and to check turns."""

from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from bandits.protocol import Plan, Policy
from sims import Flags, Floats, Ints, PluginError, State


@dataclass(frozen=True)
class _Adapter(Policy):
    policy: Policy

    @property
    def label(self) -> str:
        return self.policy.label

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "policy" not in vars(self):  # as while it is being copied
            raise AttributeError(name)
        return getattr(self.policy, name)


@dataclass(frozen=True)
class Rescaled(_Adapter):
    """``policy``, shown ``(reward - offset) * factor``."""

    offset: float
    factor: float

    def start(self, arms: int) -> Any:
        return self.policy.start(arms)

    def choose(self, state: Any, t: int, rng: Generator) -> int:
        return self.policy.choose(state, t, rng)

    def update(self, state: Any, arm: int, reward: float) -> None:
        self.policy.update(state, arm, (reward - self.offset) * self.factor)

    def plan(self, state: Any, t: int, limit: int, rng: Generator) -> Plan:
        # One at a time: a sum of squares cannot be shifted without losing its digits.
        return self.policy.plan(state, t, 1, rng)

    def learn(
        self, state: Any, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        mean = (total / pulls - self.offset) * self.factor
        spread = (squares - total * total / pulls) * self.factor**2 if pulls > 1 else 0.0
        self.policy.learn(state, arm, pulls, mean * pulls, spread + mean * mean * pulls, rng)

    def update_weighted(self, state: Any, arm: int, reward: float, probability: float) -> None:
        self.policy.update_weighted(state, arm, (reward - self.offset) * self.factor, probability)

    def choice_probabilities(self, state: Any, t: int, offered: Flags) -> Floats:
        return self.policy.choice_probabilities(state, t, offered)

    def carry_over(self, old: Any, new: Any, arms: Ints) -> None:
        self.policy.carry_over(old, new, arms)

    def open_arms(self, state: Any, arms: int) -> None:
        self.policy.open_arms(state, arms)

    def recommend(self, state: Any, rng: Generator) -> int:
        return self.policy.recommend(state, rng)

    def is_sure(self, state: Any) -> bool:
        return self.policy.is_sure(state)

    def choose_several(self, state: Any, t: int, chosen: Ints, rng: Generator) -> None:
        self.policy.choose_several(state, t, chosen, rng)


@dataclass
class Turn(State):
    inner: Any
    chosen: int = -1

    def begin(self, arm: int) -> None:
        if self.chosen >= 0:
            raise PluginError("a held policy must be told each reward before it chooses again")
        self.chosen = arm

    def end(self, arm: int) -> None:
        if arm != self.chosen:
            raise PluginError("a held policy can only be told about the arm that it just chose")
        self.chosen = -1


@dataclass(frozen=True)
class InTurn(_Adapter):
    """``policy``, which must be told the reward of each choice before it makes the next."""

    follows_its_own_choices = True

    def start(self, arms: int) -> Turn:
        return Turn(self.policy.start(arms))

    def choose(self, state: Turn, t: int, rng: Generator) -> int:
        arm = self.policy.choose(state.inner, t, rng)
        state.begin(arm)
        return arm

    def update(self, state: Turn, arm: int, reward: float) -> None:
        state.end(arm)
        self.policy.update(state.inner, arm, reward)

    def plan(self, state: Turn, t: int, limit: int, rng: Generator) -> Plan:
        arm, pulls, flags = self.policy.plan(state.inner, t, limit, rng)
        state.begin(arm)
        return arm, pulls, flags

    def learn(
        self, state: Turn, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        state.end(arm)
        self.policy.learn(state.inner, arm, pulls, total, squares, rng)

    def recommend(self, state: Turn, rng: Generator) -> int:
        return self.policy.recommend(state.inner, rng)

    def is_sure(self, state: Turn) -> bool:
        return self.policy.is_sure(state.inner)
