"""Sums, maxima and exponentials over the experts, written so that the compiler vectorises them.

A loop that may reorder a sum writes to no array. One that did would have a scalar copy, picked
at run time by where the arrays lie in memory, and the last digit would change from run to run.
"""

import math

import numpy as np

import sims
from sims import Floats

LOWEST = -1e300
_FLOOR, _CEILING = -600.0, 600.0  # products of such powers and data stay normal numbers
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the low bits
_LOG2_E, _LN2_HIGH, _LN2_LOW = 1 / math.log(2), 0.6931471803691238, 1.9082149292705877e-10


@sims.compile_options(fastmath={"contract"})
def _polynomial_exp(x: float) -> float:
    """2**n exp(r) with |r| <= ln(2)/2, by 13 terms of the series, grouped for a short chain."""
    shifted = (x if x < _CEILING else _CEILING) * _LOG2_E + _ROUNDER
    n = shifted - _ROUNDER
    r = (x if x < _CEILING else _CEILING) - n * _LN2_HIGH - n * _LN2_LOW
    r2 = r * r
    r4 = r2 * r2
    low = (1 + r) + r2 * (1 / 2 + r * (1 / 6))
    middle = (1 / 24 + r * (1 / 120)) + r2 * (1 / 720 + r * (1 / 5040))
    high = (1 / 40320 + r * (1 / 362880)) + r2 * (1 / 3628800 + r * (1 / 39916800))
    series = (low + r4 * middle) + (r4 * r4) * (high + r4 * (1 / 479001600))
    power = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return series * power if x > _FLOOR else 0.0


@sims.compiled_as(_polynomial_exp)
def exp(x: float) -> float:
    """``math.exp`` for weights: 0 below -600, and level above 600."""
    return math.exp(min(x, _CEILING)) if x > _FLOOR else 0.0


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
def weighted_sums(weights: Floats, values: Floats) -> tuple[float, float, float]:
    """The sums of the weights, of their sizes, and of the weighted values, in one pass."""
    mass = size = mixed = 0.0
    for k in range(len(weights)):
        mass += weights[k]
        size += abs(weights[k])
        mixed += weights[k] * values[k]
    return mass, size, mixed


@sims.compile_options(fastmath={"reassoc", "nnan", "nsz"})
def largest_size(values: Floats) -> float:
    result = 0.0
    for k in range(len(values)):
        size = abs(values[k])
        result = size if size > result else result
    return result


def highest(values: Floats, awake: Floats, sign: float = 1.0) -> float:
    """The largest of ``sign * values`` among the awake."""
    result = LOWEST
    for k in range(len(values)):
        if awake[k] and sign * values[k] > result:
            result = sign * values[k]
    return result


def spread(values: Floats, awake: Floats) -> float:
    return highest(values, awake) + highest(values, awake, -1.0)


def add(totals: Floats, values: Floats) -> None:
    for k in range(len(totals)):
        totals[k] += values[k]


def copy(target: Floats, values: Floats) -> None:
    for k in range(len(target)):
        target[k] = values[k]


def scale(values: Floats, factor: float) -> None:
    for k in range(len(values)):
        values[k] *= factor


def softmax(weights: Floats, scores: Floats, rate: float, awake: Floats, shift: float) -> float:
    """Write ``awake * exp(rate * (scores - shift))``, and return the shift to pass next time.

    Any shift gives the same proportions. So the last one is kept until the weights near overflow
    or underflow, which spares most rounds the search for the highest score.
    """
    for _ in range(2):
        for k in range(len(weights)):
            weights[k] = awake[k] * exp(rate * (scores[k] - shift))
        if 1e-30 < total(weights) < 1e30:
            break
        shift = highest(scores, awake)
    return shift
