"""Winnow."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

import sims
from experts.protocol import Rule
from experts.rules.rounds import Round
from experts.rules.voting_rule import VotingRule
from experts.setting import Setting
from sims import Floats
from sims.numerics import vectors
from sims.numerics.fused import fused
from sims.numerics.memory import zeros


@dataclass(frozen=True)
class Winnow(VotingRule):
    """Finds the few experts whose joint vote is always right, among many that do not matter.

    Weights start at 1, and it says 1 when those who say 1 weigh at least N. After a mistake their
    weights are multiplied by ``factor`` if they were right, and divided by it if not.

    If the OR of k experts is always right, a factor of 2 errs at most ``2 + 3k (1 + log₂ N)``
    times. If their r-of-k vote is, ``1 + 1/(2r)`` errs at most ``8r² + 5k + 14kr ln N`` times.
    Left out, ``factor`` is the one for the panel's r, or else 2.

    >>> import experts
    >>> experts.blend([[1, 0, 0]] * 3, [1, 1, 1], experts.Winnow()).predictions.tolist()
    [0.0, 0.0, 1.0]

    Littlestone (1988), Machine Learning 2(4).
    """

    convex = False
    is_symmetric = False

    factor: Annotated[float, Field(gt=1)] | None = None
    promotion: float = sims.derived(2.0)

    def bind(self, setting: Setting) -> Rule:
        if self.factor is None and setting.quorum > 1:
            setting.told["quorum"] = f"quorum = {setting.quorum}"
        return super().bind(setting).having(promotion=self.factor or _factor_for(setting))

    def start(self, experts: int) -> Floats:
        weights = zeros(experts)
        vectors.fill(weights, 1.0)
        return weights

    def choose(self, state: Floats, round: Round, rng: np.random.Generator) -> None:
        vectors.copy(round.weights, state)

    def predict(self, state: Floats, round: Round, mean: float, rng: np.random.Generator) -> float:
        return 1.0 if mean >= len(state) * (1 - 1e-14) else 0.0

    def update(self, state: Floats, round: Round) -> None:
        if round.prediction != round.outcome:
            change = self.promotion if round.outcome else 1 / self.promotion
            _move(state, round.forecasts, round.awake, change)

    def has_bound(self) -> bool:
        is_tuned = self.promotion == _factor_for(self.setting)
        return self.counts_mistakes() and self.setting.members > 0 and is_tuned

    def bound(self, state: Floats, rounds: int, best: float) -> float:
        k, r, log_experts = self.setting.members, self.setting.quorum, self.setting.log_experts
        if r == 1:
            return float(2 + 3 * k * (1 + log_experts / np.log(2.0)))
        return 8 * r * r + 5 * k + 14 * k * r * log_experts


@fused
def _move(weights: Floats, votes: Floats, awake: Floats, change: float) -> None:
    weights[:] = np.where(awake * votes == 0, weights, np.maximum(1e-300, weights * change))


def _factor_for(setting: Setting) -> float:
    return 1 + 1 / (2 * setting.quorum) if setting.quorum > 1 else 2.0
