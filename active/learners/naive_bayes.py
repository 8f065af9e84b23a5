"""Base of the naive Bayes learners, which only add up what they see."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from active.features.rows import Rows, check_rows
from active.learners.labelled import Labelled
from active.learners.learner import Learner
from active.learners.linear import project
from active.setting import Setting
from sims import Floats, Ints
from sims.numerics.exponentials import softmax


@dataclass
class Tallies(sims.State):
    """Running statistics with a line for each class, and the parameters worked out from them."""

    totals: Floats
    sums: Floats  # for Gaussians, the means
    squares: Floats  # for Gaussians only: about the means
    coefficients: Floats  # a value for each feature, then the constant of the log joint density

    def duplicate(self) -> "Tallies":
        squares, coefficients = self.squares.copy(), self.coefficients.copy()
        return Tallies(self.totals.copy(), self.sums.copy(), squares, coefficients)

    def log_prior(self, k: int) -> float:
        """Of the class's frequency among the labels."""
        total = 0.0
        for other in range(len(self.totals)):
            total += self.totals[other]
        return math.log(self.totals[k] / total) if self.totals[k] > 0 else -math.inf


@dataclass(frozen=True)
class NaiveBayes(Learner):
    """Features are independent given the class. A subclass writes ``absorb`` and ``settle``."""

    has_posterior = True
    keeps_squares = False

    def absorb(
        self, model: Tallies, rows: Rows, which: Ints, labels: Floats, weights: Floats
    ) -> None:
        """Add these rows to the statistics."""
        raise NotImplementedError

    def settle(self, model: Tallies) -> None:
        """Work out the parameters from the statistics."""
        raise NotImplementedError

    def log_joint(self, model: Tallies, rows: Rows, which: Ints) -> Floats:
        """log p(row, class), up to a term that depends on the row alone."""
        return project(rows, which, model.coefficients)

    def start(self, rows: Rows, classes: int, rng: np.random.Generator) -> Any:
        sums, coefficients = np.zeros((classes, rows.width)), np.zeros((classes, rows.width + 1))
        squares = np.zeros((classes, rows.width if self.keeps_squares else 0))
        return Tallies(np.zeros(classes), sums, squares, coefficients)

    def update(self, model: Tallies, rows: Rows, labelled: Labelled, first: int) -> None:
        which, labels, weights = labelled.since(first)
        self.absorb(model, rows, which, labels, weights)
        self.settle(model)

    def estimate(self, model: Tallies, rows: Rows, which: Ints) -> Floats:
        check_rows(rows.count, which)
        return softmax(self.log_joint(model, rows, which))

    def imagine(
        self, model: Tallies, rows: Rows, labelled: Labelled, rng: np.random.Generator
    ) -> Tallies:
        imagined = model.duplicate()
        self.update(imagined, rows, labelled, labelled.count - 1)
        return imagined

    def update_seconds(self, setting: Setting) -> float:
        return setting.batch * setting.row_seconds + 5e-9 * setting.classes * setting.features

    def estimate_seconds(self, setting: Setting) -> float:
        return 2 * setting.classes * setting.row_seconds


def with_drawn_classes(model: Tallies, rng: np.random.Generator) -> Tallies:
    """A copy whose class frequencies are drawn from their Dirichlet posterior."""
    drawn = model.duplicate()
    for k in range(len(drawn.totals)):
        if drawn.totals[k] > 0:
            drawn.totals[k] = rng.standard_gamma(drawn.totals[k] + 1)
    return drawn
