"""A neural network over a Clifford algebra."""

import math
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

import sims
from active.features.rows import Rows, check_rows
from active.learners.clifford_layers import (
    BATCH,
    Network,
    expand_weights,
    logits_of,
    product_signs,
    train,
)
from active.learners.labelled import Labelled
from active.learners.learner import Learner
from active.setting import Setting
from sims import Floats, Ints
from sims.numerics.draws import draw_below
from sims.numerics.exponentials import softmax

_MOST_GENERATORS = 6
_MOST_WEIGHTS = 10**7  # of the hidden layer as a real matrix
_FEWEST_STEPS = 20


@dataclass(frozen=True)
class CliffordNetwork(Learner):
    """A network with one hidden layer, whose weights and activations lie in Cl(p, q).

    Cl(0, 0) is the real numbers, Cl(0, 1) the complex numbers and Cl(0, 2) the quaternions. Each
    run of ``2**(p + q)`` features is one input, the last padded with zeros. A hidden unit gives
    ``f(Σ weight × input + bias)``, where ``f(x) = x / (c + |x| / r)``. Each class's logit is the
    scalar part of one more such sum, which is any linear function of the hidden coefficients.

    Back-propagation with Adam minimises ``Σ log loss + penalty × ‖parameters‖² / 2``, taking
    ``steps × √labels`` steps in all, and carries on from where it was as labels arrive. The loss
    is not convex, so nothing is guaranteed.

    >>> corners = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> CliffordNetwork().fit(corners, ["same", "differ", "differ", "same"]).predict([[1, -1]])[0]
    'differ'

    Pearson and Bisset (1992), Back propagation in a Clifford algebra, ICANN.
    """

    p: Annotated[int, Field(ge=0, le=_MOST_GENERATORS)] = 0
    q: Annotated[int, Field(ge=0, le=_MOST_GENERATORS)] = 1
    hidden: sims.Count = 8
    penalty: sims.NonNegative = 0.01
    learning_rate: Annotated[float, Field(gt=0, le=10)] = 0.05
    steps: sims.Count = 200
    c: sims.Positive = 1.0
    r: sims.Positive = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.p + self.q > _MOST_GENERATORS:
            raise sims.InputError(f"CliffordNetwork: p + q should be at most {_MOST_GENERATORS}")

    @property
    def signs(self) -> Floats:
        return product_signs(self.p, self.q)

    def start(self, rows: Rows, classes: int, rng: np.random.Generator) -> Network:
        size = len(self.signs)
        width, count = -(-rows.width // size) * size + size, self.hidden * size
        parameters = np.zeros(self.hidden * width + classes * (count + 1))
        for at in range(self.hidden * width):
            parameters[at] = rng.standard_normal() / math.sqrt(width)
        moments, matrix = np.zeros((2, len(parameters))), np.zeros((count, width))
        counters = np.zeros(2, np.int64)
        counters[1] = draw_below(2**31, rng)
        signs = self.signs.copy()
        network = Network(parameters, moments, signs, matrix, counters, classes, self.c, self.r)
        expand_weights(network)
        return network

    def update(self, model: Network, rows: Rows, labelled: Labelled, first: int) -> None:
        steps = int(self.steps * (math.sqrt(labelled.count) - math.sqrt(first)))
        train(model, rows, labelled, max(steps, _FEWEST_STEPS), self.learning_rate, self.penalty)

    def estimate(self, model: Network, rows: Rows, which: Ints) -> Floats:
        check_rows(rows.count, which)
        return softmax(logits_of(model, rows, which))

    def imagine(
        self, model: Network, rows: Rows, labelled: Labelled, rng: np.random.Generator
    ) -> Network:
        copies = model.parameters.copy(), model.moments.copy(), model.signs, model.matrix.copy()
        imagined = Network(*copies, model.counters.copy(), model.classes, model.c, model.r)
        self.update(imagined, rows, labelled, labelled.count - 1)
        return imagined

    def bind(self, setting: Setting) -> Self:
        if (weights := self._real_weights(setting)) > _MOST_WEIGHTS:
            raise sims.InputError(
                f"{self.label} would need {weights:,} numbers for {setting.features:,} features, "
                f"and the limit is {_MOST_WEIGHTS:,}: use fewer features, or Logistic"
            )
        return self

    def update_seconds(self, setting: Setting) -> float:
        steps = max(self.steps * setting.batch / math.sqrt(4 * setting.labels + 1), _FEWEST_STEPS)
        return steps * (
            3 * BATCH * self.estimate_seconds(setting) + 5e-9 * self._real_weights(setting)
        )

    def estimate_seconds(self, setting: Setting) -> float:
        return ((self.hidden << self.p + self.q) + setting.classes) * (setting.row_seconds + 2e-9)

    def _real_weights(self, setting: Setting) -> int:
        return (self.hidden << self.p + self.q) * (setting.features + 2)
