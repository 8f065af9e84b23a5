"""Minimise penalised log loss, starting from the last solution.

This is L-BFGS whose first guess at the inverse Hessian is, for a small model, the real one at a
recent point. One more label then takes a few steps, each costing two passes over the labelled
rows. The guess affects only the speed: the objective is convex, and each step has a line search,
without which a surprising label can throw a warm start far off.
"""

import math
from dataclasses import dataclass

import numpy as np

import sims
from active.arithmetic.accelerating import accelerated
from active.arithmetic.matrices import inverse
from active.arithmetic.probabilities import to_probabilities
from active.arithmetic.vectors import add_scaled, dot
from active.learners.linear import information, project
from active.rows import Rows
from sims import Floats, Ints

_TOLERANCE = 1e-16  # stop when a step would gain less than this share of the objective
_MOST_STEPS, _MOST_TRIALS = 10_000, 100
_HISTORY, _HISTORY_VALUES = 10, 2**24
_ROWS_PER_COEFFICIENT = 50  # enough to guess the Hessian from


@dataclass
class Objective(sims.State):
    """Σ weight × log loss + penalty / 2 × the squared coefficients, intercepts aside."""

    rows: Rows
    which: Ints
    labels: Floats
    weights: Floats
    penalty: float


@accelerated
def minimise(objective: Objective, coefficients: Floats, guess: Floats, is_stale: bool) -> None:
    """Move ``coefficients`` to the minimum. A class whose intercept is -inf stays impossible.

    ``guess`` is the inverse Hessian, renewed first if ``is_stale``; it is empty for a large model.
    """
    objective, guess = sims.borrowed(objective), sims.borrowed(guess)
    coefficients = sims.borrowed(coefficients)
    rows, which, size = objective.rows, objective.which, coefficients.size
    history = max(3, min(_HISTORY, _HISTORY_VALUES // size))
    moves, changes = np.empty((history, size)), np.empty((history, size))
    logits = project(rows, which, coefficients)
    probabilities = to_probabilities(logits.copy())
    gradient, scale = _gradient(objective, coefficients, probabilities)
    for step in range(_MOST_STEPS):
        if len(guess) and step % history == 0 and (is_stale or step > 0):
            _renew(guess, objective, probabilities)
        direction = _direction(gradient, moves, changes, step, guess, objective.penalty)
        slope = dot(gradient, 0, direction, 0, size)
        if not slope < -_TOLERANCE * scale:
            break
        length, probabilities = _search(objective, coefficients, direction, logits, probabilities)
        add_scaled(length, direction, 0, coefficients, 0, size)
        before, slot = gradient, step % history
        gradient, scale = _gradient(objective, coefficients, probabilities)
        for j in range(size):
            moves[slot, j] = length * direction.flat[j]
            changes[slot, j] = gradient.flat[j] - before.flat[j]
        if not dot(moves, slot * size, changes, slot * size, size) > 0:
            break  # the step was lost in rounding


def _renew(guess: Floats, objective: Objective, probabilities: Floats) -> None:
    which, weights = objective.which, objective.weights
    every = 1 + len(which) // (_ROWS_PER_COEFFICIENT * max(len(guess), 40))
    exact = inverse(
        information(objective.rows, which, weights, probabilities, objective.penalty, every)
    )
    for j in range(guess.size):
        guess.flat[j] = exact.flat[j]


@sims.compile_options(inline=False)
def _gradient(
    objective: Objective, coefficients: Floats, probabilities: Floats
) -> tuple[Floats, float]:
    """The gradient, and a number of about the objective's size."""
    objective, probabilities = sims.borrowed(objective), sims.borrowed(probabilities)
    outputs, stride = coefficients.shape
    gradient, intercepts, scale = np.zeros((outputs, stride)), np.zeros(outputs), 0.0
    for i in range(len(objective.which)):
        row, label, weight = objective.which[i], int(objective.labels[i]), objective.weights[i]
        missed = 0.0  # summed, since 1 − p loses its digits as p nears 1
        if outputs == 1:
            missed = weight * probabilities[i, 1 - label]
            residual = missed * (1 - 2 * label)
            objective.rows.add(row, residual, gradient, 0)
            intercepts[0] += residual
        else:
            for k in range(outputs):
                residual = weight * probabilities[i, k] * (k != label)
                missed += residual
                objective.rows.add(row, residual, gradient, k * stride)
                intercepts[k] += residual
            objective.rows.add(row, -missed, gradient, label * stride)
            intercepts[label] -= missed
        scale += missed
    for k in range(outputs):
        gradient[k, stride - 1] = intercepts[k]
        add_scaled(objective.penalty, coefficients, k * stride, gradient, k * stride, stride - 1)
    return gradient, scale + objective.penalty * _penalised(coefficients, coefficients)


def _penalised(first: Floats, second: Floats) -> float:
    """The product of two sets of coefficients, without their intercepts."""
    total, stride = 0.0, first.shape[1]
    for k in range(len(first)):
        total += dot(first, k * stride, second, k * stride, stride - 1)
    return total


@sims.compile_options(inline=False)
def _direction(
    gradient: Floats, moves: Floats, changes: Floats, steps: int, guess: Floats, penalty: float
) -> Floats:
    """Nocedal's two-loop recursion."""
    moves, changes, guess = sims.borrowed(moves), sims.borrowed(changes), sims.borrowed(guess)
    history, size = moves.shape
    oldest, scale = max(steps - history, 0), 1 / penalty
    pushed, direction, terms = gradient.copy(), np.zeros(gradient.shape), np.empty((history, 2))
    for step in range(steps - 1, oldest - 1, -1):
        slot = step % history
        bend = dot(moves, slot * size, changes, slot * size, size)
        share = dot(moves, slot * size, pushed, 0, size) / bend
        add_scaled(-share, changes, slot * size, pushed, 0, size)
        terms[slot, 0], terms[slot, 1] = share, bend
        if step == steps - 1:
            scale = bend / dot(changes, slot * size, changes, slot * size, size)
    if len(guess):
        for j in range(size):
            direction.flat[j] = -dot(guess, j * size, pushed, 0, size)
    else:
        add_scaled(-scale, pushed, 0, direction, 0, size)
    for step in range(oldest, steps):
        slot = step % history
        share = terms[slot, 0] + dot(changes, slot * size, direction, 0, size) / terms[slot, 1]
        add_scaled(-share, moves, slot * size, direction, 0, size)
    return direction


@sims.compile_options(inline=False)
def _search(
    objective: Objective,
    coefficients: Floats,
    direction: Floats,
    logits: Floats,
    probabilities: Floats,
) -> tuple[float, Floats]:
    """Newton's method along a line, kept within a bracket. Moves ``logits`` to where it stops."""
    objective, logits = sims.borrowed(objective), sims.borrowed(logits)
    shifts = project(objective.rows, objective.which, direction)
    pull = objective.penalty * _penalised(coefficients, direction)
    stiffness = objective.penalty * _penalised(direction, direction)
    length, low, high, first_slope = 0.0, 0.0, math.inf, 0.0
    for trial in range(_MOST_TRIALS):
        slope, bend = _derivatives(objective, probabilities, shifts)
        slope, bend = slope + pull + length * stiffness, bend + stiffness + 1e-300
        if trial == 0:
            first_slope = slope
        is_near = abs(slope) <= 0.2 * length * bend and abs(slope) <= -0.5 * first_slope
        if is_near or not first_slope < 0 or trial == _MOST_TRIALS - 1:
            break
        low, high = (length, high) if slope < 0 else (low, length)
        length -= slope / bend
        if not low < length < high:
            length = (low + high) / 2 if low > 0 else high / 10
        moved = logits.copy()
        add_scaled(length, shifts, 0, moved, 0, moved.size)
        probabilities = to_probabilities(moved)
    add_scaled(length, shifts, 0, logits, 0, logits.size)
    return length, probabilities


def _derivatives(
    objective: Objective, probabilities: Floats, shifts: Floats
) -> tuple[float, float]:
    """The loss's first and second derivatives as the logits move along ``shifts``."""
    slope = bend = 0.0
    for i in range(len(shifts)):
        label = int(objective.labels[i])
        if shifts.shape[1] == 1:
            gap = shifts[i, 0] * (1 - 2 * label)
            mean = probabilities[i, 1 - label] * gap
            spread = mean * gap * probabilities[i, label]
        else:
            mean = square = 0.0
            for k in range(shifts.shape[1]):
                gap = shifts[i, k] - shifts[i, label]
                mean += probabilities[i, k] * gap
                square += probabilities[i, k] * gap * gap
            spread = max(square - mean * mean, 0.0)
        slope += objective.weights[i] * mean
        bend += objective.weights[i] * spread
    return slope, bend
