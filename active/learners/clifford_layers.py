"""A Clifford network's arithmetic: its products, its forward and backward passes, and Adam."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from active.features.rows import Rows
from active.learners.labelled import Labelled
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.vectors import add_scaled, dot_at

BATCH = 32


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
            logits[line, k] = dot_at(work, 0, self.parameters, self.output_row(k), count + 1)

    def output_row(self, k: int) -> int:
        return len(self.parameters) - (self.classes - k) * (len(self.matrix) + 1)


@accelerated
def expand_weights(network: Network) -> None:
    network.expand()


@accelerated
def logits_of(network: Network, rows: Rows, which: Ints) -> Floats:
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
def train(
    network: Network, rows: Rows, labelled: Labelled, steps: int, rate: float, penalty: float
) -> None:
    """Adam (Kingma and Ba 2015), with a rate that falls to nothing so that the model settles."""
    network, batch = sims.borrowed(network), np.zeros(min(labelled.count, BATCH), np.int64)
    parameters, moments, counters = network.parameters, network.moments, network.counters
    for step in range(steps):
        for k in range(len(batch)):
            counters[1] = (counters[1] * 1_103_515_245 + 12_345) % 2**31
            batch[k] = k if labelled.count <= BATCH else counters[1] * labelled.count >> 31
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
