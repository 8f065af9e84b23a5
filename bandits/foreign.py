"""Race a policy of river's, or one with SMPyBandits' methods, as it is."""

import copy
from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.random import Generator

from bandits.protocol import Policy
from bandits.setting import Setting
from sims import InputError


@dataclass(frozen=True)
class Foreign(Policy):
    """Another library's policy. Each run plays a copy of it, as plain Python, on raw rewards.

    ``sims.run`` and ``Live`` wrap one unasked. Use this to put one inside ``FirstArms``.
    """

    policy: Any

    compilable: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not is_policy(self.policy) or isinstance(self.policy, type):
            raise InputError(
                "Foreign takes an object with pull and update, or with choice and getReward"
            )

    @property
    def label(self) -> str:
        return type(self.policy).__name__

    def bind(self, setting: Setting) -> Policy:
        if (arms := getattr(self.policy, "nbArms", setting.arms)) != setting.arms:
            raise InputError(
                f"{self.label} was built for {arms} arms, and there are {setting.arms}"
            )
        return self

    def start(self, arms: int) -> tuple[Any, list[int]]:
        twin = copy.deepcopy(self.policy)
        if hasattr(twin, "startGame"):
            twin.startGame()
        return twin, list(range(arms))

    def choose(self, state: tuple[Any, list[int]], t: int, rng: Generator) -> int:
        twin, arms = state
        return twin.choice() if hasattr(twin, "getReward") else twin.pull(list(arms))  # type: ignore[no-any-return]

    def update(self, state: tuple[Any, list[int]], arm: int, reward: float) -> None:
        twin = state[0]
        (twin.getReward if hasattr(twin, "getReward") else twin.update)(arm, reward)


def is_policy(value: object) -> bool:
    """Whether this object or class has the methods of one of the two libraries."""
    ways = ("pull", "update"), ("choice", "getReward")
    return any(all(callable(getattr(value, name, None)) for name in way) for way in ways)


def as_policy(value: object) -> Foreign | None:
    is_foreign = is_policy(value) and not isinstance(value, type | Policy)
    return Foreign(value) if is_foreign else None
