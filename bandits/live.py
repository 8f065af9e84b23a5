"""Put a policy to work, one step at a time."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from bandits.binding import bound
from bandits.foreign import as_policy
from bandits.problems.rewards import Bernoulli, Rewards
from bandits.protocol import NEW_ARM, Policy
from bandits.setting import MAX_ARMS, Setting
from sims import InputError, PluginError, State
from sims.compiling.handles import held, hold
from sims.components import parts_of
from sims.engine.limits import HORIZON, whole
from sims.plugins.copies import fresh
from sims.plugins.fallback import compiled_if_it_can_be
from sims.plugins.mistakes import refuse_mistakes
from sims.plugins.promises import check_promises
from sims.plugins.stepper import Stepper
from sims.protocol import horizon_fact

_ROOM_WITH_NO_HORIZON = 10**9


class Live:
    """The same compiled policy as in a simulation: call ``choose``, then ``update``.

    ``arms`` is their number or their names. Left out, there are infinitely many, numbered from 0,
    and an unseen number asks for a new one. ``rewards`` states their kind and range: 0 or 1 by
    default, ``BetaRewards(least=0, most=5)`` for any in a range, or ``Gaussian(sd)``.

    With finitely many arms, most policies take updates late, in any order and for any arm, so a
    log can be replayed into a new ``Live``. Those that weigh rewards by their own choices refuse,
    and so does a second ``choose`` before their ``update``. It can be pickled and copied.

    >>> from bandits import Thompson
    >>> live = Live(Thompson(), ["red", "blue"], seed=1)
    >>> for _ in range(200):
    ...     arm = live.choose()
    ...     live.update(arm, arm == "blue")
    >>> live.choose()
    'blue'
    """

    def __init__(
        self,
        policy: Policy,
        arms: int | Iterable[Any] | None = None,
        *,
        horizon: int | None = None,
        rewards: Rewards | None = None,
        seed: int | None = None,
        compiled: bool | None = None,
    ) -> None:
        if not isinstance(rewards, Rewards | None):
            raise InputError(f"rewards should be a law, such as BetaRewards(), not {rewards!r}")
        self.pulls = 0
        self._rewards = rewards or Bernoulli()
        self._low, self._high = self._rewards.bounds
        self._is_infinite = arms is None
        self._names = _arm_names(arms)
        self._slots = {name: slot for slot, name in enumerate(self._names)}
        room = _ROOM_WITH_NO_HORIZON if horizon is None else whole("horizon", horizon, 1, HORIZON)
        facts = horizon_fact(horizon and room)
        setting = Setting(len(self._names) or None, room, self._rewards, facts=facts)
        rng = np.random.default_rng(seed)
        policy = as_policy(policy) or policy
        ready = bound(fresh(policy, rng), setting)
        refuse_mistakes(policy)
        self._offset, self._factor = setting.record.offset, setting.record.factor
        self._arms_seen, self._chosen = 0, -1
        self._draws_arms = self._is_infinite and ready.binding.draws_arms
        self._is_strict = self._draws_arms or any(
            isinstance(part, Policy) and part.follows_its_own_choices for part in parts_of(ready)
        )
        if self._is_infinite:  # a sampled arm gets its number when it is first chosen
            self._names = [None] * ready.binding.sample
        self._label = ready.label

        def start(is_compiled: bool) -> None:
            check_promises(ready, room, is_compiled)
            self._stepper = Stepper(_start, (ready,), len(self._names), rng, is_compiled)
            self._prepare()

        can_be = all(getattr(part, "compilable", True) for part in parts_of(ready))
        compiled_if_it_can_be(start, can_be and compiled, ready)

    def choose(self) -> Any:
        """The arm to pull next."""
        if self._is_strict and self._chosen >= 0:
            raise InputError(
                f"{self._label} must be told the reward of {self._names[self._chosen]!r} "
                "before it chooses again. Where rewards come late, use a policy such as Thompson"
            )
        slot, flags = self._choose()
        if self._draws_arms and (slot == len(self._names) or flags & NEW_ARM):
            self._draw_arm(slot)
        if not 0 <= slot < len(self._names):
            raise PluginError(f"the policy chose arm {slot}; it has {len(self._names)} arms")
        if self._names[slot] is None:
            self._draw_arm(slot)
        self._chosen = slot
        return self._names[slot]

    def update(self, arm: Any, reward: float) -> None:
        """Tell the policy what ``arm`` paid."""
        slot = self._slots.get(arm, -1)
        if slot < 0:
            raise InputError(f"{arm!r} is not one of the arms")
        if self._is_strict and slot != self._chosen:
            raise InputError("this policy can only be told about the arm that it has just chosen")
        try:
            is_possible = self._low <= reward <= self._high and not math.isinf(reward)
        except TypeError:
            raise InputError(f"the reward {reward!r} is not a number") from None
        if not is_possible:
            raise InputError(
                f"the reward {reward} is not a number in [{self._low:g}, {self._high:g}]: "
                "give Live the right rewards="
            )
        if self._rewards.is_bernoulli and reward not in (0, 1):
            raise InputError(f"the reward {reward} is not 0 or 1: give Live rewards=BetaRewards()")
        self._update(slot, (float(reward) - self._offset) * self._factor)
        self.pulls, self._chosen = self.pulls + 1, -1

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_choose": None, "_update": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(saved))  # so that even a shallow copy plays apart
        self._prepare()

    def _prepare(self) -> None:
        self._choose, self._update = (
            self._stepper.step(_choose),
            self._stepper.step(_update, 0, 0.0),
        )

    def _draw_arm(self, slot: int) -> None:
        if slot == len(self._names):
            self._names.append(None)
        self._slots.pop(self._names[slot], None)
        self._names[slot], self._slots[self._arms_seen] = self._arms_seen, slot
        self._arms_seen += 1


def _arm_names(arms: Any) -> list[Any]:
    if arms is None:
        return []
    if isinstance(arms, str) or not isinstance(arms, Iterable):
        return list(range(whole("arms", arms, 1, MAX_ARMS)))
    names = sorted(arms, key=repr) if isinstance(arms, set | frozenset) else list(arms)
    if not names or None in names or len(set(names)) < len(names):
        raise InputError(f"arms should be a count above 0, or distinct names, not {arms!r}")
    return names


@dataclass
class _Play(State):
    state: Any
    rng: Generator
    t: int = 0


def _start(policy: Policy, arms: int, rng: Generator) -> Any:
    return hold(_Play(policy.start(arms), rng))


def _choose(policy: Policy, handle: Any) -> tuple[int, int]:
    play = held(handle)
    slot, _, flags = policy.plan(play.state, play.t, 1, play.rng)
    return slot, flags


def _update(policy: Policy, handle: Any, slot: int, reward: float) -> None:
    play = held(handle)
    policy.learn(play.state, slot, 1, reward, reward * reward, play.rng)
    play.t += 1
