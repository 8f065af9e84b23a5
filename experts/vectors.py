"""Sums, maxima and exponentials over the experts, written so that the compiler vectorises them.

A loop that may reorder a sum writes to no array. One that did would have a scalar copy, picked
at run time by where the arrays lie in memory, and the last digit would change from run to run.
"""

import math

import numpy as np

import sims
from sims import Floats

LOWEST = -1e300
_SAFE = 1e30  # weights within this factor of 1 are far from overflow and underflow
_INFINITY_BITS = 0x7FF0000000000000
_REACH = 860.0  # of an exponent of 2: products of such powers and data stay normal numbers
_LARGEST = 2.0**_REACH
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the low bits
_LOG2_E = 1 / math.log(2)
# (2**r - 1) / r, interpolated at the ten Chebyshev nodes of [-1/2, 1/2]
_C = (
    0.6931471805599462,
    0.24022650695910075,
    0.05550410866465167,
    0.009618129107618665,
    0.0013333558200794592,
    0.00015403530424776529,
    1.5252672924850737e-05,
    1.3215451633221434e-06,
    1.0205905413765595e-07,
    7.070977866508139e-09,
)


@sims.compile_options(fastmath={"contract"})
def _polynomial_exp2(exponent: float) -> float:
    """2**n 2**r with |r| <= 1/2. The terms are grouped so that few wait for others."""
    shifted = exponent + _ROUNDER
    r = exponent - (shifted - _ROUNDER)
    r2 = r * r
    r4 = r2 * r2
    low = (1 + r * _C[0]) + r2 * (_C[1] + r * _C[2])
    middle = (_C[3] + r * _C[4]) + r2 * (_C[5] + r * _C[6])
    high = (_C[7] + r * _C[8]) + r2 * _C[9]
    series = np.float64(low + r4 * (middle + r4 * high))
    bits = np.int64(series.view(np.int64) + (np.float64(shifted).view(np.int64) << 52))
    beyond = _LARGEST if exponent > 0 else 0.0
    return bits.view(np.float64) if abs(exponent) < _REACH else beyond


@sims.compiled_as(_polynomial_exp2)
def _exp2(exponent: float) -> float:
    return math.exp2(min(exponent, _REACH)) if exponent > -_REACH else 0.0


def exp(x: float) -> float:
    """``math.exp`` for weights: 0 below about -600, and level above 600."""
    return _exp2(x * _LOG2_E)


@sims.compile_options(fastmath={"reassoc"})
def total(values: Floats) -> float:
    result = 0.0
    for k in range(len(values)):
        result += values[k]
    return result


@sims.compile_options(fastmath={"reassoc"})
def dot(left: Floats, right: Floats) -> float:
    result = 0.0
    for k in range(len(left)):
        result += left[k] * right[k]
    return result


@sims.compile_options(fastmath={"reassoc"})
def weighted_sums(weights: Floats, values: Floats) -> tuple[float, float, bool]:
    """The sums of the weights and of the weighted values, and whether a weight is negative."""
    mass, mixed, negative = 0.0, 0.0, False
    for k in range(len(weights)):
        mass += weights[k]
        mixed += weights[k] * values[k]
        negative |= weights[k] < 0
    return mass, mixed, negative


def _largest_bits(values: Floats) -> float:
    """Sizes are ordered as their bit patterns are, and only a maximum of integers vectorises."""
    result = 0
    for k in range(len(values)):
        result = max(result, int(np.float64(abs(values[k])).view(np.int64)))
    return np.int64(result).view(np.float64)


@sims.compiled_as(_largest_bits)
def largest_size(values: Floats) -> float:
    return float(np.abs(values).max())


def _ordered(bits: int) -> int:
    """Map a float's bits to an integer in the same order, and back."""
    return bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)


def _extremes_of_bits(values: Floats, awake: Floats) -> tuple[float, float]:
    least, most = _INFINITY_BITS, -_INFINITY_BITS
    for k in range(len(values)):
        bits = _ordered(int(np.float64(values[k]).view(np.int64)))
        least = min(least, bits if awake[k] else _INFINITY_BITS)
        most = max(most, bits if awake[k] else -_INFINITY_BITS)
    return np.int64(_ordered(least)).view(np.float64), np.int64(_ordered(most)).view(np.float64)


@sims.compiled_as(_extremes_of_bits)
def extremes(values: Floats, awake: Floats) -> tuple[float, float]:
    """The least and the greatest value among the awake."""
    return float(values[awake != 0].min()), float(values[awake != 0].max())


def highest(values: Floats, awake: Floats) -> float:
    return extremes(values, awake)[1]


def spread(values: Floats, awake: Floats) -> float:
    least, most = extremes(values, awake)
    return most - least


def add(totals: Floats, values: Floats) -> None:
    for k in range(len(totals)):
        totals[k] += values[k]


def copy(target: Floats, values: Floats) -> None:
    for k in range(len(target)):
        target[k] = values[k]


def scale(values: Floats, factor: float) -> None:
    for k in range(len(values)):
        values[k] *= factor


def softmax(weights: Floats, scores: Floats, rate: float, prior: Floats, shift: float) -> float:
    """Write ``prior * exp(rate * (scores - shift))``, and return the ``shift`` to pass next time.

    Any shift gives the same proportions. So the one given is kept until the weights near overflow
    or underflow, which spares most rounds the search for the highest score.
    """
    for _ in range(2):
        has_weight = has_too_much = False
        for k in range(len(weights)):
            weight = weights[k] = prior[k] * _exp2(rate * _LOG2_E * (scores[k] - shift))
            has_weight |= weight > 1 / _SAFE
            has_too_much |= weight > _SAFE
        if has_weight and not has_too_much:
            break
        shift = _new_shift(scores, prior)
    return shift


@sims.compile_options(inline=False)
def _new_shift(scores: Floats, prior: Floats) -> float:
    return highest(scores, prior)
