"""Orders as arrays of items."""

import numpy as np

from sims import Floats, Ints, compile_options
from sims.numerics.draws import draw_below


def space_evenly(positions: Floats, order: Ints) -> None:
    """Put each item in the middle of its place in ``order``."""
    for place in range(len(order)):
        positions[order[place]] = place + 0.5


@compile_options(inline=False)
def order_along(positions: Floats, end: float) -> Ints:
    """A stable ``argsort`` of positions spread from 0 to ``end``: a bucket sort, in linear time."""
    items = len(positions)
    order, starts, scale = np.empty(items, np.int64), np.zeros(items + 2, np.int64), items / end
    for item in range(items):
        starts[int(positions[item] * scale) + 1] += 1
    for bucket in range(items):
        starts[bucket + 1] += starts[bucket]
    for item in range(items):
        bucket = int(positions[item] * scale)
        order[starts[bucket]] = item
        starts[bucket] += 1
    for k in range(1, items):  # no item has to leave its bucket
        item, place = order[k], k
        while place > 0 and positions[order[place - 1]] > positions[item]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = item
    return order


def middle_third(start: int, end: int, rng: np.random.Generator) -> int:
    """A random place at which to cut a block of two items or more."""
    third = max((end - start) // 3, 1)
    return start + third + draw_below(end - start - 2 * third + 1, rng)
