"""Python's own functions, on arrays and lists."""

from typing import Any

from numba.core import types


def _abs(x: Any) -> str | None:
    return "return np.abs(x)" if isinstance(x, types.Array) else None


def _truth(settling: bool) -> Any:
    def picker(items: Any) -> str | None:
        is_flat = isinstance(items, types.List) or getattr(items, "ndim", 0) == 1
        body = f"for item in items:\n if bool(item) == {settling}: return {settling}"
        return f"{body}\nreturn {not settling}" if is_flat else None

    return picker


PICKERS: dict[Any, Any] = {abs: _abs, any: _truth(True), all: _truth(False)}
