"""An opponent that watches the rule and contradicts it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from experts.panels.base import Experts, VotingPanel
from experts.protocol import Rule, check_rule
from experts.rules.rounds import Round
from experts.setting import Setting
from sims import Floats
from sims.numerics import vectors


@dataclass(frozen=True)
class Adversary(VotingPanel):
    """Splits the experts evenly, then picks the outcome that the rule thinks less likely.

    With ``mistakes``, it gives way whenever no expert would otherwise stay within that many
    errors; 0 keeps one perfect. It cannot see a randomised rule's draw, so against such a rule it
    goes by the weights of the round before.
    """

    experts: Experts = 64
    mistakes: sims.Whole | None = None
    sees_prediction: int = sims.derived(1)

    @property
    def allowance(self) -> float:
        return math.inf if self.mistakes is None else float(self.mistakes)

    def describe(self) -> Setting:
        is_perfect = int(self.mistakes == 0)
        return super().describe().having(members=is_perfect, quorum=is_perfect)

    def bind(self, policy: Rule, horizon: int | None) -> sims.Match:
        check_rule(policy)
        sees = policy.shows_its_prediction()
        return self.having(sees_prediction=int(sees)).match(policy, horizon, self.describe())

    def start(self, horizon: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        return np.zeros(self.experts), np.zeros(self.experts)  # errors, and the last weights

    def advise(self, state: Any, t: int, forecasts: Floats, rng: np.random.Generator) -> None:
        errors, fewest = state[0], math.inf
        for count in errors:
            fewest = min(fewest, count)
        for leading in (True, False):  # the leaders are paired off, then the others
            unpaired = -1
            for k in range(len(errors)):
                if (errors[k] == fewest) == leading:
                    forecasts[k] = rng.random() < 0.5 if unpaired < 0 else 1 - forecasts[unpaired]
                    unpaired = k if unpaired < 0 else -1

    def reveal(self, state: Any, t: int, round: Round, rng: np.random.Generator) -> float:
        errors, last_weights = state
        votes = round.forecasts
        guess = round.prediction if self.sees_prediction else vectors.dot(last_weights, votes)
        outcome, fewest = 1.0 if guess < 0.5 else 0.0, math.inf
        for k in range(len(errors)):
            fewest = min(fewest, errors[k] + abs(votes[k] - outcome))
        if fewest > self.allowance:
            outcome = 1 - outcome
        for k in range(len(errors)):
            errors[k] += abs(votes[k] - outcome)
        vectors.copy(last_weights, round.weights)
        return outcome
