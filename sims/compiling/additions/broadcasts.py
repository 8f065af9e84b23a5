"""Apply an expression of numbers to arrays, by NumPy's rule for broadcasting and in its order."""

from typing import Any

from numba.core import types


def has_array(*kinds: Any) -> bool:
    return any(isinstance(kind, types.Array) for kind in kinds)


def dimensions_of(size: Any) -> list[str]:
    """An expression for each length in a parameter called ``size``."""
    if isinstance(size, types.BaseTuple):
        return [f"size[{place}]" for place in range(len(size))]
    return [] if size is None else ["size"]


def elementwise(expression: str, kinds: dict[str, Any], size: Any, dtype: str) -> str | None:
    """The body of a loop over ``expression``, in which each name stands in braces."""
    ranks = {name: kind.ndim for name, kind in kinds.items() if has_array(kind)}
    sizes = dimensions_of(size)
    rank = len(sizes) or max(ranks.values())
    if not all(0 < each <= rank for each in ranks.values()):
        return None
    lines = [f"n{axis} = {sizes[axis] if sizes else 1}" for axis in range(rank)]
    items = {name: name for name in kinds}
    for name, own in ranks.items():
        lengths = {rank - own + axis: f"{name}.shape[{axis}]" for axis in range(own)}
        for axis, length in lengths.items():
            lines += [] if sizes else [f"n{axis} = {length} if n{axis} == 1 else n{axis}"]
            lines += [
                f"if {length} != 1 and {length} != n{axis}: raise ValueError('shape mismatch')"
            ]
        items[name] += f"[{', '.join(f'min(i{axis}, {n} - 1)' for axis, n in lengths.items())}]"
    lines.append(f"out = np.empty(({''.join(f'n{axis}, ' for axis in range(rank))}), np.{dtype})")
    lines += [f"{' ' * axis}for i{axis} in range(n{axis}):" for axis in range(rank)]
    place = ", ".join(f"i{axis}" for axis in range(rank))
    return "\n".join(
        [*lines, f"{' ' * rank}out[{place}] = {expression.format(**items)}", "return out"]
    )
