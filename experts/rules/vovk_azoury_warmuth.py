"""The Vovk-Azoury-Warmuth forecaster."""

import math
from dataclasses import dataclass

import numpy as np

from experts.rules.least_squares import Factor, LeastSquaresRule
from experts.rules.rounds import Round
from sims.numerics import vectors


@dataclass(frozen=True)
class VovkAzouryWarmuth(LeastSquaresRule):
    """Ridge regression that counts today's forecasts, and so is shy of unfamiliar ones.

    ``w = (penalty I + Σ x xᵀ)⁻¹ Σ y x``, where the first sum includes the present round. With
    outcomes at most Y in size, its square loss exceeds that of any linear mix u by at most
    ``penalty ‖u‖² + Y² ln det(I + Σ x xᵀ / penalty)``.

    It shrinks towards 0, where it starts, so centre data that lie far from 0, or use `Ridge`.
    A ``penalty`` left out is tuned as there.

    >>> import experts
    >>> fit = experts.blend([[1], [1]], [3, 3], experts.VovkAzouryWarmuth(penalty=1.0))
    >>> fit.predictions.round(3).tolist()
    [0.0, 1.0]

    Vovk (2001), International Statistical Review 69(2); Azoury and Warmuth (2001), Machine
    Learning 43(3).
    """

    def prior(self, experts: int) -> float:
        return 0.0

    def choose(self, state: Factor, round: Round, rng: np.random.Generator) -> None:
        LeastSquaresRule.choose(self, state, round, rng)
        if state.penalty:
            state.load(round)
            row, experts, leverage = state.row, len(state.solution), 0.0
            for k in range(experts):
                solved = row[k] / state.upper[k, k]
                leverage += solved * solved
                for j in range(np.uint64(k + 1), np.uint64(experts)):
                    row[j] -= solved * state.upper[k, j]
            vectors.scale(round.weights, 1 / (1 + leverage))

    def has_bound(self) -> bool:
        return self.setting.is_classical

    def bound(self, state: Factor, rounds: int, best: float) -> float:
        log_determinant = 0.0
        for k in range(len(state.solution)):
            log_determinant += math.log(state.upper[k, k] * state.upper[k, k] / state.penalty)
        return state.penalty + state.largest_outcome * state.largest_outcome * log_determinant
