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
from active.features.rows import Rows
from active.learners.linear import combine, information, project
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.exponentials import softmax
from sims.numerics.matrices import inverse
from sims.numerics.vectors import add_scaled, dot_at

_MOST_STEPS, _MOST_TRIALS = 10_000, 100
_HISTORY, _STEPS_BETWEEN_RENEWALS = 6, 10
_ROWS_PER_COEFFICIENT = 50  # enough to guess the Hessian from
_ROWS_FOR_LENGTH = 1000


@dataclass
class Objective(sims.State):
    """Σ weight × log loss + penalty / 2 × the squared coefficients, intercepts aside."""

    rows: Rows
    which: Ints
    labels: Floats
    weights: Floats
    penalty: float


@dataclass
class _Memory(sims.State):
    """The last steps and the changes in gradient over them, in rings, and the first guess."""

    moves: Floats
    changes: Floats
    bends: Floats  # each move's product with its change
    guess: Floats
    # Without a guess, intercepts move this much more freely: as if their feature were not 1, but
    # of a size with the rest of a row.
    freedom: float
    scale: float
    steps: int


@accelerated
def minimise(
    objective: Objective, coefficients: Floats, guess: Floats, is_stale: bool, tolerance: float
) -> None:
    """Move ``coefficients`` to the minimum. A class whose intercept is -inf stays impossible.

    ``guess`` is the inverse Hessian, renewed first if ``is_stale``; it is empty for a large model.
    It stops when a step would gain less than a share ``tolerance``² of the objective.
    """
    objective, guess = sims.borrowed(objective), sims.borrowed(guess)
    coefficients, size = sims.borrowed(coefficients), coefficients.size
    rings = np.empty((_HISTORY, size)), np.empty((_HISTORY, size))
    freedom = 1.0 if len(guess) else max(1.0, _mean_squared_length(objective) / 4)
    memory = _Memory(*rings, np.empty(_HISTORY), guess, freedom, 1 / objective.penalty, 0)
    logits = project(objective.rows, objective.which, coefficients)
    probabilities = softmax(logits.copy())
    gradient, magnitude = _gradient(objective, coefficients, probabilities)
    for step in range(_MOST_STEPS):
        if len(guess) and step % _STEPS_BETWEEN_RENEWALS == 0 and (is_stale or step > 0):
            _renew(guess, objective, probabilities)
        direction = _direction(gradient, memory)
        if not dot_at(gradient, 0, direction, 0, size) < -tolerance * tolerance * magnitude:
            break
        length, probabilities = _search(objective, coefficients, direction, logits, probabilities)
        add_scaled(length, direction, 0, coefficients, 0, size)
        before = gradient
        gradient, magnitude = _gradient(objective, coefficients, probabilities)
        if not _remember(memory, length, direction, before, gradient):
            break  # the step was lost in rounding


def _mean_squared_length(objective: Objective) -> float:
    count, total = min(len(objective.which), _ROWS_FOR_LENGTH), 0.0
    for i in range(count):
        total += objective.rows.squared_length(objective.which[i])
    return total / count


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
    residuals, magnitude = np.zeros((len(objective.which) + 3, outputs)), 0.0
    for i in range(len(objective.which)):
        label, weight = int(objective.labels[i]), objective.weights[i]
        missed = 0.0  # summed, since 1 − p loses its digits as p nears 1
        if outputs == 1:
            missed = weight * probabilities[i, 1 - label]
            residuals[i, 0] = missed * (1 - 2 * label)
        else:
            for k in range(outputs):
                residuals[i, k] = weight * probabilities[i, k] * (k != label)
                missed += residuals[i, k]
            residuals[i, label] = -missed
        magnitude += missed
    gradient = combine(objective.rows, objective.which, residuals)
    for k in range(outputs):
        add_scaled(objective.penalty, coefficients, k * stride, gradient, k * stride, stride - 1)
    return gradient, magnitude + objective.penalty * _penalised(coefficients, coefficients)


def _penalised(first: Floats, second: Floats) -> float:
    """The product of two sets of coefficients, without their intercepts."""
    total, stride = 0.0, first.shape[1]
    for k in range(len(first)):
        total += dot_at(first, k * stride, second, k * stride, stride - 1)
    return total


@sims.compile_options(inline=False)
def _remember(
    memory: _Memory, length: float, direction: Floats, before: Floats, after: Floats
) -> bool:
    """Add a step to the rings, and say whether the objective curved along it."""
    memory, size, slot = sims.borrowed(memory), after.size, memory.steps % _HISTORY
    moves, changes, start = memory.moves, memory.changes, slot * size
    for j in range(size):
        moves[slot, j] = changes[slot, j] = 0.0
    add_scaled(length, direction, 0, moves, start, size)
    add_scaled(1.0, after, 0, changes, start, size)
    add_scaled(-1.0, before, 0, changes, start, size)
    memory.bends[slot] = dot_at(moves, start, changes, start, size)
    squares = dot_at(changes, start, changes, start, size)
    for k in range(len(after)):
        squares += (memory.freedom - 1) * (after[k, -1] - before[k, -1]) ** 2
    memory.scale = memory.bends[slot] / squares
    memory.steps += 1
    return bool(memory.bends[slot] > 0)


@sims.compile_options(inline=False)
def _direction(gradient: Floats, memory: _Memory) -> Floats:
    """Nocedal's two-loop recursion."""
    memory, size, oldest = sims.borrowed(memory), gradient.size, max(memory.steps - _HISTORY, 0)
    moves, changes = memory.moves, memory.changes
    pushed, direction, shares = gradient.copy(), np.zeros(gradient.shape), np.empty(_HISTORY)
    for step in range(memory.steps - 1, oldest - 1, -1):
        slot = step % _HISTORY
        shares[slot] = dot_at(moves, slot * size, pushed, 0, size) / memory.bends[slot]
        add_scaled(-shares[slot], changes, slot * size, pushed, 0, size)
    if len(memory.guess):
        for j in range(size):
            direction.flat[j] = -dot_at(memory.guess, j * size, pushed, 0, size)
    else:
        add_scaled(-memory.scale, pushed, 0, direction, 0, size)
        for k in range(len(direction)):
            direction[k, -1] *= memory.freedom
    for step in range(oldest, memory.steps):
        slot = step % _HISTORY
        share = shares[slot] + dot_at(changes, slot * size, direction, 0, size) / memory.bends[slot]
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
        probabilities = softmax(moved)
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
