"""Exponential weights at any rate up to infinity, which is following the leader."""

import math
from dataclasses import dataclass

import sims
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics import vectors
from sims.numerics.exponentials import exp
from sims.numerics.maxima import extremes
from sims.numerics.memory import zeros


@dataclass
class Standings(sims.State):
    regrets: Floats
    scratch: Floats
    travelled: float  # the summed sizes of the steps, which sets how far rounding can part a tie
    span: float  # the widest spread of one round's losses

    @sims.compile_options(inline=False)
    def weigh(self, weights: Floats, regrets: Floats, rate: float, awake: Floats) -> float:
        """Write weights that sum to 1, and return the soft maximum of ``regrets``."""
        top = extremes(regrets, awake)[1]
        if rate == math.inf:
            bar = top - 1e-13 * self.travelled
            for k in range(len(weights)):
                weights[k] = awake[k] if regrets[k] >= bar else 0.0
        else:
            for k in range(len(weights)):
                weights[k] = awake[k] * exp(rate * (regrets[k] - top))
        mass = vectors.total(weights)
        vectors.scale(weights, 1 / mass)
        return top + math.log(mass) / rate

    @sims.compile_options(inline=False)
    def mixability_gap(self, round: Round, rate: float) -> tuple[float, float]:
        """What weights at ``rate`` lose in this round beyond the mix loss, and their variance."""
        weights, steps = self.scratch, round.regrets
        before = self.weigh(weights, self.regrets, rate, round.awake)
        mean, variance = vectors.dot(weights, steps), 0.0
        for k in range(len(steps)):
            variance += weights[k] * (steps[k] - mean) * (steps[k] - mean)
            weights[k] = self.regrets[k] + steps[k]
        gap = self.weigh(weights, weights, rate, round.awake) - before - mean
        return (gap if gap > 1e-15 * self.travelled else 0.0), variance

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
