"""What every contextual problem shares."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

import sims
from bandits.contextual.binding import bound_in_context, note_if_it_insists, patient
from bandits.contextual.loop import Feedback, play_rounds
from bandits.contextual.pending import Timing
from bandits.contextual.protocol import LARGEST, Context, ContextualPolicy, new_context
from bandits.problems.rewards import Bernoulli, Rewards
from bandits.setting import Setting
from bandits.traces import pull_table, record_pulls
from sims import Count, Floats, InputError, Ints, Match, PluginError, Run, State, derived
from sims.compiling.fingerprints import code_fingerprint
from sims.components import is_compilable
from sims.engine.limits import whole
from sims.numerics.draws import draw_below
from sims.numerics.fused import Total, fused
from sims.numerics.selection import first_numbers
from sims.plugins.wrappers import overrides
from sims.protocol import horizon_fact


@dataclass
class World(State):
    hidden: Any  # what ``start`` gave
    means: Floats
    order: Ints  # of the arms, for drawing those on offer
    best: float = 0.0


@dataclass(frozen=True)
class ContextualProblem(sims.Problem):
    """Base of contextual problems: give ``arms`` and ``features``, and write ``draw``.

    Give ``arm_features`` too if each arm has some of its own. With ``offered``, so many arms are
    on offer in each round, at random. Regret is against each round's best arm on offer.
    """

    rewards: Rewards = field(default=Bernoulli(), kw_only=True, repr=False)
    offered: Count | None = field(default=None, kw_only=True)
    sizes: tuple[int, int, int] = derived()
    feedback: Feedback = derived()
    is_checked: bool = derived(False)

    def start(self, rng: Generator) -> Any:
        """Whatever is drawn once in a run, such as the true weights."""
        return None

    def draw(self, hidden: Any, t: int, context: Context, means: Floats, rng: Generator) -> None:
        """Fill in the context of round ``t``, and each arm's mean reward in it."""
        raise PluginError("a contextual problem needs a draw method")

    def measures(self) -> tuple[int, int, int]:
        """The arms, the features of a round, and those of each arm."""
        arms, features, arm_features = (
            whole(name, getattr(self, name, 0), least, 10**8)
            for name, least in (("arms", 1), ("features", 0), ("arm_features", 0))
        )
        return arms, features, arm_features

    def seen_without_context(self) -> Rewards:
        """The law of an arm's rewards, as a context-free policy is told it."""
        return self.rewards

    def bind(self, policy: sims.Policy, horizon: int | None) -> Match:
        return self.bind_with(Timing(), policy, horizon)

    def bind_with(self, timing: Timing, policy: sims.Policy, horizon: int | None) -> Match:
        if horizon is None:
            raise InputError(f"{self.label} needs a horizon: the number of rounds in a run")
        arms, features, arm_features = sizes = self.measures()
        if self.offered is not None and self.offered > arms:
            raise InputError(f"{self.label}: offered should be at most the {arms:,} arms")
        self.rewards.require_arms(arms)
        is_checked = overrides(self, "draw")
        is_limited = self.offered is not None or (
            is_checked and "offered" in code_fingerprint(type(self).draw).attributes
        )
        is_contextual = isinstance(policy, ContextualPolicy)
        law, facts = (
            self.rewards if is_contextual else self.seen_without_context(),
            horizon_fact(horizon),
        )
        setting = Setting(
            arms, horizon, law, features=features, arm_features=arm_features, facts=facts
        )
        ready, record = bound_in_context(policy, setting, is_limited), setting.record
        ready = patient(ready, setting) if timing.is_late or is_limited else ready
        if is_limited:
            note_if_it_insists(ready, setting)
        room, keeps_arms = timing.room(horizon), is_limited or arm_features > 0
        feedback = Feedback(timing, record.offset, record.factor, room, keeps_arms)
        numbers = (room + 2) * (8 + features + keeps_arms * arms * (arm_features + 1))
        return Match(
            self.having(sizes=sizes, feedback=feedback, is_checked=is_checked),
            ready,
            horizon,
            unit="rounds",
            told=tuple(setting.told.values()),
            notes=tuple(dict.fromkeys(record.notes)),
            compilable=is_compilable(ready),
            memory=8 * (numbers + record.numbers + arms * (features + 20)),
        )

    def simulate(self, policy: ContextualPolicy, run: Run) -> None:
        arms, features, arm_features = self.sizes
        world = World(self.start(run.instance), np.zeros(arms), first_numbers(arms))
        state, context = policy.start(arms, features), new_context(arms, features, arm_features)
        play_rounds(self, world, self.feedback, policy, state, context, run)

    def reveal(self, world: World, t: int, context: Context, run: Run) -> None:
        arms, means = len(world.order), world.means
        if self.offered is not None or self.is_checked:
            self._offer(world.order, context, run.instance)
        self.draw(world.hidden, t, context, means, run.instance)
        if self.is_checked:
            self._check(context, means)
        if self.offered is not None or self.is_checked:
            context.is_limited = False
            for arm in range(arms):
                if not context.offered[arm]:
                    means[arm], context.is_limited = -math.inf, True
        world.best = _highest(means)
        if self.is_checked and world.best == -math.inf:
            raise PluginError("no arm is on offer in round {}", t)

    def pay(self, world: World, arm: int, run: Run) -> tuple[float, float]:
        if not 0 <= arm < len(world.order):
            raise PluginError(
                "the policy chose arm {}; the arms are 0 to {}", arm, self.sizes[0] - 1
            )
        mean = world.means[arm]
        reward = self.rewards.pay(arm, mean, 1, run.feedback)[0]
        if run.is_traced():
            record_pulls(run, arm, 1, reward, mean, world.best, False)
        return world.best - mean, reward

    def trace_table(self, policy: ContextualPolicy, log: Floats, cuts: Ints) -> pd.DataFrame:
        return pull_table(log, cuts)

    def _offer(self, order: Ints, context: Context, rng: Generator) -> None:
        for arm in range(len(order)):
            context.offered[arm] = self.offered is None
        if self.offered is not None:
            for place in range(self.offered):
                other = place + draw_below(len(order) - place, rng)
                order[place], order[other] = order[other], order[place]
                context.offered[order[place]] = True

    def _check(self, context: Context, means: Floats) -> None:
        for value in context.features:
            _check_feature(value)
        for arm in range(len(context.offered)):
            for value in context.arm_features[arm]:
                _check_feature(value)
            is_possible = self.rewards.low <= means[arm] <= self.rewards.high
            if context.offered[arm] and not (is_possible and abs(means[arm]) <= LARGEST):
                raise PluginError("an arm has mean {}, which its rewards cannot have", means[arm])


@fused
def _highest(means: Floats) -> Total:
    return means.max()


def _check_feature(value: float) -> None:
    if not abs(value) <= LARGEST:
        raise PluginError("the problem drew the feature {}; the limit is 1e100", value)
