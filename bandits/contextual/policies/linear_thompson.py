"""Linear Thompson sampling, with few draws.

An arm's own weights enter only through its score, so one normal stands for them all. An arm that
needs a draw above 3 to win gets one with a known small chance: those events are found by geometric
waits, and otherwise such an arm is passed over. Shared weights are drawn whole, once in a round.
"""

import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.contextual.models.linear import Form, LinearModel, Penalty, Regressions
from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.setting import Setting
from bandits.shortcuts.quadrature import chances_of_highest, new_normals
from sims import Floats, Ints, Positive, State, compile_options, derived
from sims.numerics.draws import draw_wait
from sims.numerics.maxima import (
    LANES,
    at_least,
    first_at_least,
    largest,
    lowest_bit,
    pick,
    with_padding,
)
from sims.numerics.memory import zeros
from sims.numerics.padded import reflect_rows
from sims.numerics.vectors import dot

_CUT = 3.0
_PAST_CUT = math.erfc(_CUT / math.sqrt(2)) / 2


@dataclass
class Draws(State):
    fit: Regressions
    scores: Floats
    wait: int = -1  # the arms to pass before one draws past the cut


@dataclass(frozen=True)
class LinearThompson(ContextualPolicy):
    """Draw weights from ``N(θ, scale² A⁻¹)`` in each round, and pull the arm that they favour.

    θ and A are those of ridge regression with this ``penalty``, and ``form`` is that of
    ``LinearModel``. ``scale`` is in the rewards' own units; the posterior has the noise's deviation.

    Agrawal and Goyal (2013), International Conference on Machine Learning.
    """

    scale: Positive = 1.0
    penalty: Penalty = 1.0
    form: Form | None = None
    model: LinearModel = derived()

    def bind(self, setting: Setting) -> ContextualPolicy:
        return self.having(model=LinearModel(self.penalty, self.form).bind(setting))

    def start(self, arms: int, features: int) -> Draws:
        return Draws(self.model.start(arms, features), zeros(with_padding(arms)))

    def choose(self, state: Draws, context: Context, t: int, rng: Generator) -> int:
        own, scores, arms = state.fit.own, state.scores, len(context.offered)
        means, reach = self.model.predict(state.fit, context), self.scale * own.length
        if self.model.has_shared:
            self._add_shared_draw(state.fit, means, rng)
        first = first_at_least(means, arms, largest(means, arms))
        best = means[first] + self.scale * math.sqrt(own.variance(first)) * rng.standard_normal()
        for arm in range(arms):
            scores[arm] = means[arm] + _CUT * reach * own.norms[arm]
        if state.wait < 0:
            state.wait = draw_wait(_PAST_CUT, rng)
        while state.wait < arms:
            scores[state.wait] = math.inf
            state.wait += 1 + draw_wait(_PAST_CUT, rng)
        state.wait -= arms
        scores[first] = best
        for start in range(0, arms, LANES):
            mask = at_least(scores, start, arms, best)
            while mask:
                arm, mask = start + lowest_bit(mask), mask & (mask - 1)
                if arm != first:
                    draw = _past_cut(rng) if scores[arm] == math.inf else _short_of_cut(rng)
                    scores[arm] = means[arm] + max(draw, 0.0) * reach * own.norms[arm]
                    if scores[arm] >= best:
                        scores[arm] = means[arm] + draw * self.scale * math.sqrt(own.variance(arm))
                        best = max(best, scores[arm])
                    if self.model.has_own:
                        own.note_waste(arm)
        return pick(scores, arms, best, rng)[0]

    def update(self, state: Draws, context: Context, arm: int, reward: float) -> None:
        self.model.learn(state.fit, context, arm, reward, 1.0)

    def choice_probabilities(self, state: Draws, context: Context, t: int) -> Floats:
        means, laws = self.model.predict(state.fit, context), new_normals(len(context.offered))
        for arm in range(len(context.offered)):
            if context.offered[arm]:
                laws.put(arm, means[arm], self.scale * self.model.width(state.fit, arm))
        return chances_of_highest(laws, context.offered)

    def carry_over(self, old: Draws, new: Draws, arms: Ints) -> None:
        self.model.carry_over(old.fit, new.fit, arms)

    def _offers(self, method: str) -> bool:
        """Scores that share weights are not independent, and their chances have no formula."""
        is_unknown = method == "choice_probabilities" and self.model.has_shared
        return super()._offers(method) and not is_unknown

    def _add_shared_draw(self, fit: Regressions, means: Floats, rng: Generator) -> None:
        shared, size = fit.shared, len(fit.shared_weights)
        for k in range(size):
            shared.rooted[k] = self.scale * rng.standard_normal()
        reflect_rows(shared.roots, 0, size, shared.rooted, 0.0, shared.gains)
        for arm in range(len(fit.leftovers)):
            means[arm] += dot(fit.leftovers[arm], shared.gains)


def _short_of_cut(rng: Generator) -> float:
    while True:
        draw = rng.standard_normal()
        if draw <= _CUT:
            return draw


@compile_options(inline=False)
def _past_cut(rng: Generator) -> float:
    """Marsaglia (1964), Technometrics 6(1)."""
    while True:
        excess = rng.standard_exponential() / _CUT
        if 2 * rng.standard_exponential() > excess * excess:
            return _CUT + excess
