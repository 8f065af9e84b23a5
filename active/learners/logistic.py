"""Logistic regression."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

import sims
from active.features.rows import Rows, check_rows
from active.learners.labelled import Labelled
from active.learners.linear import Linear, perturbed, project
from active.learners.log_loss import Objective, minimise
from active.setting import Setting
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.exponentials import softmax

_MOST_FOR_A_HESSIAN, _MOST_IF_UNEVEN = 128, 2000  # coefficients
_GROWTH_BEFORE_RENEWAL = 1.1
_MANY_ROWS = 10_000
_TOLERANCES, _LOOSEST = (1e-8, 1e-5), 1e-3


@dataclass
class LogisticModel(sims.State):
    coefficients: Floats
    guess: Floats  # at the inverse Hessian
    guessed_from: int  # this many labels


@dataclass(frozen=True)
class Logistic(Linear):
    """Logistic regression with an L2 penalty: a sigmoid for two classes, a softmax for more.

    Minimises ``C × Σ log loss + ‖weights‖² / 2`` with free intercepts, as scikit-learn's
    ``LogisticRegression`` does, from the last solution. A class with no label yet has
    probability 0. Its posterior is Laplace's approximation.

    Parameters: ``C``, the inverse strength of the penalty; ``balanced``, to give each class the
    same total weight; ``tolerance``, about the relative error left in the coefficients. That is
    1e-8 by default, or 1e-5 in a simulation on sparse rows, or past 128 coefficients or 10,000
    rows.

    >>> Logistic().fit([[0.0], [1.0], [3.0]], ["low", "low", "high"]).predict([[4.0]]).tolist()
    ['high']

    Cox (1958), Journal of the Royal Statistical Society B 20(2).
    """

    C: sims.Positive = 1.0
    balanced: bool = False
    tolerance: sims.OpenProbability | None = None
    accuracy: float = sims.derived(_TOLERANCES[0])
    most_for_a_hessian: int = sims.derived(_MOST_FOR_A_HESSIAN)

    ignores_origin = True

    @property
    def label(self) -> str:
        tolerance = f", tolerance={self.tolerance:g}" if self.tolerance else ""
        return f"Logistic(C={self.C:g}{', balanced' * self.balanced}{tolerance})"

    @property
    def prior_precision(self) -> float:
        return 1 / self.C

    def start(self, rows: Rows, classes: int, rng: np.random.Generator) -> LogisticModel:
        coefficients = np.zeros((classes if classes > 2 else 1, rows.width + 1))
        is_small = coefficients.size <= self.most_for_a_hessian and not rows.is_sparse()
        size = coefficients.size if is_small else 0
        return LogisticModel(coefficients, np.zeros((size, size)), 0)

    def update(self, model: LogisticModel, rows: Rows, labelled: Labelled, first: int) -> None:
        is_stale = labelled.count > _GROWTH_BEFORE_RENEWAL * model.guessed_from
        is_fitted = _solve(model, rows, labelled, self.C, self.balanced, is_stale, self.accuracy)
        if is_fitted and is_stale:
            model.guessed_from = labelled.count

    def estimate(self, model: LogisticModel, rows: Rows, which: Ints) -> Floats:
        check_rows(rows.count, which)
        return softmax(project(rows, which, model.coefficients))

    def imagine(
        self, model: LogisticModel, rows: Rows, labelled: Labelled, rng: np.random.Generator
    ) -> LogisticModel:
        imagined = LogisticModel(model.coefficients.copy(), model.guess.copy(), model.guessed_from)
        # What follows from an unlikely label is weighted by its chance, and needs fewer digits.
        which, labels, _ = labelled.since(labelled.count - 1)
        chance = self.estimate(model, rows, which)[0, int(labels[0])]
        accuracy = self.accuracy / max(chance, min(self.accuracy / _LOOSEST, 1.0))
        _solve(imagined, rows, labelled, self.C, self.balanced, model.guessed_from == 0, accuracy)
        return imagined

    def draw(
        self, model: LogisticModel, posterior: Floats, rng: np.random.Generator
    ) -> LogisticModel:
        return LogisticModel(perturbed(model.coefficients, posterior, 1.0, rng), model.guess, 0)

    def bind(self, setting: Setting) -> Self:
        size = setting.outputs * (setting.features + 1)
        is_large = setting.is_sparse or size > _MOST_FOR_A_HESSIAN or setting.rows > _MANY_ROWS
        is_rough = setting.is_simulated and is_large
        # Without a Hessian, the solver cannot tell the minimum from a long, flat valley.
        most = _MOST_IF_UNEVEN if setting.is_uneven else _MOST_FOR_A_HESSIAN
        if setting.is_uneven and size > most:
            raise sims.InputError(
                f"{self.label} cannot fit {size:,} coefficients accurately to columns of such "
                "different sizes: standardise them"
            )
        accuracy = self.tolerance or _TOLERANCES[is_rough]
        return self.having(accuracy=accuracy, most_for_a_hessian=most)


@accelerated
def _solve(
    model: LogisticModel,
    rows: Rows,
    labelled: Labelled,
    C: float,
    balanced: bool,
    is_stale: bool,
    tolerance: float,
) -> bool:
    """Fit the coefficients, and say whether there were two classes to fit them to."""
    model, rows, labelled = sims.borrowed(model), sims.borrowed(rows), sims.borrowed(labelled)
    coefficients, totals, seen = model.coefficients, labelled.totals, labelled.classes_seen()
    outputs, total = len(coefficients), 0.0
    for k in range(len(totals)):
        total += totals[k]
    if outputs == 1 and seen == 1:
        coefficients[0, -1] = math.inf if totals[1] > 0 else -math.inf
        return False
    for k in range(outputs):
        if totals[k] == 0:
            coefficients[k, -1] = -math.inf
        elif math.isinf(coefficients[k, -1]):
            coefficients[k, -1] = 0.0
    if seen == 1:
        return False
    which, labels, weights = labelled.since(0)
    if balanced:
        weights = np.empty(len(labels))
        for i in range(len(labels)):
            weights[i] = labelled.weights[i] * total / (seen * totals[int(labels[i])])
    # A softmax over two classes is the sigmoid with half its penalty.
    penalty = 2 / C if outputs > 1 and seen == 2 else 1 / C
    # Words that no labelled row has keep a weight of 0, and need not be carried along.
    narrow, which, columns = rows.narrowed(which)
    used = np.empty((outputs, len(columns) + 1))
    for k in range(outputs):
        for j in range(len(columns) + 1):
            used[k, j] = coefficients[k, columns[j] if j < len(columns) else -1]
    minimise(
        Objective(narrow, which, labels, weights, penalty), used, model.guess, is_stale, tolerance
    )
    for k in range(outputs):
        for j in range(len(columns) + 1):
            coefficients[k, columns[j] if j < len(columns) else -1] = used[k, j]
    return True
