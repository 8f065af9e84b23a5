"""Recursive least squares, which Ridge and Vovk-Azoury-Warmuth share.

It keeps the Cholesky factor of ``penalty I + Σ x xᵀ`` and rotates each new row into it. Forecasts
of one quantity are nearly collinear, and updating the inverse instead loses half the digits.
"""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.panels.losses import kind_of
from experts.protocol import Rule
from experts.rules.rounds import Round
from experts.rules.tuned import tuned
from experts.setting import Setting
from sims import Floats
from sims.numerics import vectors
from sims.numerics.matrices import back_substitute, rotate_in
from sims.numerics.memory import zeros

MOST_EXPERTS = 2000
_PENALTIES = 10  # on the grid


@dataclass
class Factor(sims.State):
    upper: Floats  # experts by experts + 1: the factor, and the rotated outcomes beside it
    row: Floats
    solution: Floats
    penalty: float  # 0 until the data give it a unit
    strength: float = 1.0
    largest_outcome: float = 0.0

    def seed(self, penalty: float) -> None:
        self.penalty = penalty
        for k in range(len(self.solution)):
            self.upper[k, k] = math.sqrt(penalty)
            self.upper[k, -1] = math.sqrt(penalty) * self.solution[k]

    def load(self, round: Round) -> None:
        """Take the round's forecasts as the row, with the mean of the awake for each sleeper."""
        experts = len(self.solution)
        mean = vectors.dot(round.forecasts, round.awake) / (experts - round.sleepers)
        for k in range(experts):
            self.row[k] = round.forecasts[k] if round.awake[k] else mean
        self.row[experts] = round.outcome

    def absorb(self) -> None:
        rotate_in(self.upper, self.row)
        back_substitute(self.upper, self.solution)


@dataclass(frozen=True)
class LeastSquaresRule(Rule):
    """Base of the rules that regress the outcome on the forecasts."""

    convex = False
    takes_gradient = False
    needs_forecasts = True

    penalty: sims.Positive | None = None

    def prior(self, experts: int) -> float:
        """The weight that the penalty pulls each expert towards."""
        raise NotImplementedError

    def bind(self, setting: Setting) -> Rule:
        rule = super().bind(setting)
        if kind_of(setting.scored_by) != "square":
            raise sims.InputError(f"{self.label} needs square loss, not {setting.scored_by.label}.")
        if setting.experts > MOST_EXPERTS:
            raise sims.InputError(
                f"{self.label} takes at most {MOST_EXPERTS:,} experts, not {setting.experts:,}."
            )
        return tuned(rule, _PENALTIES) if self.penalty is None else rule

    def memory(self) -> int:
        return 8 * self.setting.experts**2

    def start(self, experts: int) -> Factor:
        upper, row = np.zeros((experts, experts + 1)), np.zeros(experts + 1)
        state = Factor(upper, row, zeros(experts), 0.0, 1.0, 0.0)
        for k in range(experts):
            state.solution[k] = self.prior(experts)
        if self.penalty is not None:
            state.seed(self.penalty)
        return state

    def vary(self, state: Factor, candidate: int) -> None:
        state.strength = 10.0 ** ((candidate + 4) % _PENALTIES - 3)  # 10 to 1e6, then 0.001 to 1

    def choose(self, state: Factor, round: Round, rng: np.random.Generator) -> None:
        experts = len(state.solution)
        passed_on = 0.0  # a sleeper's weight goes evenly to those who stand in for it
        if round.sleepers:
            asleep = vectors.total(state.solution) - vectors.dot(state.solution, round.awake)
            passed_on = asleep / (experts - round.sleepers)
        for k in range(experts):
            round.weights[k] = round.awake[k] * (state.solution[k] + passed_on)

    def update(self, state: Factor, round: Round) -> None:
        state.load(round)
        state.largest_outcome = max(state.largest_outcome, abs(round.outcome))
        if not state.penalty:
            squares = 0.0
            for value in state.row:
                squares += (value - round.outcome) * (value - round.outcome)
            state.seed(state.strength * squares / len(state.solution))
        if state.penalty:
            state.absorb()
