"""``best_order``: the linear ordering problem, with every weight known."""

from typing import Any

import numpy as np

from active.ranking.exact import MOST_EXACT, reorder_exactly
from active.ranking.orders import middle_third
from sims import Floats, InputError, Ints, Kernel, borrowed, compile_options
from sims.engine.limits import SEED, whole
from sims.numerics.draws import draw_below, shuffle
from sims.numerics.selection import first_numbers

MOST_ORDERED = 10_000
_SMALL = 8
_WORK = 4e7  # for each restart: shake-ups times items²
_MOST_SHAKES = 400
_RESTARTS, _RESTARTS_WORK = 8, 2_000_000  # by default: at most so many, and so many times items²


def best_order(wins: Any, seed: int = 0, *, restarts: int | None = None) -> Ints:
    """The items, best first, in the order that contradicts the least weight.

    ``wins[i, j]`` is the weight of "i before j"; the diagonal is ignored. Up to 16 items the order
    is exact. Past that each restart takes Kenyon-Mathieu and Schudy's steps from a random order:
    move single items while that gains, cut in the middle third, and solve small blocks exactly.
    It then shakes a part of the order up and repairs it, many times over. Their 1 + ε guarantee
    needs a dense solver that is not practical, so it does not apply. There are 8 ``restarts``
    by default, and fewer past 500 items.

    >>> best_order([[0, 1, 0], [0, 0, 3], [2, 0, 0]]).tolist()
    [1, 2, 0]

    Kenyon-Mathieu and Schudy (2007), How to rank with few errors, STOC.
    """
    weights = square_table(wins, "wins")
    rng = np.random.default_rng(whole("seed", seed, 0, SEED))
    if restarts is None:
        restarts = min(_RESTARTS_WORK // (weights.size + 1) + 1, _RESTARTS)
    restarts = whole("restarts", restarts, 1, 10**6)
    labels = rng.permutation(len(weights))  # so that ties fall at random
    weights = np.ldexp(
        weights[np.ix_(labels, labels)], -np.frexp(np.abs(weights).max(initial=0))[1]
    )
    margins = weights - weights.T
    # A gain within rounding error of an item's own weights is no gain, and could go on for ever.
    slack = 1e-13 * np.abs(margins).sum(axis=1)
    shakes = min(int(_WORK / max(margins.size, 1)), _MOST_SHAKES)
    search = Kernel(_search)
    tries = (search(margins, slack, shakes, rng) for _ in range(restarts))
    order, _ = next(tries) if len(margins) <= MOST_EXACT else max(tries, key=lambda t: t[1])
    best: Ints = labels[order]
    return best


def square_table(table: Any, name: str) -> Floats:
    """``table`` as finite numbers, with a zero diagonal."""
    if max(getattr(table, "shape", ()), default=0) > MOST_ORDERED:
        raise InputError(
            f"{name} can have at most {MOST_ORDERED:,} items: for more, use active.fit_strengths"
        )
    if hasattr(table, "iloc") and table.ndim == 2:
        table = _aligned(table, name)
    try:
        weights = np.array(table.toarray() if hasattr(table, "toarray") else table, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} should be a square table of numbers") from None
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1]:
        raise InputError(f"{name} should be a square table, not of shape {weights.shape}")
    np.fill_diagonal(weights, 0)
    if not np.isfinite(weights).all():
        row, column = np.argwhere(~np.isfinite(weights))[0]
        raise InputError(f"{name}[{row}, {column}] should be finite, not {weights[row, column]}")
    return weights


def _aligned(frame: Any, name: str) -> Any:
    """With its columns in the order of its rows, if both name the items."""
    rows, columns = set(frame.index), set(frame.columns)
    if rows == columns:
        return frame[list(frame.index)]
    if rows & columns and list(frame.index) != list(range(len(frame))):
        raise InputError(
            f"{name} has {min(rows ^ columns, key=str)!r} on one side only: give every item a row "
            "and a column, as reindex(index=items, columns=items, fill_value=0) does"
        )
    return frame


def _search(
    margins: Floats, slack: Floats, shakes: int, rng: np.random.Generator
) -> tuple[Ints, float]:
    items = len(margins)
    order, trial = first_numbers(items), first_numbers(items)
    if items <= MOST_EXACT:
        reorder_exactly(order, 0, margins)
        return order, 0.0
    shuffle(trial, 0, items, rng)
    best = -np.inf
    for shake in range(shakes + 1):
        _move_items(trial, margins, slack)
        value = _value(trial, margins)
        if value > best or shake == shakes:
            _split(trial, margins, rng)
            _move_items(trial, margins, slack)
            value = _value(trial, margins)
        source, target = (trial, order) if value >= best else (order, trial)
        for place in range(items):
            target[place] = source[place]
        best = max(best, value)
        size = 4 + draw_below(min(items - 4, 60), rng)
        start = draw_below(items - size + 1, rng)
        shuffle(trial, start, start + size, rng)
    return order, best


@compile_options(inline=False)
def _move_items(order: Ints, margins: Floats, slack: Floats) -> None:
    """Move single items to their best places until none gains."""
    order, margins, items = borrowed(order), borrowed(margins), len(order)
    place, idle = 0, 0
    while idle < items:
        item = order[place]
        row, target, level, top = margins[item], 0, 0.0, 0.0
        for other in range(place):  # level: the gain from the front to just behind ``other``
            level -= row[np.uint64(order[other])]
            if level > top:
                top, target = level, other + 1
        here = level
        for other in range(place + 1, items):
            level -= row[np.uint64(order[np.uint64(other)])]
            if level > top:
                top, target = level, other
        idle += 1
        if top - here > slack[item]:
            step = 1 if target > place else -1
            for other in range(place, target, step):
                order[other] = order[other + step]
            order[target], idle = item, 0
        place = place + 1 if place + 1 < items else 0


def _split(order: Ints, margins: Floats, rng: np.random.Generator) -> None:
    ends, start = np.zeros(len(order), np.int64), 0
    ends[0] = len(order)
    while start < len(order):
        end = ends[start]
        if end - start > _SMALL:
            cut = ends[start] = middle_third(start, end, rng)
            ends[cut] = end
            continue
        block = np.zeros((end - start, end - start))
        for a in range(end - start):
            for b in range(end - start):
                block[a, b] = margins[order[start + a], order[start + b]]
        reorder_exactly(order, start, block)
        start = end


@compile_options(inline=False, fastmath={"reassoc"})
def _value(order: Ints, margins: Floats) -> float:
    total = 0.0
    for place in range(len(order)):
        for other in range(place):
            total -= margins[order[place], order[other]]
    return total
