"""The shortest way to write a rule: one formula for an expert's weight."""

from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics.fused import Total, fused
from sims.numerics.memory import zeros


@dataclass
class RegretSums(sims.State):
    """The regret against each expert, and the sum of its squared steps."""

    regrets: Floats
    squares: Floats
    peak: float = 0.0  # the size of the largest step so far
    shift: float = 0.0  # for ``exponential_weights``

    def add(self, regrets: Floats) -> None:
        peak = _add(self.regrets, self.squares, regrets)
        if peak > self.peak:
            self._raise_peak(peak)

    @sims.compile_options(inline=False)
    def _raise_peak(self, peak: float) -> None:
        """A call that is seldom made, so the next round need not wait for the comparison."""
        self.peak = peak


@fused
def _add(regrets: Floats, squares: Floats, steps: Floats) -> Total:
    regrets += steps
    squares += steps * steps
    return abs(steps).max()


def new_record(experts: int) -> RegretSums:
    return RegretSums(zeros(experts), zeros(experts), 0.0, 0.0)


@dataclass(frozen=True)
class RegretRule(Rule):
    """Base of a rule that weighs each expert by its own record. Write ``weight``."""

    def weight(self, regret: float, squares: float, t: float) -> float:
        """An expert's weight, up to a common factor, in round ``t``.

        ``regret`` is the rule's total loss less the expert's, and ``squares`` is the sum of the
        squared differences, both over the rounds in which the expert was awake.
        """
        raise NotImplementedError

    def start(self, experts: int) -> RegretSums:
        return new_record(experts)

    def choose(self, state: RegretSums, round: Round, rng: np.random.Generator) -> None:
        t = float(round.t)
        for k in range(len(round.weights)):
            round.weights[k] = self.weight(state.regrets[k], state.squares[k], t)

    def update(self, state: RegretSums, round: Round) -> None:
        state.add(round.regrets)
