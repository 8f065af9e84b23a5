"""Weighted Majority."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.rules.regret_rule import RegretSums, new_record
from experts.rules.rounds import Round
from experts.rules.voting_rule import VotingRule
from sims import Floats
from sims.numerics.exponentials import exponential_weights
from sims.numerics.fused import fused


@dataclass(frozen=True)
class WeightedMajority(VotingRule):
    """A vote in which each mistake multiplies an expert's weight by ``factor``.

    If the best expert errs L times, it errs at most
    ``(ln N + L ln(1/factor)) / ln(2 / (1 + factor))`` times. A sleeper is charged the rule's own
    mistakes.

    >>> import experts
    >>> votes = [[1, 1, 0]] * 3
    >>> experts.blend(votes, [0, 0, 0], experts.WeightedMajority(factor=0.4)).predictions.tolist()
    [1.0, 0.0, 0.0]

    Littlestone and Warmuth (1994), Information and Computation 108(2).
    """

    factor: sims.OpenProbability = 0.5

    def start(self, experts: int) -> RegretSums:
        return new_record(experts)

    def choose(self, state: RegretSums, round: Round, rng: np.random.Generator) -> None:
        rate = -math.log(self.factor)
        state.shift = exponential_weights(
            round.weights, state.regrets, rate, round.awake, state.shift
        )

    def update(self, state: RegretSums, round: Round) -> None:
        _count(state.regrets, round.forecasts, round.prediction, round.outcome)

    def has_bound(self) -> bool:
        return self.counts_mistakes() and self.setting.members < 2

    def bound(self, state: RegretSums, rounds: int, best: float) -> float:
        cost = self.setting.log_experts - best * math.log(self.factor)
        return cost / math.log(2 / (1 + self.factor)) - best


@fused
def _count(regrets: Floats, votes: Floats, prediction: float, outcome: float) -> None:
    regrets += abs(prediction - outcome) - abs(votes - outcome)
