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
from active.learners.linear import Linear, curvature, outputs_of, read_extended
from active.protocol import Strategy, StrategySetting
from active.strategies.view import View
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.matrices import inverse, inverse_root
from sims.numerics.vectors import dot_at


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
    outputs, x = outputs_of(estimates), np.empty(rows.width + 1)
    gains, work = np.zeros(len(candidates)), np.empty((outputs, outputs))
    spread, weighed = np.empty((outputs, outputs)), np.empty((outputs, outputs))
    for i in range(len(candidates)):
        read_extended(rows, candidates[i], x)
        _sandwich(covariance, x, estimates, i, work, spread)
        if len(metric):
            _sandwich(metric, x, estimates, i, work, weighed)
        for k in range(outputs):
            spread[k, k] += 1
        if outputs == 1:
            gains[i] = weighed[0, 0] / spread[0, 0] if len(metric) else math.log(spread[0, 0])
        elif len(metric):
            gains[i] = dot_at(inverse(spread), 0, weighed, 0, weighed.size)
        else:
            root = inverse_root(spread)
            for k in range(outputs):
                gains[i] -= 2 * math.log(root[k, k])
    return gains


@sims.compile_options(inline=False)
def _sandwich(
    matrix: Floats, x: Floats, estimates: Floats, i: int, work: Floats, out: Floats
) -> None:
    """Fill ``out`` with UᵀAU. Column k of U is √p_k (e_k − p) ⊗ x."""
    matrix, x, estimates = sims.borrowed(matrix), sims.borrowed(x), sims.borrowed(estimates)
    work, out = sims.borrowed(work), sims.borrowed(out)
    outputs, stride = len(out), len(x)
    for k in range(outputs):
        for other in range(k + 1):
            total = 0.0
            for j in range(stride):
                if x[j] != 0:
                    corner = (k * stride + j) * len(matrix) + other * stride
                    total += x[j] * dot_at(matrix, corner, x, 0, stride)
            work[k, other] = work[other, k] = total
    if outputs == 1:
        out[0, 0] = curvature(estimates, i, 0, 0) * work[0, 0]
        return
    pulls, middle = np.empty(outputs), 0.0
    for k in range(outputs):
        pulls[k] = dot_at(work, k * outputs, estimates, i * outputs, outputs)
        middle += estimates[i, k] * pulls[k]
    for k in range(outputs):
        for other in range(outputs):
            centred = work[k, other] - pulls[k] - pulls[other] + middle
            out[k, other] = math.sqrt(estimates[i, k] * estimates[i, other]) * centred
