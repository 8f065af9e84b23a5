"""What an order costs beyond the reference order, in time that follows the job.

Only the pairs that the two orders put differently matter, and a merge sort meets exactly those, in
runs. It counts them all. Where they are too many to look at, it looks at every k-th from a random
start, so each has the chance 1 / k and k times the sum is unbiased.
"""

from typing import Any

import numpy as np

from sims import Ints, Run, borrowed, compile_options
from sims.numerics.draws import draw_below

CHECKPOINTS = 25


def allowance(items: int, queries: int) -> int:
    """The pairs to look at for one checkpoint: all of them, up to 2,048 items."""
    return max(2**21, 10 * (items + min(queries, items * items // 2)))


def reference_cost(problem: Any, hidden: Any, run: Run) -> float:
    """Every pair is out of order in the reversed reference order."""
    items = problem.size
    backwards = np.zeros(items, np.int64)
    for place in range(items):
        backwards[place] = items - 1 - place
    return _inverted(problem, hidden, backwards, CHECKPOINTS, 0, run)[0]


def excess_cost(
    problem: Any, hidden: Any, places: Ints, order: Ints, step: int, run: Run
) -> tuple[float, int]:
    """The cost of ``order`` less the reference order's, and Kendall's distance between them."""
    lined = np.zeros(len(order), np.int64)
    for place in range(len(order)):
        lined[place] = places[order[place]]
    upsets, swaps = _inverted(problem, hidden, lined, 1, step, run)
    return swaps - 2 * upsets, swaps


@compile_options(inline=False)
def _inverted(
    problem: Any, hidden: Any, lined: Ints, allowances: int, step: int, run: Run
) -> tuple[float, int]:
    """The upsets among the pairs that ``lined`` has out of order, and the number of those pairs."""
    hidden, items = borrowed(hidden), len(lined)
    most, stride = allowances * allowance(items, run.horizon), 1
    if items * (items - 1) // 2 > most:
        swaps = _merge_sort(problem, hidden, lined, 1, items * items, step, run)[1]
        stride = -(-swaps // most) | 1  # odd, so as not to keep step with runs of 2, 4, 8...
    return _merge_sort(problem, hidden, lined, stride, draw_below(stride, run.instance), step, run)


@compile_options(inline=False, fastmath={"reassoc"})
def _merge_sort(
    problem: Any, hidden: Any, lined: Ints, stride: int, skip: int, step: int, run: Run
) -> tuple[float, int]:
    """Looks at every ``stride``-th inverted pair, after the first ``skip``."""
    hidden, items = borrowed(hidden), len(lined)
    runs, merged = lined.copy(), np.zeros(items, np.int64)
    upsets, swaps, width = 0.0, 0, 1
    while width < items:
        for start in range(0, items, 2 * width):
            run.tick(step)
            middle, end = min(start + width, items), min(start + 2 * width, items)
            left, right = start, middle
            for place in range(start, end):
                if right == end or (left < middle and runs[left] < runs[right]):
                    merged[place] = runs[left]
                    left += 1
                    continue
                ahead = merged[place] = runs[right]
                right += 1
                if stride == 1 and skip == 0:  # this loop vectorises
                    for k in range(left, middle):
                        upsets += problem.upset(hidden, ahead, runs[np.uint64(k)])
                else:
                    while left + skip < middle:
                        upsets += problem.upset(hidden, ahead, runs[left + skip])
                        skip += stride
                    skip -= middle - left
                swaps += middle - left
        runs, merged, width = merged, runs, 2 * width
    return stride * upsets, swaps
