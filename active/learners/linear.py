"""What linear models share: coefficients, and the information that a row carries about them.

Coefficients have a line for each output, with the intercept last. Below, x is a row with a 1
appended, and a row's Fisher information is W ⊗ xxᵀ, where W is 1 for regression, p(1 − p) for
two classes and diag(p) − ppᵀ for more.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from active.features.rows import Four, Rows
from active.learners.labelled import Labelled
from active.learners.learner import Learner
from active.setting import Setting
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.matrices import inverse_root
from sims.numerics.vectors import add_all, add_scaled

MOST_COEFFICIENTS = 2000  # for anything that needs a square matrix of them


@dataclass(frozen=True)
class Linear(Learner):
    """Base of the learners with a Gaussian prior on linear ``model.coefficients``."""

    has_posterior = True

    @property
    def prior_precision(self) -> float:
        raise NotImplementedError

    def precision(self, model: Any, rows: Rows, labelled: Labelled) -> Floats:
        """The labelled rows' information plus the prior's, which here covers intercepts too."""
        which, _, weights = labelled.since(0)
        estimates = self.estimate(model, rows, which)
        return information(rows, which, weights, estimates, self.prior_precision, 1)

    def posterior(self, model: Any, rows: Rows, labelled: Labelled) -> Any:
        return inverse_root(self.precision(model, rows, labelled))

    def check_posterior(self, setting: Setting) -> None:
        if (size := setting.outputs * (setting.features + 1)) > MOST_COEFFICIENTS:
            raise sims.InputError(
                f"{self.label} has {size:,} coefficients here, and their covariance is kept for "
                f"at most {MOST_COEFFICIENTS:,}: use fewer features, or Margin or Bagging"
            )

    @property
    def coef_(self) -> Floats:
        coefficients: Floats = self._fit.model.coefficients[:, :-1]
        return coefficients if self.is_classifier else coefficients[0]

    @property
    def intercept_(self) -> Floats:
        coefficients = self._fit.model.coefficients
        intercepts: Floats = coefficients[:, -1] - coefficients[:, :-1] @ self._fit.scaler.centres
        return intercepts if self.is_classifier else intercepts[0]


@accelerated
def project(rows: Rows, which: Ints, coefficients: Floats) -> Floats:
    """Each output of each of these rows."""
    rows, which = sims.borrowed(rows), sims.borrowed(which)
    coefficients = sims.borrowed(coefficients)
    outputs, stride = coefficients.shape
    result = np.empty((len(which) + 3, outputs))
    for i in range(0, len(which), 4):
        four = four_of(which, i)
        for k in range(outputs):
            sums, intercept = rows.dot_four(four, coefficients, k * stride), coefficients[k, -1]
            result[i, k], result[i + 1, k] = sums[0] + intercept, sums[1] + intercept
            result[i + 2, k], result[i + 3, k] = sums[2] + intercept, sums[3] + intercept
    return result[: len(which)]


@accelerated
def combine(rows: Rows, which: Ints, scales: Floats) -> Floats:
    """The transpose of ``project``. ``scales`` ends on three spare lines of zeros."""
    rows, which, scales = sims.borrowed(rows), sims.borrowed(which), sims.borrowed(scales)
    outputs, stride = scales.shape[1], rows.width + 1
    result, intercepts = np.zeros((outputs, stride)), np.zeros(outputs)
    for i in range(0, len(which), 4):
        four = four_of(which, i)
        for k in range(outputs):
            each = scales[i, k], scales[i + 1, k], scales[i + 2, k], scales[i + 3, k]
            rows.add_four(four, each, result, k * stride)
            intercepts[k] += (each[0] + each[1]) + (each[2] + each[3])
    for k in range(outputs):
        result[k, -1] = intercepts[k]
    return result


def four_of(which: Ints, i: int) -> Four:
    """Four rows from place ``i`` on, repeating the last if they run out."""
    last = len(which) - 1
    return which[i], which[min(i + 1, last)], which[min(i + 2, last)], which[min(i + 3, last)]


def outputs_of(estimates: Floats) -> int:
    return int(estimates.shape[1]) if estimates.shape[1] > 2 else 1


def curvature(estimates: Floats, i: int, k: int, other: int) -> float:
    """An entry of W for line ``i`` of the estimates."""
    if estimates.shape[1] == 1:
        return 1.0
    if estimates.shape[1] == 2:
        return float(estimates[i, 0] * estimates[i, 1])
    return float(estimates[i, k] * ((k == other) - estimates[i, other]))


def read_extended(rows: Rows, row: int, x: Floats) -> None:
    """Fill ``x`` with the row and a final 1."""
    for column in range(len(x)):
        x[column] = 0.0
    rows.add(row, 1.0, x, 0)
    x[len(x) - 1] = 1.0


@accelerated
def information(
    rows: Rows, which: Ints, weights: Floats, estimates: Floats, prior: float, every: int
) -> Floats:
    """``prior`` times the identity plus the rows' information, judged from one in ``every``."""
    rows, estimates = sims.borrowed(rows), sims.borrowed(estimates)
    outputs, stride = outputs_of(estimates), rows.width + 1
    size = outputs * stride
    matrix, xs, scales = np.zeros((size, size)), np.zeros((4, stride)), np.zeros(4)
    for first in range(0, len(which), 4 * every):  # four rows to each pass over the matrix
        count = min(-(-(len(which) - first) // every), 4)
        for r in range(count):
            read_extended(rows, which[first + r * every], xs[r])
        for k in range(outputs):
            for other in range(k + 1):
                for r in range(4):
                    i = first + r * every
                    scales[r] = 0.0
                    if r < count:
                        scales[r] = every * weights[i] * curvature(estimates, i, k, other)
                a, b, c, d = scales[0], scales[1], scales[2], scales[3]
                for j in range(stride):
                    each = a * xs[0, j], b * xs[1, j], c * xs[2, j], d * xs[3, j]
                    corner = (k * stride + j) * size + other * stride
                    add_all(each, xs, (0, stride, 2 * stride, 3 * stride), matrix, corner, stride)
    for j in range(size):
        matrix[j, j] += prior
        for later in range((j // stride + 1) * stride, size):
            matrix[j, later] = matrix[later, j]
    return matrix


@accelerated
def perturbed(coefficients: Floats, root: Floats, scale: float, rng: np.random.Generator) -> Floats:
    """A Gaussian draw about the coefficients, with covariance ``scale``² rootᵀ root."""
    drawn, size = coefficients.copy(), len(root)
    for i in range(size):
        add_scaled(scale * rng.standard_normal(), root, i * size, drawn, 0, i + 1)
    return drawn
