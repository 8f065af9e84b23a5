"""Base of the optimal designs, which shrink the covariance of a linear model's coefficients.

Let Σ be that covariance, and UUᵀ a candidate's Fisher information, where U has a column for each
output. By Woodbury's identity, the label changes Σ by −ΣU (I + UᵀΣU)⁻¹ UᵀΣ. So each criterion
needs only small matrices of the form UᵀAU, and no refit.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.features.rows import Rows
from active.learners.linear import Linear, curvature, four_of, outputs_of
from active.protocol import Strategy, StrategySetting
from active.strategies.view import View
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.matrices import inverse, inverse_root
from sims.numerics.vectors import add_all, dot_at

_DENSE_BLOCK, _SPARSE_BLOCK = 64, 8  # candidates at a time: sparse ones share few columns


@dataclass(frozen=True)
class Design(Strategy):
    """Takes ``Logistic``, at its present coefficients, or ``Ridge``."""

    def metric(self, view: View, covariance: Floats) -> Floats:
        """ΣMΣ to lower the trace of MΣ, or an empty matrix to lower the determinant of Σ."""
        raise NotImplementedError

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        learner: Linear = view.learner  # type: ignore[assignment]  # as ``bind`` checked
        covariance = inverse(learner.precision(view.model, view.rows, view.labelled))
        metric = self.metric(view, covariance)
        return _gains(view.rows, candidates, view.estimate(candidates), covariance, metric)

    def bind(self, setting: StrategySetting) -> Self:
        learner = setting.learner
        need = "a learner with a known Fisher information (Logistic or Ridge)"
        self.require(isinstance(learner, Linear), need, learner, "use Margin or Bagging")
        learner.check_posterior(setting)
        return self

    def seconds(self, setting: StrategySetting) -> float:
        size = setting.outputs * (setting.features + 1)
        return 2 * (setting.candidates + size) * size * setting.outputs * setting.row_seconds


@accelerated
def _gains(
    rows: Rows, candidates: Ints, estimates: Floats, covariance: Floats, metric: Floats
) -> Floats:
    rows, estimates = sims.borrowed(rows), sims.borrowed(estimates)
    outputs, size = outputs_of(estimates), _SPARSE_BLOCK if rows.is_sparse() else _DENSE_BLOCK
    gains, columns = np.zeros(len(candidates)), np.zeros((rows.width + 1, size))
    spreads, weighed = np.zeros((size, outputs, outputs)), np.zeros((size, outputs, outputs))
    for first in range(0, len(candidates), size):
        used = _transpose(rows, candidates[first : first + size], columns)
        own = estimates[first : first + size]
        _sandwiches(covariance, columns, used, own, spreads)
        if len(metric):
            _sandwiches(metric, columns, used, own, weighed)
        for i in range(len(own)):
            if outputs > 1:
                gains[first + i] = _gain(spreads[i], weighed[i], len(metric) > 0)
            elif len(metric):
                gains[first + i] = weighed[i, 0, 0] / (1 + spreads[i, 0, 0])
            else:
                gains[first + i] = math.log(1 + spreads[i, 0, 0])
    return gains


def _gain(spread: Floats, weighed: Floats, is_trace: bool) -> float:
    for k in range(len(spread)):
        spread[k, k] += 1
    if is_trace:
        return dot_at(inverse(spread), 0, weighed, 0, weighed.size)
    root, gain = inverse_root(spread), 0.0
    for k in range(len(spread)):
        gain -= 2 * math.log(root[k, k])
    return gain


def _transpose(rows: Rows, block: Ints, columns: Floats) -> Ints:
    """Write these rows, each with a final 1, down ``columns``. Gives the features that they use."""
    used, count = np.zeros(len(columns), np.int64), 0
    for at in range(columns.size):
        columns.flat[at] = 0.0
    for i in range(len(block)):
        for number in range(rows.entries(block[i])):
            feature, value = rows.entry(block[i], number)
            columns[feature, i], used[feature] = value, 1
        columns[-1, i], used[-1] = 1.0, 1
    for feature in range(len(used)):
        if used[feature]:
            used[count] = feature
            count += 1
    return used[:count]


@sims.compile_options(inline=False)
def _sandwiches(
    matrix: Floats, columns: Floats, used: Ints, estimates: Floats, out: Floats
) -> None:
    """Fill ``out`` with each candidate's UᵀAU. Column k of U is √p_k (e_k − p) ⊗ x."""
    matrix, columns, used = sims.borrowed(matrix), sims.borrowed(columns), sims.borrowed(used)
    estimates, out = sims.borrowed(estimates), sims.borrowed(out)
    outputs, stride = out.shape[1], len(columns)
    for k in range(outputs):
        for other in range(k + 1):
            forms = _quadratic_forms(matrix, k * stride, other * stride, columns, used)
            for i in range(len(estimates)):
                out[i, k, other] = out[i, other, k] = forms[i]
    pulls = np.empty(outputs)
    for i in range(len(estimates)):
        if outputs == 1:
            out[i, 0, 0] *= curvature(estimates, i, 0, 0)
            continue
        middle = 0.0
        for k in range(outputs):
            pulls[k] = dot_at(out, (i * outputs + k) * outputs, estimates, i * outputs, outputs)
            middle += estimates[i, k] * pulls[k]
        for k in range(outputs):
            for other in range(outputs):
                centred = out[i, k, other] - pulls[k] - pulls[other] + middle
                out[i, k, other] = math.sqrt(estimates[i, k] * estimates[i, other]) * centred


def _quadratic_forms(matrix: Floats, top: int, left: int, columns: Floats, used: Ints) -> Floats:
    """xᵀAx for each x down ``columns``, where A is the square of ``matrix`` from that corner."""
    size = columns.shape[1]
    forms, partial, scales = np.zeros(size), np.zeros(size), np.empty(len(used) + 3)
    for count in range(len(used)):
        j = used[count]
        for m in range(count):  # each pair of features once
            scales[m] = matrix[top + j, left + used[m]] + matrix[top + used[m], left + j]
        scales[count] = matrix[top + j, left + j]
        scales[count + 1] = scales[count + 2] = scales[count + 3] = 0.0
        for m in range(0, count + 1, 4):
            a, b, c, d = four_of(used, m)
            each = scales[m], scales[m + 1], scales[m + 2], scales[m + 3]
            add_all(each, columns, (a * size, b * size, c * size, d * size), partial, 0, size)
        for i in range(size):
            forms[i] += partial[i] * columns[j, i]
            partial[i] = 0.0
    return forms
