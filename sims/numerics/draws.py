"""Random indices, and random words as a function of a counter."""

import math
from typing import Any

import numpy as np

from sims.compiling.marks import compile_options
from sims.components import Floats, Ints

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # the step between a stream's counters


def mixed(word: Any) -> Any:
    """A well-mixed function of an unsigned 64-bit word, or of each word in an array.

    SplitMix64: Steele, Lea and Flood (2014).
    """
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


def draw_below(bound: int, rng: np.random.Generator) -> int:
    """A uniform whole number under ``bound``; ``rng.integers`` is slow to compile and to call."""
    return int(rng.random() * bound)


@compile_options(inline=False)
def shuffle(order: Ints, start: int, end: int, rng: np.random.Generator) -> None:
    for place in range(start + 1, end):
        other = start + draw_below(place - start + 1, rng)
        order[place], order[other] = order[other], order[place]


def draw_weighted(weights: Floats, rng: np.random.Generator) -> int:
    """A place drawn in proportion to its weight. The weights sum to 1; none of 0 is drawn."""
    mass, chosen = rng.random(), 0
    for place in range(len(weights)):
        if weights[place] > 0:
            mass, chosen = mass - weights[place], place
            if mass < 0:
                break
    return chosen


def draw_wait(rate: float, rng: np.random.Generator) -> int:
    """The failures before the first success, where each try succeeds at this ``rate``."""
    if not 0 < rate < 1:
        return 0 if rate else 2**61
    return int(min(rng.standard_exponential() / -math.log1p(-rate), 2.0**61))
