"""Halving."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.panels.arrays import Places
from experts.rules.rounds import Round
from experts.rules.voting_rule import VotingRule, never_wrong
from sims import Floats
from sims.numerics import vectors
from sims.numerics.fused import Total, fused
from sims.numerics.memory import zeros

_NONE_LEFT = (
    "every expert has now been wrong, and Halving needs a perfect one; use WeightedMajority."
)
_NONE_LEFT_IN_ROUND = "round {}: " + _NONE_LEFT


@dataclass(frozen=True)
class Halving(VotingRule):
    """The majority of the experts that have never been wrong.

    Each mistake at least halves them, so with one perfect expert it errs at most ``log₂ N`` times.
    With none, it stops with an error.

    >>> import experts
    >>> experts.blend([[1, 1, 0], [1, 1, 0]], [0, 0], experts.Halving()).predictions.tolist()
    [1.0, 0.0]

    Littlestone (1988), Machine Learning 2(4), after Barzdin and Freivald (1972).
    """

    def check(self, forecasts: Floats, outcomes: Floats, places: Places) -> None:
        super().check(forecasts, outcomes, places)
        if not len(never_wrong(forecasts, outcomes)):
            wrong = forecasts == 1 - outcomes[:, None]
            raise sims.InputError(f"{places.row(int(wrong.argmax(axis=0).max()))}: {_NONE_LEFT}")

    def start(self, experts: int) -> Floats:
        perfect = zeros(experts)  # 1 until an expert has been wrong
        vectors.fill(perfect, 1.0)
        return perfect

    def choose(self, state: Floats, round: Round, rng: np.random.Generator) -> None:
        vectors.copy(round.weights, state)

    def update(self, state: Floats, round: Round) -> None:
        if not _drop_the_wrong(state, round.forecasts, round.awake, round.outcome):
            raise sims.InputError(_NONE_LEFT_IN_ROUND, round.t)

    def has_bound(self) -> bool:
        return self.counts_mistakes()

    def bound(self, state: Floats, rounds: int, best: float) -> float:
        return math.log2(len(state))


@fused
def _drop_the_wrong(perfect: Floats, votes: Floats, awake: Floats, outcome: float) -> Total:
    perfect[:] = np.where(awake * (votes - outcome) == 0, perfect, 0.0)
    return perfect.sum()
