"""Linear Thompson sampling, with few draws.

An arm's own weights enter only through its score, so one normal stands for them all. An arm that
needs a draw above 3 to win gets one with a known small chance: those events are found by geometric
waits, and otherwise such an arm is passed over. Shared weights are drawn whole, once in a round.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bandits.contextual.models.linear import Form, LinearModel, Penalty, Regressions
from bandits.contextual.policies.choices import highest_arm
from bandits.contextual.policies.scans import Scan, new_scan
from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.setting import Setting
from bandits.shortcuts.quadrature import chances_of_highest, new_normals
from sims import Floats, Ints, Positive, derived
from sims.numerics.draws import draw_wait
from sims.numerics.maxima import LANES, at_least, first_at_least, largest, lowest_bit
from sims.numerics.normals import normal_beyond
from sims.numerics.vectors import dot

_CUT = 3.0
_PAST_CUT = math.erfc(_CUT / math.sqrt(2)) / 2


@dataclass(frozen=True)
class LinearThompson(ContextualPolicy):
    """Draw weights from ``N(θ, scale² A⁻¹)`` in each round, and pull the arm that they favour.

    θ and A are those of ridge regression with this ``penalty``, and ``form`` is that of
    ``LinearModel``. ``scale`` is in the rewards' own units; for the posterior, it is the noise.

    Agrawal and Goyal (2013), International Conference on Machine Learning.
    """

    scale: Positive = 1.0
    penalty: Penalty = 1.0
    form: Form | None = None
    model: LinearModel = derived()

    def bind(self, setting: Setting) -> ContextualPolicy:
        return self.having(model=LinearModel(self.penalty, self.form).bind(setting))

    def start(self, arms: int, features: int) -> Scan:
        return new_scan(self.model, arms, features)

    def choose(self, state: Scan, context: Context, t: int, rng: Generator) -> int:
        arms, means = len(context.offered), self.model.predict(state.fit, context)
        if self.model.has_shared:
            self._add_shared_draw(state.fit, means, rng)
        if not state.is_full():
            return self._thinned_choice(state, means, arms, rng)
        for arm in range(arms):
            state.scores[arm] = rng.standard_normal()
        for arm in range(arms):
            state.scores[arm] = self._score(state.fit, means, arm, state.scores[arm])
        return highest_arm(state.scores, context.offered, rng)

    def update(self, state: Scan, context: Context, arm: int, reward: float) -> None:
        self.model.learn(state.fit, context, arm, reward, 1.0)

    def choice_probabilities(self, state: Scan, context: Context, t: int) -> Floats:
        means, laws = self.model.predict(state.fit, context), new_normals(len(context.offered))
        for arm in range(len(context.offered)):
            if context.offered[arm]:
                laws.put(arm, means[arm], self.scale * self.model.width(state.fit, arm))
        return chances_of_highest(laws, context.offered)

    def carry_over(self, old: Scan, new: Scan, arms: Ints) -> None:
        self.model.carry_over(old.fit, new.fit, arms)

    def _offers(self, method: str) -> bool:
        """Scores that share weights are not independent, and their chances have no formula."""
        is_unknown = method == "choice_probabilities" and self.model.has_shared
        return super()._offers(method) and not is_unknown

    def _score(self, fit: Regressions, means: Floats, arm: int, draw: float) -> float:
        return float(means[arm] + draw * self.scale * math.sqrt(fit.own.variance(arm)))

    def _thinned_choice(self, state: Scan, means: Floats, arms: int, rng: Generator) -> int:
        own, scores, examined = state.fit.own, state.scores, 0
        reach = self.scale * own.measure()
        for arm in range(arms):
            scores[arm] = means[arm] + _CUT * reach * own.norms[arm]
        if state.wait < 0:
            state.wait = draw_wait(_PAST_CUT, rng)
        while state.wait < arms:
            scores[state.wait] = math.inf
            state.wait += 1 + draw_wait(_PAST_CUT, rng)
        state.wait -= arms
        chosen = first = first_at_least(means, arms, largest(means, arms))
        best, ties = self._score(state.fit, means, first, rng.standard_normal()), 1
        for start in range(0, arms, LANES):
            mask = at_least(scores, start, arms, best)
            mask &= ~(int(start <= first < start + LANES) << (first & (LANES - 1)))
            while mask:
                arm, mask = start + lowest_bit(mask), mask & (mask - 1)
                draw = normal_beyond(_CUT, rng) if scores[arm] == math.inf else _short_of_cut(rng)
                if means[arm] + max(draw, 0.0) * reach * own.norms[arm] >= best:
                    score = self._score(state.fit, means, arm, draw)
                    examined += 3  # a width costs as much as three draws
                    ties = 1 if score > best else ties + int(score == best)
                    if score > best or (score == best and rng.random() * ties < 1):
                        best, chosen = score, arm
                if self.model.has_own:
                    own.note_waste(arm, state.rounds)
                examined += 1
        state.note(examined // 3, arms)
        return chosen

    def _add_shared_draw(self, fit: Regressions, means: Floats, rng: Generator) -> None:
        normals = np.zeros(len(fit.shared_weights))
        for k in range(len(normals)):
            normals[k] = self.scale * rng.standard_normal()
        draw = fit.shared.draw(0, normals)
        for arm in range(len(fit.leftovers)):
            means[arm] += dot(fit.leftovers[arm], draw)


def _short_of_cut(rng: Generator) -> float:
    while True:
        draw = rng.standard_normal()
        if draw <= _CUT:
            return draw
