"""Squint."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.regret_rule import RegretSums, new_record
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics import vectors
from sims.numerics.error_function import erfcx
from sims.numerics.exponentials import LOG2_E, exponential_weights, powers_of_two
from sims.numerics.fused import fused
from sims.numerics.memory import zeros


@dataclass
class Evidence(sims.State):
    record: RegretSums
    factors: Floats  # each integral is its factor times the exponential of its score
    scores: Floats


@dataclass(frozen=True)
class Squint(Rule):
    """Averages over all learning rates, in closed form, instead of tuning one.

    ``p ∝ ∫ exp(η R - η² V) dη`` over η from 0 to ``1 / (2 scale)``, where R sums the regrets
    against the expert and V their squares: the paper's improper prior. If no regret exceeds
    ``scale``, taken as 1 here, then with ``L = 1/2 + ln(T + 1)``,
    ``R ≤ sqrt(2 V) (1 + sqrt(2 ln(N L))) + 5 ln(1 + 2 N L)``.

    With no ``scale``, the largest regret so far takes its place, and the rule has no unit.

    >>> import experts
    >>> experts.blend([[0, 1], [0, 1]], [1, 1], experts.Squint()).predictions.round(3).tolist()
    [0.5, 0.618]

    Koolen and van Erven (2015), Second-order quantile methods for experts and combinatorial
    games, COLT.
    """

    scale: sims.Positive | None = None

    def start(self, experts: int) -> Evidence:
        return Evidence(new_record(experts), zeros(experts), zeros(experts))

    def unit(self, record: RegretSums) -> float:
        return max(record.peak, 1e-150) if self.scale is None else self.scale

    def choose(self, state: Evidence, round: Round, rng: np.random.Generator) -> None:
        record, factors, scores = state.record, state.factors, state.scores
        integrate(factors, scores, record.regrets, record.squares, 1 / self.unit(record))
        vectors.multiply(factors, round.awake)
        record.shift = exponential_weights(round.weights, scores, 1.0, factors, record.shift)

    def update(self, state: Evidence, round: Round) -> None:
        state.record.add(round.regrets)

    def has_bound(self) -> bool:
        setting = self.setting
        return setting.is_classical and 0 < setting.span <= (self.scale or 0)

    def bound(self, state: Evidence, rounds: int, best: float) -> float:
        record = state.record
        cost = len(record.squares) * (0.5 + math.log(rounds + 1))
        squares = record.squares.max()
        spread = math.sqrt(2 * squares) * (1 + math.sqrt(2 * math.log(cost)))
        return spread + 5 * self.unit(record) * math.log(1 + 2 * cost)


@fused
def integrate(
    factors: Floats, scores: Floats, regrets: Floats, squares: Floats, scale: float
) -> None:
    """Write each integral of ``exp(η R - η² V)`` from 0 to 1/2, where R and √V are scaled.

    It is a difference of error functions. The score is the exponent's highest value.
    """
    regret, variance = regrets * scale, squares * scale * scale
    root = np.sqrt(variance)
    half_inverse = 0.5 / root
    low = -regret * half_inverse
    high = low + 0.5 * root
    at_end = 0.5 * regret - 0.25 * variance
    highest = np.where(low >= 0, 0.0, np.where(high <= 0, at_end, low * low))
    first = erfcx(abs(low)) * powers_of_two(-LOG2_E * highest)
    last = erfcx(abs(high)) * powers_of_two(LOG2_E * (at_end - highest))
    area = np.where(low >= 0, first - last, np.where(high <= 0, last - first, 2 - first - last))
    is_flat = variance < 1e-12  # where the difference would lose its digits
    factors[:] = np.where(is_flat, 0.5, math.sqrt(math.pi) * half_inverse * area)
    scores[:] = np.where(is_flat, 0.25 * regret, highest)
