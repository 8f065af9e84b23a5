"""Pull the arm with the highest upper confidence bound on a linear reward.

A width takes a product with a matrix, but a bound on it takes none. So widths are worked out only
for the arms whose bound reaches the best score so far, which changes no choice.
"""

import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.contextual.models.linear import LinearModel, Regressions
from bandits.contextual.policies.choices import highest_arm
from bandits.contextual.policies.scans import Scan, new_scan
from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.policies.bases.chances import on_the_highest
from sims import Floats, Ints, derived
from sims.numerics.maxima import (
    LANES,
    at_least,
    count_at_least,
    first_at_least,
    largest,
    lowest_bit,
    pick,
)


@dataclass(frozen=True)
class Optimistic(ContextualPolicy):
    """A subclass binds the ``model``, and says how many widths of ``optimism`` an arm gets."""

    model: LinearModel = derived()

    def optimism(self, fit: Regressions, arm: int) -> float:
        raise NotImplementedError

    def start(self, arms: int, features: int) -> Scan:
        return new_scan(self.model, arms, features)

    def choose(self, state: Scan, context: Context, t: int, rng: Generator) -> int:
        arms, means = len(context.offered), self.model.predict(state.fit, context)
        if not state.is_full():
            return self._bounded_choice(state, means, arms, rng)
        self._score_all(state, means, arms)
        return highest_arm(state.scores, context.offered, rng)

    def update(self, state: Scan, context: Context, arm: int, reward: float) -> None:
        self.model.learn(state.fit, context, arm, reward, 1.0)

    def scores(self, state: Scan, context: Context) -> Floats:
        """Every arm's upper confidence bound."""
        arms = len(context.offered)
        self._score_all(state, self.model.predict(state.fit, context), arms)
        return state.scores[:arms].copy()

    def choice_probabilities(self, state: Scan, context: Context, t: int) -> Floats:
        return on_the_highest(self.scores(state, context), context.offered)

    def carry_over(self, old: Scan, new: Scan, arms: Ints) -> None:
        self.model.carry_over(old.fit, new.fit, arms)

    def _score(self, fit: Regressions, means: Floats, arm: int) -> float:
        return float(means[arm] + self.optimism(fit, arm) * self.model.width(fit, arm))

    def _score_all(self, state: Scan, means: Floats, arms: int) -> None:
        for arm in range(arms):
            is_offered = means[arm] != -math.inf
            state.scores[arm] = self._score(state.fit, means, arm) if is_offered else -math.inf

    def _bounded_choice(self, state: Scan, means: Floats, arms: int, rng: Generator) -> int:
        model, fit, scores, examined = self.model, state.fit, state.scores, 0
        fit.own.measure()
        for arm in range(arms):
            scores[arm] = means[arm] + self.optimism(fit, arm) * model.widest(fit, arm)
        first = first_at_least(means, arms, largest(means, arms))
        best = own_score = self._score(fit, means, first)
        if count_at_least(scores, arms, best) == 1:
            state.note(0, arms)
            return first
        for start in range(0, arms, LANES):
            mask = at_least(scores, start, arms, best)
            while mask:
                arm, mask = start + lowest_bit(mask), mask & (mask - 1)
                if arm != first:
                    scores[arm], examined = self._score(fit, means, arm), examined + 1
                    best = max(best, scores[arm])
                    model.note_waste(fit, arm, state.rounds)
        scores[first] = own_score
        state.note(examined, arms)
        return pick(scores, arms, best, rng)[0]
