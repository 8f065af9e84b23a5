"""Ridge regression."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.features.rows import Rows, check_rows
from active.learners.labelled import Labelled
from active.learners.linear import MOST_COEFFICIENTS, Linear, perturbed, project, read_extended
from active.setting import Setting
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.matrices import inverse_root
from sims.numerics.vectors import add_scaled, dot_at


@dataclass
class RidgeModel(sims.State):
    coefficients: Floats
    # Of the features with the label appended: their means, then the total weight, and the lower
    # triangle of their summed products about the means.
    means: Floats
    scatter: Floats


@dataclass(frozen=True)
class Ridge(Linear):
    """Least squares with an L2 penalty, for labels that are real numbers.

    Minimises ``Σ (y − prediction)² + alpha ‖weights‖²`` with a free intercept, as scikit-learn's
    ``Ridge`` does. A label updates running sums, so its cost does not grow with the labels.

    Parameters: ``alpha``, the strength of the penalty.

    >>> Ridge(alpha=2.0).fit([[-1.0], [1.0]], [0.0, 4.0]).predict([[1.0]]).round(6).tolist()
    [3.0]

    Hoerl and Kennard (1970), Technometrics 12(1).
    """

    alpha: sims.Positive = 1.0

    is_classifier = False
    ignores_origin = True

    @property
    def prior_precision(self) -> float:
        return self.alpha

    def start(self, rows: Rows, classes: int, rng: np.random.Generator) -> RidgeModel:
        size = rows.width + 1
        return RidgeModel(np.zeros((1, size)), np.zeros(size + 1), np.zeros((size, size)))

    def update(self, model: RidgeModel, rows: Rows, labelled: Labelled, first: int) -> None:
        _solve(model, rows, labelled, first, self.alpha)

    def estimate(self, model: RidgeModel, rows: Rows, which: Ints) -> Floats:
        check_rows(rows.count, which)
        return project(rows, which, model.coefficients)

    def posterior(self, model: RidgeModel, rows: Rows, labelled: Labelled) -> Any:
        width, total = rows.width, model.means[-1]
        explained = dot_at(model.coefficients, 0, model.scatter, width * (width + 1), width)
        noise = math.sqrt(max(model.scatter[width, width] - explained, 0.0) / max(total - 1, 1.0))
        return inverse_root(self.precision(model, rows, labelled)), noise if noise > 0 else 1.0

    def draw(self, model: RidgeModel, posterior: Any, rng: np.random.Generator) -> RidgeModel:
        drawn = perturbed(model.coefficients, posterior[0], posterior[1], rng)
        return RidgeModel(drawn, model.means, model.scatter)

    def bind(self, setting: Setting) -> Self:
        if setting.features >= MOST_COEFFICIENTS:
            raise sims.InputError(
                f"Ridge takes fewer than {MOST_COEFFICIENTS:,} features, not {setting.features:,}: "
                "use sklearn.linear_model.Ridge() as the learner"
            )
        return self

    def update_seconds(self, setting: Setting) -> float:
        return (setting.batch + setting.features) * setting.features**2 * 1e-10


@accelerated
def _solve(model: RidgeModel, rows: Rows, labelled: Labelled, first: int, alpha: float) -> None:
    model, rows = sims.borrowed(model), sims.borrowed(rows)
    means, scatter, width, size = model.means, model.scatter, rows.width, rows.width + 1
    gap = np.empty(size)
    for i in range(first, labelled.count):  # Welford's update
        read_extended(rows, labelled.rows[i], gap)
        gap[width], weight = labelled.labels[i], labelled.weights[i]
        add_scaled(-1.0, means, 0, gap, 0, size)
        means[size] += weight
        share = weight / means[size]
        add_scaled(share, gap, 0, means, 0, size)
        for j in range(size):
            add_scaled(weight * (1 - share) * gap[j], gap, 0, scatter, j * size, j + 1)
    normal, weights = np.zeros((width, width)), np.zeros(width)
    for j in range(width):
        add_scaled(1.0, scatter, j * size, normal, j * width, j + 1)
        normal[j, j] += alpha
    root = inverse_root(normal)
    for j in range(width):
        along = dot_at(root, j * width, scatter, width * size, j + 1)
        add_scaled(along, root, j * width, weights, 0, j + 1)
    for j in range(width):
        model.coefficients[0, j] = weights[j]
    model.coefficients[0, width] = means[width] - dot_at(weights, 0, means, 0, width)
