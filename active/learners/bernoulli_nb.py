"""Bernoulli naive Bayes."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from active.features.rows import Rows
from active.learners.naive_bayes import NaiveBayes, Tallies, with_drawn_classes
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated


@dataclass(frozen=True)
class BernoulliNB(NaiveBayes):
    """Each feature is on or off by a coin of the class's, as in scikit-learn's ``BernoulliNB``.

    A feature is on where it is positive, which after standardising means above its mean.
    ``p(on | class) = (count + alpha) / (class's rows + 2 alpha)``.

    Parameters: ``alpha``, the prior count of on and of off; 1 is Laplace's prior.

    >>> BernoulliNB().fit([[1, 0], [0, 1]], ["a", "b"]).predict([[0, 5]]).tolist()
    ['b']

    McCallum and Nigam (1998), AAAI Workshop on Learning for Text Categorization.
    """

    alpha: sims.Positive = 1.0

    def absorb(
        self, model: Tallies, rows: Rows, which: Ints, labels: Floats, weights: Floats
    ) -> None:
        _absorb(model, rows, which, labels, weights)

    def settle(self, model: Tallies) -> None:
        _settle(model, self.alpha)

    def log_joint(self, model: Tallies, rows: Rows, which: Ints) -> Floats:
        return _log_joint(model, rows, which)

    def draw(self, model: Tallies, posterior: Any, rng: np.random.Generator) -> Tallies:
        return _draw(model, self.alpha, rng)


@accelerated
def _absorb(model: Tallies, rows: Rows, which: Ints, labels: Floats, weights: Floats) -> None:
    model, rows = sims.borrowed(model), sims.borrowed(rows)
    for i in range(len(which)):
        k = int(labels[i])
        model.totals[k] += weights[i]
        for number in range(rows.entries(which[i])):
            column, value = rows.entry(which[i], number)
            model.sums[k, column] += weights[i] * (value > 0)


@accelerated
def _settle(model: Tallies, alpha: float) -> None:
    """The coefficients become log odds, and the constant is that of a row with all off."""
    model = sims.borrowed(model)
    classes, width = model.sums.shape
    for k in range(classes):
        total, constant = model.totals[k], model.log_prior(k)
        never = _logs(alpha, total + alpha)  # most words, so it saves most logarithms
        for j in range(width):
            count = model.sums[k, j]
            odds, off = _logs(count + alpha, max(total - count, 0.0) + alpha) if count else never
            model.coefficients[k, j] = odds
            constant += off
        model.coefficients[k, width] = constant


def _logs(on: float, off: float) -> tuple[float, float]:
    """The log odds of on, and the log probability of off."""
    return math.log(on / off), math.log(off / (on + off))


@accelerated
def _log_joint(model: Tallies, rows: Rows, which: Ints) -> Floats:
    model, rows = sims.borrowed(model), sims.borrowed(rows)
    result = np.empty((len(which), len(model.totals)))
    for i in range(len(which)):
        for k in range(len(model.totals)):
            total = model.coefficients[k, -1]
            for number in range(rows.entries(which[i])):
                column, value = rows.entry(which[i], number)
                total += model.coefficients[k, column] * (value > 0)
            result[i, k] = total
    return result


@accelerated
def _draw(model: Tallies, alpha: float, rng: np.random.Generator) -> Tallies:
    """Each coin from its Beta posterior."""
    drawn = with_drawn_classes(model, rng)
    classes, width = model.sums.shape
    for k in range(classes):
        drawn.coefficients[k, width] = drawn.log_prior(k)
        for j in range(width):
            on = rng.standard_gamma(model.sums[k, j] + alpha)
            off = rng.standard_gamma(max(model.totals[k] - model.sums[k, j], 0.0) + alpha)
            drawn.coefficients[k, j], constant = _logs(on + 1e-150, off + 1e-150)
            drawn.coefficients[k, width] += constant
    return drawn
