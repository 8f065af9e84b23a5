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
    scratch: Floats
    travelled: float  # the summed sizes of the steps, which sets how far rounding can part a tie
    span: float  # the widest spread of one round's losses

    def weigh(self, weights: Floats, rate: float, awake: Floats) -> float:
        """Write the weights, of which the leader's is 1, and return the leader's regret."""
        top = extremes(self.regrets, awake)[1]
        if rate == math.inf:
            _follow(weights, self.regrets, awake, top - 1e-13 * self.travelled)
        else:
            shifted_weights(weights, self.regrets, rate * LOG2_E, awake, top)
        return top

    @sims.compile_options(inline=False)
    def mixability_gap(self, round: Round, rate: float) -> tuple[float, float]:
        """What weights at ``rate`` lose in this round beyond the mix loss, and their variance."""
        weights, steps, awake = self.scratch, round.regrets, round.awake
        top = self.weigh(weights, rate, awake)
        mass, first, second, next_top = _moments(weights, steps, self.regrets, awake)
        mean = first / mass
        gap = next_top - top - mean
        if rate < math.inf:
            gap += (
                math.log(_mass(self.regrets, steps, awake, next_top, rate * LOG2_E) / mass) / rate
            )
        return (gap if gap > 1e-15 * self.travelled else 0.0), max(second / mass - mean * mean, 0.0)

    def advance(self, round: Round) -> None:
        vectors.add(self.regrets, round.regrets)
        least, most = extremes(round.regrets, round.awake)
        self.travelled += max(-least, most)
        self.span = max(self.span, most - least)


def new_standings(experts: int) -> Standings:
    return Standings(zeros(experts), zeros(experts), 0.0, 0.0)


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
