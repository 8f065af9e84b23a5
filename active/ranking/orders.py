"""Orders as arrays of items."""

import numpy as np

from sims import Floats, Ints
from sims.numerics.draws import draw_below


def space_evenly(positions: Floats, order: Ints) -> None:
    """Put each item in the middle of its place in ``order``."""
    for place in range(len(order)):
        positions[order[place]] = place + 0.5


def middle_third(start: int, end: int, rng: np.random.Generator) -> int:
    """A random place at which to cut a block of two items or more."""
    third = max((end - start) // 3, 1)
    return start + third + draw_below(end - start - 2 * third + 1, rng)
