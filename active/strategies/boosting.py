"""Query by boosting."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from active.learners.labelled import Labelled, no_labels
from active.protocol import StrategySetting
from active.strategies.disagreement import Voting
from active.strategies.view import View
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.maxima import argmax

_LEAST_SAY = 1e-3  # of a member no better than chance, so that a committee always has a vote


@dataclass(frozen=True)
class Boosting(Voting):
    """Asks where ``size`` models, boosted on the labels anew for each batch, disagree.

    Each member is fitted to a sample of the labels drawn by their weights. With weighted error e
    among K classes its say is ``log((1 − e) / e) + log(K − 1)``, and the labels that it got wrong
    gain that much log weight (SAMME). Half a label is added to each side of e, so that a perfect
    member does not end the boosting. It takes any classifier. The parameters are those of
    ``Voting``.

    >>> import active
    >>> labeller = active.Labeller([[-2.0], [-1.0], [1.0], [2.0], [0.0], [9.0]], Boosting(size=50))
    >>> labeller.teach([0, 1, 2, 3], list("aabb")).suggest().tolist()
    [4]

    Abe and Mamitsuka (1998), ICML; Zhu, Zou, Rosset and Hastie (2009), Statistics and Its
    Interface 2.
    """

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        learner, labelled = view.learner, view.labelled
        ballot, log_weights = self.ballot(len(candidates), view.classes), np.zeros(labelled.count)
        for _ in range(self.size):
            member = learner.start(view.rows, view.classes, rng)
            learner.teach(member, view.rows, resample(labelled, log_weights, rng), 0)
            fitted = learner.ask(member, view.rows, labelled.since(0)[0])
            say = reweigh(log_weights, fitted, labelled)
            ballot.hear(learner.ask(member, view.rows, candidates), say)
            view.tick()
        return ballot.disagreements()

    def bind(self, setting: StrategySetting) -> Self:
        learner = setting.learner
        self.require(learner.is_classifier, "a classifier", learner, "use Bagging")
        return super().bind(setting)


def _shares(log_weights: Floats) -> Floats:
    shares, top, total = np.empty(len(log_weights)), -math.inf, 0.0
    for i in range(len(shares)):
        top = max(top, log_weights[i])
    for i in range(len(shares)):
        shares[i] = math.exp(log_weights[i] - top)
        total += shares[i]
    for i in range(len(shares)):
        shares[i] /= total
    return shares


@accelerated
def resample(labelled: Labelled, log_weights: Floats, rng: np.random.Generator) -> Labelled:
    """As many labels again, drawn with replacement."""
    count, shares = labelled.count, _shares(log_weights)
    # Running sums of exponential draws, divided by the next, are sorted uniform draws.
    marks, total = np.empty(count + 1), 0.0
    for i in range(count + 1):
        total -= math.log(1 - rng.random())
        marks[i] = total
    sample, edge, taken = no_labels(count, len(labelled.totals)), 0.0, 0
    for i in range(count):
        edge, before = edge + shares[i] * total, taken
        while taken < count and marks[taken] <= edge:
            taken += 1
        if taken > before:
            sample.append(labelled.rows[i], labelled.labels[i], float(taken - before))
    return sample


@accelerated
def reweigh(log_weights: Floats, fitted: Floats, labelled: Labelled) -> float:
    """Raise the weights of the labels that a member got wrong, and return its say."""
    count, shares, error = labelled.count, _shares(log_weights), 0.0
    for i in range(count):
        error += shares[i] * (argmax(fitted[i]) != labelled.labels[i])
    error = (error * count + 0.5) / (count + 1)
    say = max(math.log((1 - error) / error * (labelled.classes_seen() - 1)), _LEAST_SAY)
    for i in range(count):
        log_weights[i] += say * (argmax(fitted[i]) != labelled.labels[i])
    return say
