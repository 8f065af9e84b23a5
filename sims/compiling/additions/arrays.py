"""Small functions of NumPy's that numba lacks, or has for fewer arguments."""

from typing import Any

import numpy as np
from numba.core import types


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> str:
    """numba's takes no number, and cuts a fractional bound on whole numbers."""
    low, high = "a_min" if a_min else min and "min", "a_max" if a_max else max and "max"
    raised = f"np.maximum(a, {low})" if low else "a"
    return f"return np.minimum({raised}, {high})" if high else f"return {raised}"


def _unravel_index(indices: Any, shape: Any) -> str | None:
    if not isinstance(shape, types.BaseTuple):
        return None
    axes = range(len(shape))
    strides = [
        " * ".join(["1", *(f"shape[{n}]" for n in axes[axis:])]) for axis in (*axes, len(axes))
    ]
    outside = f"(indices < 0) | (indices >= {strides[0]})"
    return (
        f"if {f'({outside}).any()' if isinstance(indices, types.Array) else outside}:\n"
        " raise ValueError('the index is out of bounds')\n"
        f"return ({''.join(f'indices // ({strides[n + 1]}) % shape[{n}], ' for n in axes)})"
    )


def _array(object: Any, dtype: Any = None) -> str | None:
    if isinstance(object, types.RangeType):
        made = "np.arange(object.start, object.stop, object.step)"
    elif isinstance(object, types.List) and isinstance(object.dtype, types.Array):
        made = "stacked(object)"
    else:
        return None
    return f"return {made}" + ".astype(dtype)" * (dtype is not None)


def _stack(arrays: Any) -> str | None:
    return "return stacked(arrays)" if _is_list_of_arrays(arrays) else None


def _vstack(tup: Any) -> str | None:
    return "return stacked(tup)" if _is_list_of_arrays(tup) and tup.dtype.ndim == 1 else None


def _concatenate(arrays: Any) -> str | None:
    is_flat = _is_list_of_arrays(arrays) and arrays.dtype.ndim == 1
    return "return np.array([x for each in arrays for x in each])" if is_flat else None


def _is_list_of_arrays(kind: Any) -> bool:
    return isinstance(kind, types.List) and isinstance(kind.dtype, types.Array)


def stacked(arrays: list[Any]) -> Any:
    out = np.empty((len(arrays),) + arrays[0].shape, arrays[0].dtype)  # noqa: RUF005
    for place, array in enumerate(arrays):
        if array.shape != arrays[0].shape:
            raise ValueError("the arrays differ in shape")
        out[place] = array
    return out


def _round(a: Any, decimals: Any = 0) -> str:
    return (
        "return np.rint(a * 10.0**decimals) / 10.0**decimals"
        if isinstance(a.dtype, types.Float)
        else ""
    )


def _tolist(a: Any) -> str | None:
    return "return [each for each in a]" if a.ndim == 1 else None


PICKERS: dict[Any, Any] = {
    np.array: _array,
    np.asarray: _array,
    np.clip: _clip,
    np.concatenate: _concatenate,
    np.stack: _stack,
    np.unravel_index: _unravel_index,
    np.vstack: _vstack,
    "array.clip": _clip,
    "array.round": _round,
    "array.tolist": _tolist,
}
TAKING_LISTS = np.array, np.asarray, np.concatenate, np.stack, np.vstack
