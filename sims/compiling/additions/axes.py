"""Reductions, running sums and sorts along an axis: numba's version for a vector, lane by lane."""

from typing import Any

import numpy as np
from numba.core import types

from sims.compiling.additions import sums  # noqa: F401  (the bodies use it)

_REDUCTIONS = ["sum", "prod", "mean", "min", "max", "argmin", "argmax", "any", "all"]


def lanes_of(a: Any, axis: int) -> tuple[Any, int]:
    """``a`` with three axes, of which the middle one is ``axis``; and that axis, from the first."""
    if not -a.ndim <= axis < a.ndim:
        raise ValueError("the axis is out of bounds")
    axis, before, after = axis % a.ndim, 1, 1
    for other in range(a.ndim):
        before *= a.shape[other] if other < axis else 1
        after *= a.shape[other] if other > axis else 1
    return a.ravel().reshape((before, a.shape[axis], after)), axis


def _reduced(each: str, a: Any, axis: Any, keepdims: Any) -> str | None:
    """The body that gives ``each``, an expression of ``lane``, for every lane."""
    is_kept = getattr(keepdims, "literal_value", keepdims)
    if not isinstance(a, types.Array) or not isinstance(is_kept, bool):
        return None
    if axis is None:
        whole = f"lane, is_last = a{'.ravel()' * (a.ndim != 1)}, True\nreturn "
        return whole + (f"np.full({(1,) * a.ndim}, {each})" if is_kept else each)
    if not isinstance(axis, types.Integer):
        return None
    kept = [f"1 if axis == {n} else a.shape[{n}]" for n in range(a.ndim)]
    left = [f"a.shape[{n} + int(axis <= {n})]" for n in range(a.ndim - 1)]
    shape = "".join(f"{length}, " for length in (kept if is_kept else left))
    return "\n".join(
        [
            "lanes, axis = lanes_of(a, axis)",
            "results, is_last = [], lanes.shape[2] == 1",
            "for i in range(lanes.shape[0]):",
            " for j in range(lanes.shape[2]):",
            "  lane = lanes[i, :, j]",
            f"  results.append({each})",
            f"return np.array(results).reshape(({shape}))" if shape else "return results[0]",
        ]
    )


def _mapped(each: str, dtype: str) -> str:
    """The body that puts ``each``, an expression of ``lane``, in place of every lane."""
    return "\n".join(
        [
            "lanes, axis = lanes_of(a, axis)",
            f"out = np.empty(lanes.shape, {dtype})",
            "for i in range(lanes.shape[0]):",
            " for j in range(lanes.shape[2]):",
            f"  made = {each.replace('lane', 'lanes[i, :, j]')}",
            "  for k in range(len(made)): out[i, k, j] = made[k]",
            "return out.reshape(a.shape)",
        ]
    )


def _reduction(each: str) -> Any:
    def picker(a: Any, axis: Any = None, *, keepdims: Any = False) -> str | None:
        return None if axis is None and keepdims is False else _reduced(each, a, axis, keepdims)

    return picker


def _sum(each: str, others: str) -> Any:
    """``each`` is for doubles, whose order matters."""

    def picker(a: Any, axis: Any = None, *, keepdims: Any = False) -> str | None:
        if getattr(a, "dtype", None) != types.float64:
            return _reduction(others)(a, axis, keepdims=keepdims)  # type: ignore[no-any-return]
        return _reduced(each, a, axis, keepdims)

    return picker


def _spread(power: str) -> Any:
    def picker(a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> str | None:
        return _reduced(f"{power}(sums.variance(lane, ddof, is_last))", a, axis, keepdims)

    return picker


def _quantile(name: str) -> Any:
    def picker(a: Any, q: Any, axis: Any = None, *, keepdims: Any = False) -> str | None:
        is_ours = axis is not None and isinstance(q, types.Number)
        return _reduced(f"np.{name}(lane, q)", a, axis, keepdims) if is_ours else None

    return picker


def _norm(a: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> str | None:
    return axis and _reduced("np.linalg.norm(lane * 1.0, ord)", a, axis, keepdims)


def _running(name: str) -> Any:
    def picker(a: Any, axis: Any = None) -> str | None:
        return axis and _mapped(f"np.{name}(lane)", f"np.{name}(a.ravel()[:0]).dtype")

    return picker


def _sorting(each: str, dtype: str) -> Any:
    def picker(a: Any, axis: Any = -1, kind: Any = None) -> str | None:
        if not isinstance(a, types.Array) or (a.ndim == 1 and axis == -1 and kind is None):
            return None
        return (
            f"return {each.replace('lane', 'a.ravel()')}" if axis is None else _mapped(each, dtype)
        )

    return picker


def stable_order(values: Any) -> Any:
    """A merge sort, with NaN last."""
    order, spare, width = np.arange(len(values)), np.arange(len(values)), 1
    while width < len(values):
        for start in range(0, len(values), 2 * width):
            left, right = start, min(start + width, len(values))
            middle, end = right, min(start + 2 * width, len(values))
            for place in range(start, end):
                is_right = left == middle or (
                    right < end and _precedes(values[order[right]], values[order[left]])
                )
                spare[place] = order[right if is_right else left]
                left, right = (left, right + 1) if is_right else (left + 1, right)
        order, spare, width = spare, order, 2 * width
    return order


def _precedes(first: Any, second: Any) -> Any:
    return first < second or (second != second and first == first)


def _sort_in_place(a: Any, axis: Any = -1) -> str | None:
    return None if a.ndim == 1 and axis == -1 else "a[:] = np.sort(a, axis=axis)"


_METHODS = {name: _reduction(f"lane.{name}()") for name in _REDUCTIONS} | {
    "sum": _sum("sums.total(lane, is_last)", "lane.sum()"),
    "mean": _sum("sums.total(lane, is_last) / len(lane)", "lane.mean()"),
    "var": _spread("np.float64"),
    "std": _spread("np.sqrt"),
    "cumsum": _running("cumsum"),
    "cumprod": _running("cumprod"),
    "argsort": _sorting("stable_order(lane)", "np.int64"),
}
PICKERS: dict[Any, Any] = {
    **{f"array.{name}": picker for name, picker in _METHODS.items()},
    **{getattr(np, name): picker for name, picker in _METHODS.items()},
    **{
        getattr(np, name): _reduction(f"np.{name}(lane)")
        for name in ("amin", "amax", "median", "ptp")
    },
    **{
        getattr(np, f"nan{name}"): _reduction(f"np.nan{name}(lane)")
        for name in ("sum", "mean", "min", "max")
    },
    np.quantile: _quantile("quantile"),
    np.percentile: _quantile("percentile"),
    np.linalg.norm: _norm,
    np.sort: _sorting("np.sort(lane)", "a.dtype"),
    "array.sort": _sort_in_place,
}
