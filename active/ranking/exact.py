"""The best order of a few items, by dynamic programming over subsets."""

import numpy as np

from sims import Floats, Ints, compile_options

MOST_EXACT = 16


@compile_options(inline=False)
def reorder_exactly(order: Ints, start: int, margins: Floats) -> None:
    """Put the block at ``start`` in its best order, in m² 2^m steps for m items.

    ``margins[a, b]`` is the gain from having the block's a-th item before its b-th.
    """
    size = len(margins)
    best, last = np.zeros(1 << size), np.zeros(1 << size, np.int64)
    members = np.zeros(size, np.int64)
    for subset in range(1, 1 << size):
        count = 0
        for member in range(size):
            members[count] = member
            count += subset >> member & 1
        best[subset] = -np.inf
        for k in range(count):
            total = best[subset ^ (1 << members[k])]
            for other in range(count):
                total += margins[members[other], members[k]]
            if total >= best[subset]:  # ties keep the present order
                best[subset], last[subset] = total, members[k]
    subset = (1 << size) - 1
    for place in range(size - 1, -1, -1):
        members[place] = order[start + last[subset]]
        subset ^= 1 << last[subset]
    for place in range(size):
        order[start + place] = members[place]
