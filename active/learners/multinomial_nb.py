"""Multinomial naive Bayes."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.features.rows import Rows, check_rows
from active.learners.linear import project
from active.learners.naive_bayes import NaiveBayes, Tallies, with_drawn_classes
from active.setting import Setting
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.exponentials import softmax


@dataclass(frozen=True)
class MultinomialNB(NaiveBayes):
    """Each class draws its words from one distribution, as in scikit-learn's ``MultinomialNB``.

    ``p(word | class) = (count + alpha) / (class's words + alpha × vocabulary)``. A pool gives it
    raw counts: no standardising and no tf-idf.

    Parameters: ``alpha``, the prior count of each word; 1 is Laplace's prior.

    >>> MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).predict([[1, 2]]).tolist()
    ['b']

    McCallum and Nigam (1998), AAAI Workshop on Learning for Text Categorization.
    """

    alpha: sims.Positive = 1.0

    takes_counts = True

    def absorb(
        self, model: Tallies, rows: Rows, which: Ints, labels: Floats, weights: Floats
    ) -> None:
        _absorb(model, rows, which, labels, weights)

    def settle(self, model: Tallies) -> None:
        _settle(model, self.alpha)

    def estimate(self, model: Tallies, rows: Rows, which: Ints) -> Floats:
        check_rows(rows.count, which)
        return softmax(project(rows, which, _as_odds(model.coefficients)))

    def draw(self, model: Tallies, posterior: Any, rng: np.random.Generator) -> Tallies:
        return _draw(model, self.alpha, rng)

    def bind(self, setting: Setting) -> Self:
        if setting.has_negatives:
            raise sims.InputError("MultinomialNB needs counts, and X has negative values")
        return self


@accelerated
def _absorb(model: Tallies, rows: Rows, which: Ints, labels: Floats, weights: Floats) -> None:
    model, rows = sims.borrowed(model), sims.borrowed(rows)
    for i in range(len(which)):
        model.totals[int(labels[i])] += weights[i]
        rows.add(which[i], weights[i], model.sums, int(labels[i]) * rows.width)


@accelerated
def _settle(model: Tallies, alpha: float) -> None:
    model = sims.borrowed(model)
    classes, width = model.sums.shape
    for k in range(classes):
        words = alpha * width
        for j in range(width):
            words += model.sums[k, j]
        unseen = math.log(alpha / words)  # most words, so it saves most logarithms
        for j in range(width):
            count = model.sums[k, j]
            model.coefficients[k, j] = math.log((count + alpha) / words) if count else unseen
        model.coefficients[k, width] = model.log_prior(k)


@accelerated
def _as_odds(coefficients: Floats) -> Floats:
    """Two classes need only the difference of their coefficients, which halves the work."""
    if len(coefficients) > 2:
        return coefficients
    odds = np.empty((1, coefficients.shape[1]))
    for j in range(odds.size):
        odds[0, j] = coefficients[1, j] - coefficients[0, j]
    return odds


@accelerated
def _draw(model: Tallies, alpha: float, rng: np.random.Generator) -> Tallies:
    """Each class's word distribution from its Dirichlet posterior."""
    drawn = with_drawn_classes(model, rng)
    for at in range(drawn.sums.size):
        drawn.sums.flat[at] = rng.standard_gamma(model.sums.flat[at] + alpha)
    _settle(drawn, 1e-300)
    return drawn
