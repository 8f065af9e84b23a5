"""Recursive least squares, which Ridge and Vovk-Azoury-Warmuth share.

It keeps ``penalty I + Σ x xᵀ`` as UᵀDU, with a unit triangle U, and rotates each new row into it
(Gentleman 1973, IMA Journal of Applied Mathematics 12(3)). Forecasts of one quantity are nearly
collinear, and updating the inverse instead loses half the digits. What the rotations leave of the
outcome is the error of that penalty's prediction, so only the best penalty's weights are solved
for.
"""

from dataclasses import dataclass

import numpy as np

import sims
from experts.panels.losses import kind_of
from experts.protocol import Rule
from experts.rules.rounds import Round, with_stand_in
from experts.rules.tuned import leader_of
from experts.setting import Setting
from sims import Floats
from sims.numerics import vectors
from sims.numerics.memory import zeros
from sims.numerics.vectors import ROTATED

MOST_EXPERTS = 2000
_PENALTIES = 10  # on the grid


@dataclass
class Factors(sims.State):
    """One factorisation for each penalty that is tried."""

    upper: Floats  # experts by penalties by columns: U above its diagonal, then the outcomes
    diagonals: Floats
    rows: Floats
    rotations: Floats  # penalties by pivots of the present block by the three factors
    shrinkages: Floats  # 1 / (1 + the last row's leverage)
    totals: Floats
    solution: Floats  # the leader's
    leader: int = 0
    is_seeded: bool = False  # False until the data give the penalties a unit
    largest_outcome: float = 0.0

    def seed(self, candidate: int, penalty: float) -> None:
        self.is_seeded, experts = True, len(self.solution)
        for k in range(experts):
            self.diagonals[k, candidate] = penalty
            self.upper[k, candidate, experts] = self.solution[k]

    def load(self, round: Round, count: int) -> None:
        """Take the forecasts as so many rows, with the mean of the awake for each sleeper."""
        experts = len(self.solution)
        mean = vectors.dot(round.forecasts, round.awake) / (experts - round.sleepers)
        for candidate in range(count):
            with_stand_in(self.rows[candidate, :experts], round.forecasts, round.awake, mean)
            self.rows[candidate, experts], self.shrinkages[candidate] = round.outcome, 1.0

    @sims.compile_options(inline=False)
    def absorb(self) -> None:
        """Four pivots at a time, so that the rest of the row is read once for the four."""
        upper, rows, rotations = sims.borrowed((self.upper, self.rows, self.rotations))
        experts, count, width = upper.shape
        stride = count * width
        for first in range(0, experts, ROTATED):
            rest = first + ROTATED
            for k in range(first, min(rest, experts)):
                self.pivot(k, first)
            for c in range(count if rest < width else 0):
                start, found = first * stride + c * width + rest, rotations[c]
                starts = start, start + stride, start + 2 * stride, start + 3 * stride
                factors = _three(found[0]), _three(found[1]), _three(found[2]), _three(found[3])
                vectors.rotate(upper, starts, rows, c * width + rest, width - rest, factors)

    def pivot(self, k: int, first: int) -> None:
        """Find each penalty's rotation, and apply it to the block of columns from ``first``.

        The penalties take turns, so that none waits for its own division.
        """
        upper, rows, rotations, diagonals, shrinkages = sims.borrowed(
            (self.upper, self.rows, self.rotations, self.diagonals, self.shrinkages)
        )
        _, count, width = upper.shape
        for c in range(count):
            pivot, old, start = rows[c, k], diagonals[k, c], c * width + first
            new = old + shrinkages[c] * pivot * pivot
            inverse = 1 / new
            factors = old * inverse, shrinkages[c] * pivot * inverse, -pivot
            diagonals[k, c], shrinkages[c] = new, shrinkages[c] * factors[0]
            vectors.rotate(upper, (k * count * width + start,), rows, start, ROTATED, (factors,))
            for n in range(3):
                rotations[c, k - first, n] = factors[n]

    def weigh(self, round: Round) -> None:
        experts = len(self.solution)
        passed_on = 0.0  # a sleeper's weight goes evenly to those who stand in for it
        if round.sleepers:
            asleep = vectors.total(self.solution) - vectors.dot(self.solution, round.awake)
            passed_on = asleep / (experts - round.sleepers)
        for k in range(experts):
            round.weights[k] = round.awake[k] * (self.solution[k] + passed_on)

    def solve(self) -> None:
        experts, count, width = self.upper.shape
        for k in range(experts - 1, -1, -1):
            start = (k * count + self.leader) * width + k + 1
            known = vectors.dot_at(self.upper, start, self.solution, k + 1, experts - k - 1)
            self.solution[k] = self.upper[k, self.leader, experts] - known


def _three(values: Floats) -> tuple[float, float, float]:
    return values[0], values[1], values[2]


@dataclass(frozen=True)
class LeastSquaresRule(Rule):
    """Base of the rules that regress the outcome on the forecasts."""

    convex = False
    takes_gradient = False
    needs_forecasts = True
    _reads_regrets = False

    penalty: sims.Positive | None = None

    def prior(self, experts: int) -> float:
        """The weight that the penalty pulls each expert towards."""
        raise NotImplementedError

    def error(self, residual: float, outcome: float, shrinkage: float) -> float:
        """Its error in a round, given that of plain ridge regression."""
        return residual

    def bind(self, setting: Setting) -> Rule:
        rule = super().bind(setting)
        if kind_of(setting.scored_by) != "square":
            raise sims.InputError(f"{self.label} needs square loss, not {setting.scored_by.label}.")
        if setting.experts > MOST_EXPERTS:
            raise sims.InputError(
                f"{self.label} takes at most {MOST_EXPERTS:,} experts, not {setting.experts:,}."
            )
        return rule

    def memory(self) -> int:
        return 8 * self.setting.experts**2 * (1 if self.penalty else _PENALTIES)

    def start(self, experts: int) -> Factors:
        count, width = _PENALTIES if self.penalty is None else 1, (experts // ROTATED + 1) * ROTATED
        state = Factors(
            zeros(experts * count * width).reshape(experts, count, width),
            np.zeros((experts, count)),
            zeros(count * width).reshape(count, width),
            np.zeros((count, ROTATED, 3)),
            zeros(count),
            zeros(count),
            zeros(experts),
            0,
            False,
            0.0,
        )
        for k in range(experts):
            state.solution[k] = self.prior(experts)
        if self.penalty is not None:
            state.seed(0, self.penalty)
        return state

    def choose(self, state: Factors, round: Round, rng: np.random.Generator) -> None:
        state.weigh(round)

    def update(self, state: Factors, round: Round) -> None:
        count, experts, was_seeded = len(state.totals), len(state.solution), state.is_seeded
        state.load(round, count)
        state.largest_outcome = max(state.largest_outcome, abs(round.outcome))
        if not was_seeded:
            squares = 0.0
            for value in state.rows[0, :experts]:
                squares += (value - round.outcome) * (value - round.outcome)
            for c in range(count if squares > 1e-290 else 0):  # 10 to 1e6, then 0.001 to 1
                state.seed(c, 10.0 ** ((c + 4) % _PENALTIES - 3) * squares / experts)
        if state.is_seeded:
            state.absorb()
            for c in range(count if was_seeded else 0):
                error = self.error(state.rows[c, experts], round.outcome, state.shrinkages[c])
                state.totals[c] += error * error
            state.leader = leader_of(state.totals)
            state.solve()
