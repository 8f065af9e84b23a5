"""Pull the arm with the highest upper confidence bound on a linear reward.

A width takes a product with a matrix, but a bound on it takes none. So widths are worked out only
for the arms whose bound reaches the best score so far, which changes no choice.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bandits.contextual.models.linear import LinearModel, Regressions
from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.policies.bases.chances import on_the_highest
from sims import Floats, Ints, State, derived
from sims.numerics.maxima import (
    LANES,
    at_least,
    count_at_least,
    first_at_least,
    largest,
    lowest_bit,
    pick,
    with_padding,
)
from sims.numerics.memory import zeros


@dataclass
class Bounds(State):
    fit: Regressions
    scores: Floats


@dataclass(frozen=True)
class Optimistic(ContextualPolicy):
    """A subclass binds the ``model``, and says how many widths of ``optimism`` an arm gets."""

    model: LinearModel = derived()

    def optimism(self, fit: Regressions, arm: int) -> float:
        raise NotImplementedError

    def start(self, arms: int, features: int) -> Bounds:
        return Bounds(self.model.start(arms, features), zeros(with_padding(arms)))

    def choose(self, state: Bounds, context: Context, t: int, rng: Generator) -> int:
        model, fit, scores, arms = self.model, state.fit, state.scores, len(context.offered)
        means = model.predict(fit, context)
        for arm in range(arms):
            scores[arm] = means[arm] + self.optimism(fit, arm) * model.widest(fit, arm)
        first = first_at_least(means, arms, largest(means, arms))
        if count_at_least(scores, arms, means[first]) == 1:
            return first
        best = means[first] + self.optimism(fit, first) * model.width(fit, first)
        scores[first] = best
        for start in range(0, arms, LANES):
            mask = at_least(scores, start, arms, best)
            while mask:
                arm, mask = start + lowest_bit(mask), mask & (mask - 1)
                if arm != first and scores[arm] >= best:
                    scores[arm] = means[arm] + self.optimism(fit, arm) * model.width(fit, arm)
                    best = max(best, scores[arm])
                    model.note_waste(fit, arm)
        return pick(scores, arms, best, rng)[0]

    def update(self, state: Bounds, context: Context, arm: int, reward: float) -> None:
        self.model.learn(state.fit, context, arm, reward, 1.0)

    def scores(self, state: Bounds, context: Context) -> Floats:
        """Every arm's upper confidence bound."""
        fit, scores = state.fit, np.zeros(len(context.offered))
        means = self.model.predict(fit, context)
        for arm in range(len(scores)):
            scores[arm] = -math.inf
            if context.offered[arm]:
                scores[arm] = means[arm] + self.optimism(fit, arm) * self.model.width(fit, arm)
        return scores

    def choice_probabilities(self, state: Bounds, context: Context, t: int) -> Floats:
        return on_the_highest(self.scores(state, context), context.offered)

    def carry_over(self, old: Bounds, new: Bounds, arms: Ints) -> None:
        self.model.carry_over(old.fit, new.fit, arms)
