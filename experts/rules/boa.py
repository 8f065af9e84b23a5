"""Bernstein online aggregation."""

from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics import vectors
from sims.numerics.exponentials import exponential_weights
from sims.numerics.fused import fused
from sims.numerics.memory import zeros


@dataclass
class Bernstein(sims.State):
    variances: Floats
    penalised: Floats
    rates: Floats  # 0 for an untried expert: one with no regret yet
    scores: Floats
    shift: float
    has_untried: bool


@dataclass(frozen=True)
class BOA(Rule):
    """Exponential weights on regrets less a penalty for their variance, with nothing to tune.

    With r a round's regret against the expert: ``V += 2.2 r²``, ``h = 1 / sqrt(V)``,
    ``Q += r - h r²`` and ``p ∝ h exp(h Q)``. An expert with V = 0 keeps its even share.
    The penalty gives the paper's version fast rates on random data.

    This is the rule of R opera 1.2, which has no unit.

    >>> import experts
    >>> experts.blend([[0, 4], [0, 4]], [3, 3], experts.BOA()).predictions.round(3).tolist()
    [2.0, 3.175]

    Wintenberger (2017), Machine Learning 106(1).
    """

    def start(self, experts: int) -> Bernstein:
        variances, penalised = zeros(experts), zeros(experts)
        return Bernstein(variances, penalised, zeros(experts), zeros(experts), 0.0, True)

    def choose(self, state: Bernstein, round: Round, rng: np.random.Generator) -> None:
        weights = round.weights
        state.shift = exponential_weights(weights, state.scores, 1.0, round.awake, state.shift)
        vectors.multiply(weights, state.rates)
        if state.has_untried:
            _share_with_untried(state, round)

    def update(self, state: Bernstein, round: Round) -> None:
        _learn(round.regrets, state.variances, state.penalised, state.rates, state.scores)


@fused
def _learn(
    regrets: Floats, variances: Floats, penalised: Floats, rates: Floats, scores: Floats
) -> None:
    variances += 2.2 * regrets * regrets
    rates[:] = np.where(variances > 0, 1 / np.sqrt(variances), 0.0)
    penalised += regrets - rates * regrets * regrets
    scores[:] = rates * penalised


@sims.compile_options(inline=False)
def _share_with_untried(state: Bernstein, round: Round) -> None:
    tried, state.has_untried = 0.0, False
    for k in range(len(state.rates)):
        if state.rates[k]:
            tried += round.awake[k]
        else:
            state.has_untried = True
    even = vectors.total(round.weights) / tried if tried else 1.0
    for k in range(len(state.rates)):
        if not state.rates[k]:
            round.weights[k] = even
