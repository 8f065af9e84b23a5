"""A neural network over a Clifford algebra."""

import math
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

import sims
from active.arithmetic.accelerating import accelerated
from active.arithmetic.probabilities import to_probabilities
from active.arithmetic.selecting import draw_below
from active.arithmetic.vectors import add_scaled, dot
from active.labelled import Labelled
from active.learners.learner import Learner
from active.rows import Rows
from active.setting import Setting
from sims import Floats, Ints

_MOST_GENERATORS = 6
_MOST_WEIGHTS = 10**7  # of the hidden layer as a real matrix
_BATCH = 32
_FEWEST_STEPS = 20


def product_signs(p: int, q: int) -> Floats:
    """``signs[a, b]`` in ``e_a e_b = signs[a, b] e_(a xor b)``, for Cl(p, q).

    Bit k of a blade's number says whether it has generator k. The first p square to 1, the other q
    to -1, and each swap of two different ones changes the sign.
    """
    a, b = np.indices((2 ** (p + q),) * 2)
    swaps = sum(np.bitwise_count((a >> shift) & b) for shift in range(1, p + q + 1))
    signs: Floats = (-1.0) ** (swaps + np.bitwise_count((a & b) >> p))
    return signs


@dataclass
class Network(sims.State):
    """The parameters are one vector: a row for each hidden unit, then one for each class.

    Each row ends with its bias.
    """

    parameters: Floats
    moments: Floats  # Adam's: the mean gradient and the mean square
    signs: Floats
    matrix: Floats  # the hidden layer as a real matrix: a row for each coefficient of each unit
    counters: Ints  # steps taken, and the state of the batches' generator
    classes: int
    c: float
    r: float

    @sims.compile_options(inline=False)
    def expand(self) -> None:
        """Write each weight as the real matrix that multiplies by it on the left."""
        self, size, width = sims.borrowed(self), len(self.signs), self.matrix.shape[1]
        for unit in range(0, len(self.matrix), size):
            for a in range(size):
                for b in range(size):
                    for at in range(0, width - size, size):
                        weight = self.parameters[unit // size * width + at + a]
                        self.matrix[unit + (a ^ b), at + b] = self.signs[a, b] * weight
                self.matrix[unit + a, -1] = self.parameters[(unit // size + 1) * width - size + a]

    def forward(self, rows: Rows, row: int, work: Floats, logits: Floats, line: int) -> None:
        """Fill ``work[0]`` with the hidden outputs and ``work[1]`` with their inputs' norms."""
        size, count, width = len(self.signs), len(self.matrix), self.matrix.shape[1]
        for unit in range(0, count, size):
            square = 0.0
            for k in range(unit, unit + size):
                work[0, k] = rows.dot(row, self.matrix, k * width) + self.matrix[k, -1]
                square += work[0, k] ** 2
            work[1, unit] = math.sqrt(square)
            scale = self.r / (self.c * self.r + work[1, unit])
            for k in range(unit, unit + size):
                work[0, k] *= scale
        work[0, count] = 1.0
        for k in range(self.classes):
            logits[line, k] = dot(work, 0, self.parameters, self.output_row(k), count + 1)

    def output_row(self, k: int) -> int:
        return len(self.parameters) - (self.classes - k) * (len(self.matrix) + 1)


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
    def label(self) -> str:
        return f"CliffordNetwork(p={self.p}, q={self.q}, hidden={self.hidden})"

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
        _expand(network)
        return network

    def update(self, model: Network, rows: Rows, labelled: Labelled, first: int) -> None:
        steps = int(self.steps * (math.sqrt(labelled.count) - math.sqrt(first)))
        _train(model, rows, labelled, max(steps, _FEWEST_STEPS), self.learning_rate, self.penalty)

    def estimate(self, model: Network, rows: Rows, which: Ints) -> Floats:
        return to_probabilities(_logits(model, rows, which))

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
            3 * _BATCH * self.estimate_seconds(setting) + 5e-9 * self._real_weights(setting)
        )

    def estimate_seconds(self, setting: Setting) -> float:
        return ((self.hidden << self.p + self.q) + setting.classes) * (setting.row_seconds + 2e-9)

    def _real_weights(self, setting: Setting) -> int:
        return (self.hidden << self.p + self.q) * (setting.features + 2)


@accelerated
def _expand(network: Network) -> None:
    network.expand()


@accelerated
def _logits(network: Network, rows: Rows, which: Ints) -> Floats:
    network, rows = sims.borrowed(network), sims.borrowed(rows)
    logits, work = np.empty((len(which), network.classes)), np.empty((2, len(network.matrix) + 1))
    for line in range(len(which)):
        network.forward(rows, which[line], work, logits, line)
    return logits


@accelerated
def gradient(network: Network, rows: Rows, labelled: Labelled, batch: Ints) -> Floats:
    """Of the weighted log loss, summed over these entries of ``labelled``."""
    network, rows, labelled = sims.borrowed(network), sims.borrowed(rows), sims.borrowed(labelled)
    size, (count, width) = len(network.signs), network.matrix.shape
    slope, real = np.zeros(len(network.parameters)), np.zeros((count, width))
    work, odds = np.zeros((3, count + 1)), np.zeros((1, network.classes))
    for entry in batch:
        row, top, total = labelled.rows[entry], -math.inf, 0.0
        network.forward(rows, row, work, odds, 0)
        for k in range(network.classes):
            top = max(top, odds[0, k])
        for k in range(network.classes):
            odds[0, k] = math.exp(odds[0, k] - top)
            total += odds[0, k]
        for k in range(count):
            work[2, k] = 0.0  # the gradient at the hidden outputs
        for k in range(network.classes):
            error = labelled.weights[entry] * (odds[0, k] / total - (k == labelled.labels[entry]))
            add_scaled(error, work, 0, slope, network.output_row(k), count + 1)
            add_scaled(error, network.parameters, network.output_row(k), work, 2 * count + 2, count)
        # With s = 1 / (c + |x| / r) and h = s x, the Jacobian is s I - h hᵀ / (r |x|).
        for unit in range(0, count, size):
            along, norm = 0.0, work[1, unit]
            for k in range(unit, unit + size):
                along += work[0, k] * work[2, k]
            along /= max(network.r * norm, 1e-300)
            scale = network.r / (network.c * network.r + norm)
            for k in range(unit, unit + size):
                inner = scale * work[2, k] - along * work[0, k]
                rows.add(row, inner, real, k * width)
                real[k, -1] += inner
    for unit in range(0, count, size):  # ``expand``, transposed
        for a in range(size):
            for b in range(size):
                for at in range(0, width - size, size):
                    part = network.signs[a, b] * real[unit + (a ^ b), at + b]
                    slope[unit // size * width + at + a] += part
            slope[(unit // size + 1) * width - size + a] = real[unit + a, -1]
    return slope


@accelerated
def _train(
    network: Network, rows: Rows, labelled: Labelled, steps: int, rate: float, penalty: float
) -> None:
    """Adam (Kingma and Ba 2015), with a rate that falls to nothing so that the model settles."""
    network, batch = sims.borrowed(network), np.zeros(min(labelled.count, _BATCH), np.int64)
    parameters, moments, counters = network.parameters, network.moments, network.counters
    for step in range(steps):
        for k in range(len(batch)):
            counters[1] = (counters[1] * 1_103_515_245 + 12_345) % 2**31
            batch[k] = k if labelled.count <= _BATCH else counters[1] * labelled.count >> 31
        slope = gradient(network, rows, labelled, batch)
        counters[0] += 1
        unbias = math.sqrt(1 - 0.99 ** float(counters[0])) / (1 - 0.9 ** float(counters[0]))
        stride = rate * unbias * (1 - step / steps)
        for at in range(len(parameters)):
            mean = slope[at] / len(batch) + penalty * parameters[at] / labelled.count
            moments[0, at] += 0.1 * (mean - moments[0, at])
            moments[1, at] += 0.01 * (mean * mean - moments[1, at])
            parameters[at] -= stride * moments[0, at] / (math.sqrt(moments[1, at]) + 1e-8)
        network.expand()
