"""Bradley-Terry strengths inside a compiled ranker, by Newton's method with conjugate gradients.

The Hessian is a weighted graph Laplacian plus the prior's precision. It is never formed, so time
and memory follow the comparisons.
"""

import math

import numpy as np

from sims import Floats, Ints, borrowed, compile_options

_MOST_STEPS, _TOLERANCE = 200, 0.01


@compile_options(inline=False)
def most_probable(items: int, winners: Ints, losers: Ints, precision: float) -> Floats:
    """Maximise ``sum(log σ(s[winner] - s[loser])) - precision * |s|² / 2``, to two decimals."""
    winners, losers = borrowed(winners), borrowed(losers)
    strengths, slope, curvatures = np.zeros(items), np.zeros(items), np.zeros(len(winners))
    step, length = np.zeros(items), 0.0
    for _ in range(_MOST_STEPS):
        for item in range(items):
            slope[item] = -precision * strengths[item]
        for k in range(len(winners)):
            upset = 1 / (1 + math.exp(min(strengths[winners[k]] - strengths[losers[k]], 700.0)))
            slope[winners[k]] += upset
            slope[losers[k]] -= upset
            curvatures[k] = upset * (1 - upset)
        if length > 0.5 and _dot(slope, step) < 0:  # a long step overshot: take half of it back
            length /= 2
            for item in range(items):
                step[item] /= 2
                strengths[item] -= step[item]
            continue
        step, length = solve(winners, losers, curvatures, precision, slope, _TOLERANCE), 0.0
        for item in range(items):
            strengths[item] += step[item]
            length = max(length, abs(step[item]))
        if length < _TOLERANCE:
            break
    return strengths


@compile_options(inline=False)
def solve(
    winners: Ints,
    losers: Ints,
    curvatures: Floats,
    precision: float,
    wanted: Floats,
    tolerance: float,
) -> Floats:
    """Solve ``Hessian @ x = wanted``, with the diagonal as the preconditioner."""
    winners, losers, curvatures = borrowed(winners), borrowed(losers), borrowed(curvatures)
    items = len(wanted)
    x, residual, diagonal = np.zeros(items), np.zeros(items), np.zeros(items)
    direction, product = np.zeros(items), np.zeros(items)
    for k in range(len(curvatures)):
        diagonal[winners[k]] += curvatures[k]
        diagonal[losers[k]] += curvatures[k]
    size = 0.0
    for item in range(items):
        diagonal[item] += precision
        residual[item], direction[item] = wanted[item], wanted[item] / diagonal[item]
        size += residual[item] * direction[item]
    goal = size * tolerance**2
    for _ in range(2 * items + 50):
        if size <= goal:
            break
        for item in range(items):
            product[item] = precision * direction[item]
        for k in range(len(curvatures)):
            winner, loser = np.uint64(winners[k]), np.uint64(losers[k])  # which index faster
            pull = curvatures[k] * (direction[winner] - direction[loser])
            product[winner] += pull
            product[loser] -= pull
        stride, before, size = size / _dot(direction, product), size, 0.0
        for item in range(items):
            x[item] += stride * direction[item]
            residual[item] -= stride * product[item]
            size += residual[item] ** 2 / diagonal[item]
        for item in range(items):
            direction[item] = residual[item] / diagonal[item] + size / before * direction[item]
    return x


def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for item in range(len(first)):
        total += first[item] * second[item]
    return total
