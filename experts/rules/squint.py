"""Squint."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.regret_rule import RegretSums, new_record
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics.exponentials import exponential_weights
from sims.numerics.maxima import largest_size
from sims.numerics.memory import zeros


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

    def start(self, experts: int) -> tuple[RegretSums, Floats]:
        return new_record(experts), zeros(experts)

    def unit(self, record: RegretSums) -> float:
        return max(record.peak, 1e-150) if self.scale is None else self.scale

    def choose(
        self, state: tuple[RegretSums, Floats], round: Round, rng: np.random.Generator
    ) -> None:
        record, scores = state
        unit = self.unit(record)
        for k in range(len(scores)):
            scores[k] = log_evidence(record.regrets[k] / unit, record.squares[k] / unit / unit)
        record.shift = exponential_weights(round.weights, scores, 1.0, round.awake, record.shift)

    def update(self, state: tuple[RegretSums, Floats], round: Round) -> None:
        record = state[0]
        record.add(round.regrets)
        record.peak = max(record.peak, largest_size(round.regrets))

    def has_bound(self) -> bool:
        setting = self.setting
        return setting.is_classical and 0 < setting.span <= (self.scale or 0)

    def bound(self, state: tuple[RegretSums, Floats], rounds: int, best: float) -> float:
        record = state[0]
        cost = len(record.squares) * (0.5 + math.log(rounds + 1))
        squares = largest_size(record.squares)
        spread = math.sqrt(2 * squares) * (1 + math.sqrt(2 * math.log(cost)))
        return spread + 5 * self.unit(record) * math.log(1 + 2 * cost)


@sims.compile_options(inline=False)
def log_evidence(regret: float, squares: float) -> float:
    """The logarithm of the integral of ``exp(η regret - η² squares)`` from 0 to 1/2."""
    if squares < 1e-12:
        return math.log(0.5) + regret / 4
    root = math.sqrt(squares)
    low = -regret / (2 * root)
    high = low + root / 2
    at_end = regret / 2 - squares / 4  # the exponent at 1/2
    factor = math.log(math.sqrt(math.pi) / (2 * root))
    if low >= 0:
        return factor + math.log(_erfcx(low) - math.exp(at_end) * _erfcx(high))
    if high <= 0:
        return factor + at_end + math.log(_erfcx(-high) - math.exp(-at_end) * _erfcx(-low))
    return factor + low * low + math.log(math.erf(high) - math.erf(low))


def _erfcx(x: float) -> float:
    """``exp(x²) erfc(x)``, by its asymptotic series where the factors leave the range of floats."""
    if x < 25:
        return math.exp(x * x) * math.erfc(x)
    u = 1 / (2 * x * x)
    return (1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u)))) / (x * math.sqrt(math.pi))
