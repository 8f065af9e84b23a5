"""The exponential, written so that loops over it vectorise, and the weights that are made of it."""

import math
from typing import Any

import numpy as np

from sims.compiling.accelerated import accelerated
from sims.compiling.marks import compile_options, compiled_as
from sims.compiling.primitives import borrowed
from sims.components import Floats
from sims.numerics.fused import Total, fused, scalar_twin
from sims.numerics.maxima import extremes

LOG2_E = 1 / math.log(2)
_SAFE = 1e30  # weights within this factor of 1 are far from overflow and underflow
_REACH = 860.0  # of an exponent of 2: products of such powers and data stay normal numbers


def powers_of_two(exponents: Any) -> Any:
    """For a `fused` formula. They are 0 below about 1e-259, and level above 1e259."""
    return np.where(exponents <= -_REACH, 0.0, np.exp2(np.minimum(_REACH, exponents)))


def fading_powers_of_two(exponents: Any) -> Any:
    """A cheaper form for exponents that are not large, which is level below about 1e-259."""
    return np.exp2(np.maximum(-_REACH, exponents))


@compiled_as(scalar_twin(powers_of_two))
def _exp2(exponent: float) -> float:
    return 0.0 if exponent <= -_REACH else math.exp2(min(exponent, _REACH))


def exp(x: float) -> float:
    """``math.exp`` for weights: 0 below about -600, and level above 600."""
    return _exp2(x * LOG2_E)


def logistic(x: float) -> float:
    return 1 / (1 + exp(-x))


@accelerated
def exponentiate(array: Floats, length: int) -> None:
    """Replace the first ``length`` numbers of a C-ordered array by their `exp`."""
    values = borrowed(array).flat
    for k in range(length):
        values[k] = exp(values[k])


def exponential_weights(
    weights: Floats, scores: Floats, rate: float, prior: Floats, shift: float
) -> float:
    """Write ``prior * exp(rate * (scores - shift))``, and return the ``shift`` to pass next time.

    Any shift gives the same proportions. So the one given is kept until the weights near overflow
    or underflow, which spares most rounds the search for the highest score.
    """
    return summed_weights(weights, scores, rate, prior, shift)[0]


def summed_weights(
    weights: Floats, scores: Floats, rate: float, prior: Floats, shift: float
) -> tuple[float, float]:
    """`exponential_weights`, which gives their sum after the shift."""
    mass = 0.0
    for _ in range(2):
        mass = shifted_weights(weights, scores, rate * LOG2_E, prior, shift)
        if 1 / _SAFE < mass < _SAFE:
            break
        shift = _new_shift(scores, prior)
    return shift, mass


@fused
def shifted_weights(
    weights: Floats, scores: Floats, rate: float, prior: Floats, shift: float
) -> Total:
    """Write ``prior * 2 ** (rate * (scores - shift))``, and give its sum."""
    weights[:] = prior * powers_of_two(rate * (scores - shift))
    return weights.sum()


def exponential_sums(
    scores: Floats, rate: float, prior: Floats, values: Floats, shift: float
) -> tuple[float, float, float]:
    """The next shift, and the sums of `exponential_weights` and of the weighted ``values``."""
    mass = mixed = 0.0
    for _ in range(2):
        mass, mixed = _sums(scores, rate * LOG2_E, prior, values, shift)
        if 1 / _SAFE < mass < _SAFE:
            break
        shift = _new_shift(scores, prior)
    return shift, mass, mixed


@fused
def _sums(
    scores: Floats, rate: float, prior: Floats, values: Floats, shift: float
) -> tuple[float, float]:
    weights = prior * fading_powers_of_two(np.minimum(_REACH, rate * (scores - shift)))
    return weights.sum(), (weights * values).sum()


@compile_options(inline=False)
def _new_shift(scores: Floats, prior: Floats) -> float:
    return extremes(scores, prior)[1]


@accelerated
def softmax(logits: Floats) -> Floats:
    """Probabilities from each row. One column is the log-odds of two classes. Spoils ``logits``."""
    logits = borrowed(logits)
    count, outputs = logits.shape
    probabilities = np.empty((count, max(outputs, 2)))
    if outputs == 1:
        exponentiate(logits, count)
        for i in range(count):
            first = 1 / (1 + logits[i, 0])
            probabilities[i, 0], probabilities[i, 1] = first, first * logits[i, 0]
        return probabilities
    for i in range(count):
        top = logits[i, 0]
        for k in range(1, outputs):
            top = max(top, logits[i, k])
        for k in range(outputs):
            logits[i, k] -= top
    exponentiate(logits, count * outputs)
    for i in range(count):
        total = 0.0
        for k in range(outputs):
            total += logits[i, k]
        scale = 1 / total
        for k in range(outputs):
            probabilities[i, k] = logits[i, k] * scale
    return probabilities


def entropy(probabilities: Floats) -> float:
    """Shannon's entropy of one distribution, in nats."""
    total = 0.0
    for k in range(len(probabilities)):
        if probabilities[k] > 0:
            total -= probabilities[k] * math.log(probabilities[k])
    return total
