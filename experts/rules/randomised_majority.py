"""Randomised Weighted Majority."""

import math
from dataclasses import dataclass

import numpy as np

from experts.rules.regret_rule import RegretSums
from experts.rules.rounds import Round
from experts.rules.weighted_majority import WeightedMajority


@dataclass(frozen=True)
class RandomisedWeightedMajority(WeightedMajority):
    """Copies an expert drawn by weight, which takes away an adversary's factor of two.

    The weights are those of `WeightedMajority`. If the best expert errs L times, the expected
    number of mistakes is at most ``(ln N + L ln(1/factor)) / (1 - factor)``.

    >>> import experts
    >>> rule = experts.RandomisedWeightedMajority()
    >>> experts.blend([[1, 0]] * 3, [0, 0, 0], rule, seed=1).weights[2].round(2).tolist()
    [0.2, 0.8]

    Littlestone and Warmuth (1994), Information and Computation 108(2).
    """

    draws_only_ties = False

    def predict(
        self, state: RegretSums, round: Round, mean: float, rng: np.random.Generator
    ) -> float:
        return 1.0 if rng.random() < mean else 0.0

    def bound(self, state: RegretSums, rounds: int, best: float) -> float:
        return (self.setting.log_experts - best * math.log(self.factor)) / (1 - self.factor) - best
