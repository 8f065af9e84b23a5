"""Batches of diverse gradients."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.features.rows import Rows, squared_lengths
from active.protocol import Strategy, StrategySetting
from active.strategies.uncertainty import require_probabilities
from active.strategies.view import View
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.draws import draw_weighted
from sims.numerics.selection import first_numbers, highest, take


@dataclass(frozen=True)
class BADGE(Strategy):
    """Asks about rows whose gradients are long and unlike each other's. A common baseline.

    A row's gradient is ``g = (p − onehot(argmax p)) ⊗ x``, and its score is ``‖g‖²``. The longest
    comes first. Each next row is drawn in proportion to the least of ``‖g‖²`` and its squared
    distances to the gradients taken, as in scikit-activeml; the paper's k-means++ has no ``‖g‖²``
    there. No gradient is formed, since ``⟨a ⊗ x, b ⊗ y⟩ = ⟨a, b⟩ ⟨x, y⟩``.

    >>> import active
    >>> labeller = active.Labeller([[-2, 0], [2, 0], [0, 3], [5, 0]], BADGE())
    >>> labeller.teach([0, 1], [0, 1]).suggest(1).tolist()
    [2]

    Ash, Zhang, Krishnamurthy, Langford and Agarwal (2020), ICLR.
    """

    def start(self, view: View, rng: np.random.Generator) -> Floats:
        return squared_lengths(view.rows, first_numbers(view.rows.count))

    def rate(self, state: Floats, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        return _residuals(view.estimate(candidates), take(state, candidates))[1]

    def choose(
        self, state: Floats, view: View, candidates: Ints, count: int, rng: np.random.Generator
    ) -> tuple[Any, Any]:
        residuals, sizes = _residuals(view.estimate(candidates), take(state, candidates))
        chosen, scores, chances = np.empty(count, np.int64), np.empty(count), sizes.copy()
        is_taken, place = np.zeros(len(sizes), np.bool_), highest(sizes, 1, rng)[0]
        for i in range(count):
            chosen[i], scores[i], is_taken[place] = candidates[place], chances[place], True
            if i + 1 < count:
                _shorten(chances, view.rows, candidates, residuals, sizes, place)
                place = _drawn(chances, is_taken, rng)
                view.tick()
        return chosen, scores

    def bind(self, setting: StrategySetting) -> Self:
        require_probabilities(self, setting.learner)
        return self

    def seconds(self, setting: StrategySetting) -> float:
        return super().seconds(setting) + setting.batch * setting.candidates * setting.row_seconds


@accelerated
def _residuals(probabilities: Floats, lengths: Floats) -> tuple[Floats, Floats]:
    """``p − onehot(argmax p)``, and the squared length of each gradient."""
    residuals, sizes = probabilities.copy(), np.zeros(len(lengths))
    for i in range(len(sizes)):
        residuals[i, residuals[i].argmax()] -= 1
        for residual in residuals[i]:
            sizes[i] += residual * residual * lengths[i]
    return residuals, sizes


@accelerated
def _shorten(
    chances: Floats, rows: Rows, which: Ints, residuals: Floats, sizes: Floats, place: int
) -> None:
    rows, other = sims.borrowed(rows), np.zeros(rows.width)
    rows.add(which[place], 1.0, other, 0)
    chances[place] = 0.0
    for i in range(len(which)):
        # Gradients differ at least as much as their lengths do, which spares most products.
        if (math.sqrt(sizes[i]) - math.sqrt(sizes[place])) ** 2 < chances[i]:
            shared = 0.0
            for k in range(residuals.shape[1]):
                shared += residuals[i, k] * residuals[place, k]
            apart = sizes[i] + sizes[place] - 2 * shared * rows.dot(which[i], other, 0)
            chances[i] = max(min(chances[i], apart), 0.0)


@accelerated
def _drawn(chances: Floats, is_taken: Any, rng: np.random.Generator) -> int:
    weights = np.empty(len(chances))
    for i in range(len(chances)):
        weights[i] = 0.0 if is_taken[i] else chances[i] + 1e-300
    return draw_weighted(weights / weights.sum(), rng)
