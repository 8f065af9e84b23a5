"""Orders as arrays of items. numba takes seconds to compile ``argsort``, and this in a moment."""

import numpy as np

from active.arithmetic.selecting import draw_below, first_numbers
from sims import Floats, Ints, compile_options


@compile_options(inline=False)
def order_by(keys: Floats) -> Ints:
    """The items by rising key, ties in the order of their numbers: a bottom-up merge sort."""
    items = len(keys)
    order, merged = first_numbers(items), np.zeros(items, np.int64)
    width = 1
    while width < items:
        for start in range(0, items, 2 * width):
            middle, end = min(start + width, items), min(start + 2 * width, items)
            left, right = start, middle
            for place in range(start, end):
                if right == end or (left < middle and keys[order[left]] <= keys[order[right]]):
                    merged[place] = order[left]
                    left += 1
                else:
                    merged[place] = order[right]
                    right += 1
        order, merged, width = merged, order, 2 * width
    return order


@compile_options(inline=False)
def shuffle(order: Ints, start: int, end: int, rng: np.random.Generator) -> None:
    for place in range(start + 1, end):
        other = start + draw_below(place - start + 1, rng)
        order[place], order[other] = order[other], order[place]


def space_evenly(positions: Floats, order: Ints) -> None:
    """Put each item in the middle of its place in ``order``."""
    for place in range(len(order)):
        positions[order[place]] = place + 0.5


def middle_third(start: int, end: int, rng: np.random.Generator) -> int:
    """A random place at which to cut a block of two items or more."""
    third = max((end - start) // 3, 1)
    return start + third + draw_below(end - start - 2 * third + 1, rng)
