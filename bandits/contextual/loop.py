"""The loop for contexts and late rewards: show a round, take a choice, and teach what is due."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.random import Generator

from bandits.contextual.pending import Pending, Timing, new_pending
from bandits.contextual.protocol import Context, ContextualPolicy
from sims import Component, Floats, PluginError, Run, borrowed
from sims.numerics.draws import draw_weighted

LEAST_CHANCE = 1e-12


class Source(Protocol):
    """What the loop asks of a problem. ``world`` is the problem's own state in a run."""

    def reveal(self, world: Any, t: int, context: Context, run: Run) -> None: ...

    def pay(self, world: Any, arm: int, run: Run) -> tuple[float, float]:
        """The arm's gap to the best on offer, and its reward. A traced run records them."""


@dataclass(frozen=True)
class Feedback(Component):
    """How rewards reach the policy: when, and as ``(reward - offset) * factor``."""

    timing: Timing
    offset: float
    factor: float
    room: int  # for awaited rewards
    keeps_arms: bool  # see ``new_pending``
    keeps_log: bool = False  # in ``run.details``


def play_rounds(
    source: Source,
    world: Any,
    feedback: Feedback,
    policy: ContextualPolicy,
    state: Any,
    context: Context,
    run: Run,
) -> None:
    is_late = feedback.timing.is_late  # or else no queue need be compiled
    pending: Any = new_pending(feedback.room, context, feedback.keeps_arms) if is_late else None
    _play(source, world, feedback, policy, state, context, pending, run)


def _play(
    source: Source,
    world: Any,
    feedback: Feedback,
    policy: ContextualPolicy,
    state: Any,
    context: Context,
    pending: Pending,
    run: Run,
) -> None:
    world, state, context = borrowed(world), borrowed(state), borrowed(context)
    timing, pending = feedback.timing, borrowed(pending)
    regret, checkpoint, batch_end = 0.0, 0, timing.batch
    for t in range(run.horizon):
        run.tick(t)
        source.reveal(world, t, context, run)
        if policy.weighs_rewards or feedback.keeps_log:
            arm, context.probability = choice_and_chance(policy, state, context, t, run.rng)
        else:
            arm = checked_choice(policy.choose(state, context, t, run.rng), context)

        gap, reward = source.pay(world, arm, run)
        regret += gap
        if t + 1 == run.steps[checkpoint]:
            run.scores[0, checkpoint], checkpoint = regret, checkpoint + 1
        if feedback.keeps_log:
            _write_row(run, t, context, arm, reward)

        reward = (reward - feedback.offset) * feedback.factor
        if timing.is_late:
            pending.put(timing, t, timing.due(t, run.feedback), context, arm, reward)
            if t + 1 == batch_end:
                batch_end += timing.batch
                while pending.is_due(timing, t + 1):
                    arm, reward = pending.take(timing)
                    policy._learn(state, pending.context, arm, reward, run.rng)
        else:
            policy._learn(state, context, arm, reward, run.rng)


def checked_choice(arm: int, context: Context) -> int:
    if context.is_limited and 0 <= arm < len(context.offered) and not context.offered[arm]:
        raise PluginError("the policy chose arm {}, which is not in context.offered", arm)
    return arm


def choice_and_chance(
    policy: ContextualPolicy, state: Any, context: Context, t: int, rng: Generator
) -> tuple[int, float]:
    """An arm and its probability, which is at least ``LEAST_CHANCE`` so that it can divide."""
    chances = policy.choice_probabilities(state, context, t)
    check_chances(chances, context)
    if policy._draws_from_probabilities:
        arm = draw_weighted(chances, rng)
    else:
        arm = checked_choice(policy.choose(state, context, t, rng), context)
    if not 0 <= arm < len(context.offered):
        raise PluginError("the policy chose arm {}; the arms are 0 to {}", arm, len(chances) - 1)
    return arm, max(chances[arm], LEAST_CHANCE)


def check_chances(chances: Floats, context: Context) -> None:
    total = 0.0
    if len(chances) == len(context.offered):
        for arm in range(len(chances)):
            is_possible = chances[arm] == 0 or (chances[arm] > 0 and context.offered[arm])
            total += chances[arm] if is_possible else math.nan
    if not abs(total - 1) < 1e-6:
        raise PluginError("the policy should give the arms on offer probabilities that sum to 1")


def _write_row(run: Run, t: int, context: Context, arm: int, reward: float) -> None:
    """The arm, its reward and probability, the features, and each arm's offer and features."""
    width = len(run.details) // run.horizon
    row, place = run.details[t * width : (t + 1) * width], 3
    row[0], row[1], row[2] = arm, reward, context.probability
    for value in context.features:
        row[place], place = value, place + 1
    for other in range(len(context.offered) if place < width else 0):
        row[place], place = context.offered[other], place + 1
        for value in context.arm_features[other]:
            row[place], place = value, place + 1
