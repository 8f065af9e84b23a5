"""Many standard normal numbers from one draw of a Generator, at a third of its cost for each.

Marsaglia and Tsang's (2000) ziggurat, on words that are a hash of a counter. Layer k is a box of
the same area as every other. A point in it nearly always lies under the density, which one
comparison shows.
"""

import math

import numpy as np
from numpy.random import Generator

from sims.compiling.fingerprints import constant
from sims.compiling.marks import compile_options, compiled_as
from sims.components import Floats
from sims.numerics.draws import GOLDEN, draw_below, mixed

_LAYERS, _TAIL = 1024, 4.038849846109505  # the tail's start makes the top box end at the peak


def _edges() -> Floats:
    """Each layer's width, from the bottom up. The first holds the tail too."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    edges = [area / height, _TAIL]
    for _ in range(_LAYERS - 2):
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


_EDGES = constant(_edges())


def _fill_normal(values: Floats, rng: Generator) -> None:
    counter = np.uint64(draw_below(2**53, rng))
    for k in range(len(values)):
        counter += GOLDEN
        word = mixed(counter)
        layer = word & np.uint64(_LAYERS - 1)
        values[k] = value = (np.uint64(word).view(np.int64) >> 11) * 2.0**-52 * _EDGES[layer]
        if abs(value) >= _EDGES[layer + np.uint64(1)]:
            values[k] = _outside_the_core(value, int(np.int64(layer)), rng)


@compiled_as(_fill_normal)
def fill_normal(values: Floats, rng: Generator) -> None:
    with np.errstate(over="ignore"):  # the words are meant to wrap around
        _fill_normal(values, rng)


def normal_beyond(start: float, rng: Generator) -> float:
    """A standard normal number, given that it is past ``start``. Marsaglia (1964)."""
    while True:
        excess = rng.standard_exponential() / start
        if 2 * rng.standard_exponential() > excess * excess:
            return start + excess


@compile_options(inline=False)
def _outside_the_core(value: float, layer: int, rng: Generator) -> float:
    if layer == 0:
        return math.copysign(normal_beyond(_TAIL, rng), value)
    low, high = math.exp(-(_EDGES[layer] ** 2) / 2), math.exp(-(_EDGES[layer + 1] ** 2) / 2)
    is_under = low + rng.random() * (high - low) < math.exp(-value * value / 2)
    return value if is_under else rng.standard_normal()
