"""A bound policy and its state, stepped from Python. Nothing here checks its arguments."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.random import Generator

from bandits.contextual.adapters import Blind
from bandits.contextual.loop import check_chances, checked_choice, choice_and_chance
from bandits.contextual.protocol import Context, ContextualPolicy, new_context
from sims import Floats, Ints, State
from sims.compiling.handles import held, hold
from sims.components import is_compilable
from sims.numerics.memory import read_row
from sims.numerics.vectors import copy
from sims.plugins.copies import holds_plugin
from sims.plugins.fallback import compiled_if_it_can_be
from sims.plugins.promises import check_promises
from sims.plugins.stepper import Stepper


@dataclass
class Play(State):
    state: Any
    context: Context
    rng: Generator
    t: int = 0  # the rewards learnt


class Steps:
    """``context`` shares its arrays with the compiled code: fill them, and then take a step."""

    def __init__(
        self,
        policy: ContextualPolicy,
        sizes: tuple[int, int, int],
        horizon: int,
        rng: Generator,
        compiled: bool | None,
    ) -> None:
        self.policy = policy

        def start(is_compiled: bool) -> None:
            check_promises(policy, horizon, is_compiled)
            self.is_compiled = is_compiled
            self._stepper = Stepper(_start, (policy,), sizes, rng, is_compiled)
            self._forget_steps()
            if holds_plugin(policy):  # so that none is refused once it is too late to fall back
                _ = self.choose, self.learn, policy._offers("choice_probabilities") and self.chances

        can_be = is_compilable(policy)
        compiled_if_it_can_be(start, can_be and compiled, policy)

    @property
    def play(self) -> Play:
        play: Play = self._stepper.contents()
        return play

    @play.setter
    def play(self, play: Play) -> None:
        self._stepper.replace(play)
        self._forget_steps()

    @functools.cached_property
    def context(self) -> Context:
        return self.play.context

    @functools.cached_property
    def choose(self) -> Callable[[bool], tuple[int, float]]:
        """From whether the offer is limited: the arm, and its probability if that is weighed."""
        return self._stepper.step(_choose, False)

    @functools.cached_property
    def plan(self) -> Callable[[], tuple[int, int]]:
        """On a reservoir: the arm and its flags."""
        return self._stepper.step(_plan)

    @functools.cached_property
    def learn(self) -> Callable[[int, float, float, bool], None]:
        return self._stepper.step(_learn, 0, 0.0, 0.0, False)

    @functools.cached_property
    def chances(self) -> Callable[[bool], Floats]:
        return self._stepper.step(_chances, False)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """``function(policy, handle, ...)``, compiled if the policy is."""
        return self._stepper.step(function, *arguments)(*arguments)

    def learn_rows(self, arms: Ints, outcomes: Floats, features: Floats, own: Floats) -> None:
        """``outcomes`` are each row's reward and probability; ``own`` has its arms' features."""
        for first in range(0, len(arms), 10_000):  # so that Ctrl-C gets in
            rows = slice(first, first + 10_000)
            self.call(
                _learn_rows,
                *(np.array(a[rows], order="C") for a in (arms, outcomes, features, own)),
            )

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("policy", "is_compiled", "_stepper")}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self.policy = cast(ContextualPolicy, self._stepper.parts[0])

    def _forget_steps(self) -> None:
        for name in "context", "choose", "plan", "learn", "chances":
            vars(self).pop(name, None)


def _start(policy: ContextualPolicy, sizes: tuple[int, int, int], rng: Generator) -> Any:
    arms, features, arm_features = sizes
    return hold(Play(policy.start(arms, features), new_context(arms, features, arm_features), rng))


def _choose(policy: ContextualPolicy, handle: Any, is_limited: bool) -> tuple[int, float]:
    play = held(handle)
    context = play.context
    context.is_limited = is_limited
    if policy.weighs_rewards:
        return choice_and_chance(policy, play.state, context, play.t, play.rng)
    return checked_choice(policy.choose(play.state, context, play.t, play.rng), context), 1.0


def _plan(policy: Blind, handle: Any) -> tuple[int, int]:
    play = held(handle)
    arm, _, flags = policy.policy.plan(play.state, play.t, 1, play.rng)
    return arm, flags


def _learn(
    policy: ContextualPolicy, handle: Any, arm: int, reward: float, chance: float, is_limited: bool
) -> None:
    play = held(handle)
    play.context.probability, play.context.is_limited = chance, is_limited
    policy._learn(play.state, play.context, arm, reward, play.rng)
    play.t += 1


def _chances(policy: ContextualPolicy, handle: Any, is_limited: bool) -> Floats:
    play = held(handle)
    play.context.is_limited = is_limited
    chances = policy.choice_probabilities(play.state, play.context, play.t)
    check_chances(chances, play.context)
    return chances.copy()


def _learn_rows(
    policy: ContextualPolicy,
    handle: Any,
    arms: Ints,
    outcomes: Floats,
    features: Floats,
    own: Floats,
) -> None:
    context = held(handle).context
    for row in range(len(arms)):
        read_row(context.features, features, row)
        for arm in range(own.shape[1]):
            copy(context.arm_features[arm], own[row, arm])
        _learn(policy, handle, arms[row], outcomes[row, 0], outcomes[row, 1], False)
