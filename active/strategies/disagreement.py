"""Base of the committees: how much their members disagree."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

import sims
from active.protocol import Strategy, StrategySetting
from sims import Floats
from sims.compiling.accelerated import accelerated
from sims.numerics.exponentials import entropy


@dataclass
class Ballot(sims.State):
    """The members' weighted opinions so far, on each candidate."""

    consensus: Floats  # summed votes, probabilities or predictions
    spreads: Floats  # summed entropies, or for regression squares about the mean
    total: float
    counts_votes: bool

    def hear(self, estimates: Floats, weight: float) -> None:
        _hear(self, estimates, weight)
        self.total += weight

    def disagreements(self) -> Floats:
        return _disagreements(self)


@dataclass(frozen=True)
class Voting(Strategy):
    """Asks about the row on which a committee of ``size`` models disagrees most.

    ``disagreement`` is "vote", the entropy of the members' votes; "kl", their mean divergence
    from the consensus; or "js", the entropy of the consensus less their mean entropy
    (Jensen-Shannon). The last two are the same number by two formulas. For regression it is
    always the variance of the members' predictions.
    """

    size: Annotated[int, Field(ge=2, le=10_000)] = 10
    disagreement: Literal["vote", "kl", "js"] = "vote"

    def ballot(self, candidates: int, classes: int) -> Ballot:
        consensus = np.zeros((candidates, max(classes, 1)))
        return Ballot(consensus, np.zeros(candidates), 0.0, self.disagreement == "vote")

    def bind(self, setting: StrategySetting) -> Self:
        learner = setting.learner
        if learner.is_classifier and self.disagreement != "vote":
            need, remedy = "a learner with probabilities", 'use disagreement="vote"'
            self.require(learner.gives_probabilities, need, learner, remedy)
        return self

    def seconds(self, setting: StrategySetting) -> float:
        return self.size * (setting.learner.update_seconds(setting) + super().seconds(setting))


@accelerated
def _hear(ballot: Ballot, estimates: Floats, weight: float) -> None:
    ballot, estimates = sims.borrowed(ballot), sims.borrowed(estimates)
    consensus, total = ballot.consensus, ballot.total
    count, classes = estimates.shape
    if classes == 1:
        for i in range(count):
            gap = estimates[i, 0] - consensus[i, 0] / total if total else 0.0
            ballot.spreads[i] += gap * gap * weight * total / (total + weight)
            consensus[i, 0] += weight * estimates[i, 0]
    elif not ballot.counts_votes:
        for i in range(count):
            ballot.spreads[i] += weight * entropy(estimates[i])
            for k in range(classes):
                consensus[i, k] += weight * estimates[i, k]
    elif classes == 2:  # given as a constant, it lets the compiler unroll the loops
        _count_votes(consensus, estimates, weight, 2)
    else:
        _count_votes(consensus, estimates, weight, classes)


def _count_votes(votes: Floats, estimates: Floats, weight: float, classes: int) -> None:
    """A tied member splits its vote."""
    for i in range(len(estimates)):
        top, level = estimates[i, 0], 0.0
        for k in range(1, classes):
            top = max(top, estimates[i, k])
        for k in range(classes):
            level += estimates[i, k] == top
        for k in range(classes):
            votes[i, k] += (estimates[i, k] == top) * (weight / level)


@accelerated
def _disagreements(ballot: Ballot) -> Floats:
    ballot = sims.borrowed(ballot)
    count, classes = ballot.consensus.shape
    scores, shares = np.empty(count), np.empty(classes)
    for i in range(count):
        for k in range(classes):
            shares[k] = ballot.consensus[i, k] / ballot.total
        spread = ballot.spreads[i] / ballot.total
        scores[i] = spread if classes == 1 else max(entropy(shares) - spread, 0.0)
    return scores
