"""Fixed Share."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.ewa import EWA, RATES, Pace, scale_of
from experts.rules.grids import ShareGrid, share_out
from experts.rules.rounds import Round
from experts.rules.tuned import tuned
from experts.setting import Setting
from sims import Floats
from sims.numerics import vectors
from sims.numerics.exponentials import summed_weights
from sims.numerics.memory import zeros

_SHARES = 4  # on the grid: 1e-4 to 0.1


def _share_of(candidate: Any) -> Any:
    return 10.0 ** (candidate % _SHARES - _SHARES)


@dataclass
class Shares(sims.State):
    posterior: Floats  # in proportion to v
    prior: Floats
    pace: Pace
    share: float
    floor: float  # share / N
    mass: float = 1.0  # the sum of the posterior

    def mix(self, weights: Floats, mass: float, factor: float) -> None:
        """Write w, times ``mass``, given that ``factor * posterior`` sums to that."""
        share_out(weights, self.posterior, self.floor * mass, (1 - self.share) * factor)


@dataclass(frozen=True)
class FixedShare(Rule):
    """Exponential weights that forget, so as to follow a best expert that changes.

    After each round ``v ∝ w exp(learning_rate * r)`` and ``w = share / N + (1 - share) v``. With
    η the rate, α the share and S the span of the losses, regret against any sequence of experts
    with m switches is at most
    ``((m + 1) ln N + m ln(1/α) + (T - 1 - m) ln(1/(1 - α))) / η + η S² T / 8``.

    A parameter left out is tuned online, as in `EWA`; shares of 0.0001 to 0.1 are tried.

    >>> import experts
    >>> rule = experts.FixedShare(learning_rate=50.0, share=0.1)
    >>> experts.blend([[0, 1], [0, 1]], [1, 1], rule).weights[1].round(2).tolist()
    [0.05, 0.95]

    Herbster and Warmuth (1998), Machine Learning 32(2).
    """

    learning_rate: sims.Positive | None = None
    share: sims.Probability | None = None

    def bind(self, setting: Setting) -> Rule:
        if self.share is not None and self.share < 1e-200:  # weights would underflow for good
            return EWA(self.learning_rate).bind(setting)
        candidates = (1 if self.learning_rate else RATES) * (1 if self.share else _SHARES)
        if type(self) is FixedShare and candidates == RATES * _SHARES and setting.uses_gradient:
            rates, shares = np.divmod(np.arange(candidates), _SHARES)
            grid = ShareGrid(scale_of(rates), setting.make_judge(), _share_of(shares))
            return grid.having(setting=setting)
        rule = super().bind(setting)
        return tuned(rule, candidates) if candidates > 1 else rule

    def start(self, experts: int) -> Shares:
        weights = zeros(experts)
        vectors.fill(weights, 1 / experts)
        pace = Pace(1.0 if self.learning_rate is None else self.learning_rate, 1.0, 0.0)
        share = 0.0 if self.share is None else self.share
        return Shares(weights, zeros(experts), pace, share, share / experts, 1.0)

    def vary(self, state: Shares, candidate: int) -> None:
        if self.share is None:
            state.share = _share_of(candidate)
            state.floor = state.share / len(state.prior)
            candidate //= _SHARES
        state.pace.vary(candidate)

    def choose(self, state: Shares, round: Round, rng: np.random.Generator) -> None:
        state.mix(round.weights, state.mass, 1.0)

    def update(self, state: Shares, round: Round) -> None:
        if self.learning_rate is None:
            state.pace.follow(round)
        state.mix(state.prior, 1.0, 1 / state.mass)
        rate = state.pace.rate
        state.mass = summed_weights(state.posterior, round.regrets, rate, state.prior, 0.0)[1]

    def has_bound(self) -> bool:
        setting = self.setting.having(switches=0)
        return setting.is_classical and setting.span > 0 and self.share != 1

    def bound(self, state: Shares, rounds: int, best: float) -> float:
        rate, span = state.pace.rate, self.setting.span
        switches = min(self.setting.switches, rounds - 1)
        stay = -math.log(1 - state.share)
        switch = max(self.setting.log_experts - math.log(state.share), stay)
        cost = self.setting.log_experts + switches * switch + (rounds - 1 - switches) * stay
        return cost / rate + rate * span * span * rounds / 8
