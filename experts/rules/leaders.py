"""Exponential weights at any rate up to infinity, which is following the leader."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics import vectors
from sims.numerics.exponentials import LOG2_E, powers_of_two, shifted_weights
from sims.numerics.fused import Total, fused
from sims.numerics.maxima import extremes
from sims.numerics.memory import zeros


@dataclass
class Standings(sims.State):
    regrets: Floats
    weights: Floats  # the last that `choose` worked out
    weighed_at: float = math.nan  # their rate, while they hold for a round with no sleepers
    top: float = 0.0  # the leader's regret
    travelled: float = 0.0  # the summed sizes of the steps: how far rounding can part a tie
    span: float = 0.0  # the widest spread of one round's losses

    def tie_bar(self, top: float) -> float:
        """The least regret that ties with ``top``."""
        return top - 1e-13 * self.travelled

    def leading(self, round: Round) -> float:
        """The highest regret against an expert who is awake."""
        return extremes(self.regrets, round.awake)[1] if round.sleepers else self.top

    def follow(self, weights: Floats, round: Round) -> None:
        _follow(weights, self.regrets, round.awake, self.tie_bar(self.leading(round)))

    def choose(self, round: Round, rate: float) -> None:
        self._weigh(round, rate)
        vectors.copy(round.weights, self.weights)

    def _weigh(self, round: Round, rate: float) -> None:
        """Work out the weights, of which the leader's is 1."""
        if rate == math.inf:
            self.follow(self.weights, round)
        else:
            top = self.leading(round)
            shifted_weights(self.weights, self.regrets, rate * LOG2_E, round.awake, top)
        self.weighed_at = math.nan if round.sleepers else rate

    def mixability_gap(self, round: Round, rate: float) -> tuple[float, float]:
        """What weights at ``rate`` lose in this round beyond the mix loss, and their variance."""
        steps, awake = round.regrets, round.awake
        if round.sleepers or rate != self.weighed_at:
            self._weigh(round, rate)
        mass, first, second, next_top = _moments(self.weights, steps, self.regrets, awake)
        mean = first / mass
        gap, variance = next_top - self.leading(round) - mean, second / mass - mean * mean
        if rate < math.inf:
            next_mass = _mass(self.regrets, steps, awake, next_top, rate * LOG2_E)
            gap += math.log(next_mass / mass) / rate
        return (gap if gap > 1e-15 * self.travelled else 0.0), max(variance, 0.0)

    def advance(self, round: Round) -> None:
        self.top, least, most = _advance(self.regrets, round.regrets)
        if round.sleepers:
            least, most = extremes(round.regrets, round.awake)
        self.travelled += max(-least, most)
        self.span, self.weighed_at = max(self.span, most - least), math.nan


def new_standings(experts: int) -> Standings:
    return Standings(zeros(experts), zeros(experts))


@fused
def _advance(regrets: Floats, steps: Floats) -> tuple[float, float, float]:
    regrets += steps
    return regrets.max(), steps.min(), steps.max()


def rate_for(gap: float, log_experts: float) -> float:
    """AdaHedge's learning rate, given the mixability gap so far."""
    return log_experts / gap if gap > 0 and log_experts > 0 else math.inf


@fused
def _follow(weights: Floats, regrets: Floats, awake: Floats, bar: float) -> None:
    weights[:] = np.where(regrets >= bar, awake, 0.0)


@fused
def _moments(
    weights: Floats, steps: Floats, regrets: Floats, awake: Floats
) -> tuple[float, float, float, float]:
    """The weighted sums of 1, the steps and their squares; and the highest regret after them."""
    weighted, after = weights * steps, np.where(awake == 0, -np.inf, regrets + steps)
    return weights.sum(), weighted.sum(), (weighted * steps).sum(), after.max()


@fused
def _mass(regrets: Floats, steps: Floats, awake: Floats, top: float, rate: float) -> Total:
    return (awake * powers_of_two(rate * (regrets + steps - top))).sum()
