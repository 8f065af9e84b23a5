"""Gaussian naive Bayes."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.features.rows import DenseRows
from active.learners.naive_bayes import NaiveBayes, Tallies, with_drawn_classes
from active.setting import Setting
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated


@dataclass(frozen=True)
class GaussianNB(NaiveBayes):
    """Each feature is Gaussian within each class, as in scikit-learn's ``GaussianNB``.

    Parameters: ``shared_variance`` gives all classes one variance for each feature, which makes
    the boundary linear: logistic regression's generative twin. ``smoothing`` times the largest
    variance of a feature is added to every variance.

    >>> GaussianNB().fit([[0.0], [1.0], [8.0], [9.0]], list("aabb")).predict([[7.0]]).tolist()
    ['b']

    Ng and Jordan (2001), On discriminative vs. generative classifiers, NIPS 14.
    """

    shared_variance: bool = False
    smoothing: sims.Positive = 1e-9

    keeps_squares = True

    @property
    def label(self) -> str:
        parts = ["shared_variance"] * self.shared_variance
        parts += [f"smoothing={self.smoothing:g}"] * (self.smoothing != GaussianNB.smoothing)
        return f"GaussianNB({', '.join(parts)})" if parts else "GaussianNB"

    def absorb(
        self, model: Tallies, rows: Any, which: Ints, labels: Floats, weights: Floats
    ) -> None:
        _absorb(model, rows, which, labels, weights)

    def settle(self, model: Tallies) -> None:
        _settle(model, self.shared_variance, self.smoothing)

    def log_joint(self, model: Tallies, rows: Any, which: Ints) -> Floats:
        return _log_joint(model, rows, which)

    def draw(self, model: Tallies, posterior: Any, rng: np.random.Generator) -> Tallies:
        return _draw(model, self.shared_variance, rng)

    def bind(self, setting: Setting) -> Self:
        if setting.is_sparse:
            raise sims.InputError("GaussianNB takes no sparse rows: use MultinomialNB")
        return self


@accelerated
def _absorb(model: Tallies, rows: DenseRows, which: Ints, labels: Floats, weights: Floats) -> None:
    model, rows = sims.borrowed(model), sims.borrowed(rows)
    for i in range(len(which)):
        if weights[i] > 0:
            k = int(labels[i])
            model.totals[k] += weights[i]
            share = weights[i] / model.totals[k]
            for j in range(rows.width):  # Welford's update
                gap = rows.values[which[i], j] - model.sums[k, j]
                model.sums[k, j] += share * gap
                model.squares[k, j] += weights[i] * (1 - share) * gap * gap


@accelerated
def _settle(model: Tallies, is_shared: bool, smoothing: float) -> None:
    """The coefficients become precisions."""
    model = sims.borrowed(model)
    classes, width = model.sums.shape
    pooled, total, widest = np.zeros(width), 0.0, 0.0
    for k in range(classes):
        total += model.totals[k]
    for j in range(width):
        mean = between = 0.0
        for k in range(classes):
            mean += model.totals[k] / total * model.sums[k, j]
            pooled[j] += model.squares[k, j] / total
        for k in range(classes):
            between += model.totals[k] / total * (model.sums[k, j] - mean) ** 2
        widest = max(widest, pooled[j] + between)
    floor = smoothing * widest if widest > 0 else 1.0
    for k in range(classes):
        if model.totals[k] > 0:
            for j in range(width):
                variance = pooled[j] if is_shared else model.squares[k, j] / model.totals[k]
                model.coefficients[k, j] = 1 / (variance + floor)
    _set_constants(model)


def _set_constants(model: Tallies) -> None:
    classes, width = model.sums.shape
    for k in range(classes):
        model.coefficients[k, width] = model.log_prior(k)
        if model.totals[k] > 0:
            for j in range(width):
                model.coefficients[k, width] += math.log(model.coefficients[k, j]) / 2


@accelerated
def _log_joint(model: Tallies, rows: DenseRows, which: Ints) -> Floats:
    model, rows = sims.borrowed(model), sims.borrowed(rows)
    result = np.empty((len(which), len(model.totals)))
    for i in range(len(which)):
        for k in range(len(model.totals)):
            spread = _spread(rows.values[which[i]], model.sums[k], model.coefficients[k])
            result[i, k] = model.coefficients[k, -1] - spread / 2
    return result


@sims.compile_options(fastmath={"reassoc", "contract"})
def _spread(row: Any, means: Floats, precisions: Floats) -> float:
    total = 0.0
    for j in range(len(row)):
        total += (row[j] - means[j]) ** 2 * precisions[j]
    return total


@accelerated
def _draw(model: Tallies, is_shared: bool, rng: np.random.Generator) -> Tallies:
    """Each precision from its Gamma posterior, then each mean from its Gaussian one."""
    drawn, total = with_drawn_classes(model, rng), 0.0
    classes, width = model.sums.shape
    for k in range(classes):
        total += model.totals[k]
    for j in range(width):
        factor = 0.0
        for k in range(classes):
            if model.totals[k] > 0:
                if factor == 0 or not is_shared:
                    shape = (total if is_shared else model.totals[k]) / 2
                    factor = rng.standard_gamma(shape) / shape
                drawn.coefficients[k, j] *= factor
                precision = drawn.coefficients[k, j] * model.totals[k]
                drawn.sums[k, j] += rng.standard_normal() / math.sqrt(precision)
    _set_constants(drawn)
    return drawn
