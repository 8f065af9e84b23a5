"""Sums in NumPy's own order, so that a policy breaks a near tie as it does in Python."""

from typing import Any

import numpy as np

_LONGEST_BLOCK = 128


def pairwise(values: Any) -> Any:
    """Halve the range until each part is a block, and add the halves back up."""
    if len(values) <= _LONGEST_BLOCK:
        return _block(values, 0, len(values))
    waiting, sums = [(0, len(values))], [0.0]
    while waiting:
        start, count = waiting.pop()
        if count == 0:  # both of its halves are done
            right = sums.pop()
            sums[-1] += right
        elif count <= _LONGEST_BLOCK:
            sums.append(_block(values, start, count))
        else:
            half = count // 16 * 8
            waiting.append((0, 0))
            waiting.append((start + half, count - half))
            waiting.append((start, half))
    return np.float64(sums[-1])


def _block(values: Any, start: int, count: int) -> Any:
    whole = start + count // 8 * 8
    a = b = c = d = e = f = g = h = 0.0
    for k in range(start, whole, 8):
        a, b, c, d = a + values[k], b + values[k + 1], c + values[k + 2], d + values[k + 3]
        e, f, g, h = e + values[k + 4], f + values[k + 5], g + values[k + 6], h + values[k + 7]
    total = ((a + b) + (c + d)) + ((e + f) + (g + h))
    for k in range(whole, start + count):
        total += values[k]
    return np.float64(total)


def total(values: Any, is_innermost: bool) -> Any:
    """NumPy adds pairwise only along the axis that it walks in memory."""
    if is_innermost:
        return pairwise(values)
    result = np.float64(0)
    for value in values:
        result += value
    return result


def variance(values: Any, ddof: int, is_innermost: bool) -> Any:
    deviations = values - total(values, is_innermost) / len(values)
    return total(deviations * deviations, is_innermost) / max(len(values) - ddof, 0)
