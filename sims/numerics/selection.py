"""Taking, sampling and ordering an array's entries. Ties for the highest fall at random."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sims.compiling.accelerated import accelerated
from sims.compiling.marks import compile_options
from sims.compiling.primitives import borrowed
from sims.components import Floats, Ints
from sims.errors import PluginError
from sims.numerics.draws import GOLDEN, draw_below, mixed


def highest(scores: Floats, count: int, rng: np.random.Generator) -> Ints:
    """The places of the ``count`` highest scores, best first.

    One draw settles all ties, so rounding cannot change how many draws are taken.
    """
    return top_places(scores, count, draw_below(2**32, rng))


@accelerated
def take(values: NDArray[Any], places: Ints) -> NDArray[Any]:
    """``values[places]``, which numba is slow to compile."""
    taken = np.empty(len(places), values.dtype)
    for i in range(len(places)):
        taken[i] = values[places[i]]
    return taken


@accelerated
def first_numbers(count: int) -> Ints:
    """``np.arange(count)``, which numba is slow to compile."""
    numbers = np.empty(count, np.int64)
    for i in range(count):
        numbers[i] = i
    return numbers


@accelerated
def sample(values: Ints, count: int, rng: np.random.Generator) -> Ints:
    """``count`` of the values, in random order, without replacement."""
    places = first_numbers(len(values))
    drawn = np.empty(count, np.int64)
    for i in range(count):
        j = i + draw_below(len(values) - i, rng)
        drawn[i], places[j] = values[places[j]], places[i]
    return drawn


@accelerated
def lifted(scores: Floats) -> Floats:
    """The scores, raised by just enough that none is negative, so that they can be weighted."""
    least = 0.0
    for i in range(len(scores)):
        if -math.inf < scores[i] < least:
            least = scores[i]
    raised = np.empty(len(scores))
    for i in range(len(scores)):
        raised[i] = scores[i] - least
    return raised


@accelerated
def top_places(scores: Floats, count: int, salt: int) -> Ints:
    """``highest``, with ties settled by ``salt``."""
    scores = borrowed(scores)
    heap, floor = first_numbers(count), -math.inf
    for top in range(count // 2, -1, -1):
        _sink(heap, top, count, scores, salt)
    for place in range(len(scores)):
        if not scores[place] < floor:
            if math.isnan(scores[place]):
                raise PluginError("a strategy gave a row the score NaN")
            if place >= count and _is_better(place, heap[0], scores, salt):
                heap[0] = place
                _sink(heap, 0, count, scores, salt)
            floor = scores[heap[0]]
    for last in range(count - 1, 0, -1):
        heap[0], heap[last] = heap[last], heap[0]
        _sink(heap, 0, last, scores, salt)
    return heap


@compile_options(inline=False)
def _sink(heap: Ints, top: int, size: int, scores: Floats, salt: int) -> None:
    """Restore a heap that keeps its worst entry on top."""
    heap, scores = borrowed(heap), borrowed(scores)
    while 2 * top + 1 < size:
        child = 2 * top + 1
        if child + 1 < size and _is_better(heap[child], heap[child + 1], scores, salt):
            child += 1
        if not _is_better(heap[top], heap[child], scores, salt):
            break
        heap[top], heap[child] = heap[child], heap[top]
        top = child


def _is_better(first: int, second: int, scores: Floats, salt: int) -> bool:
    if scores[first] != scores[second]:
        return bool(scores[first] > scores[second])
    return bool(_scrambled(first + salt) > _scrambled(second + salt))


def _scrambled(number: int) -> np.uint64:
    word: np.uint64 = mixed(np.uint64(number) * GOLDEN)
    return word


@compile_options(inline=False)
def order_by(keys: Floats) -> Ints:
    """A stable ``argsort``, by merging. numba's own takes seconds to compile."""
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
