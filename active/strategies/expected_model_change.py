"""Expected model change."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.features.rows import Rows
from active.learners.linear import Linear
from active.protocol import Strategy, StrategySetting
from active.strategies.view import View
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.vectors import dot_at


@dataclass(frozen=True)
class ExpectedModelChange(Strategy):
    """Asks about the row whose label is expected to add the longest gradient to the loss.

    With x the row and a final 1, the score is ``‖x‖ Σ_y p(y) ‖p − e_y‖``, or ``2 p (1 − p) ‖x‖``
    for two classes. For ``Ridge``, whose noise is the same everywhere, it is ``‖x‖``. It favours
    long rows, so it needs features on one scale. It takes ``Logistic`` or ``Ridge``.

    >>> import active
    >>> labeller = active.Labeller([[-1, 0], [1, 0], [0, 1], [0, 5]], ExpectedModelChange())
    >>> labeller.teach([0, 1], ["a", "b"]).suggest().tolist()
    [3]

    Settles, Craven and Ray (2008), NIPS 20.
    """

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        return _expected_lengths(view.rows, candidates, view.estimate(candidates))

    def bind(self, setting: StrategySetting) -> Self:
        learner = setting.learner
        need = "a learner with a known gradient (Logistic or Ridge)"
        self.require(isinstance(learner, Linear), need, learner, "use Margin or Bagging")
        return self


@accelerated
def _expected_lengths(rows: Rows, candidates: Ints, estimates: Floats) -> Floats:
    rows, estimates = sims.borrowed(rows), sims.borrowed(estimates)
    scores, classes = np.empty(len(candidates)), estimates.shape[1]
    for i in range(len(candidates)):
        residual = 1.0
        if classes == 2:
            residual = 2 * estimates[i, 0] * estimates[i, 1]
        elif classes > 2:
            residual, squares = 0.0, dot_at(estimates, i * classes, estimates, i * classes, classes)
            for k in range(classes):
                residual += estimates[i, k] * math.sqrt(max(squares - 2 * estimates[i, k] + 1, 0.0))
        scores[i] = residual * math.sqrt(rows.squared_length(candidates[i]) + 1)
    return scores
