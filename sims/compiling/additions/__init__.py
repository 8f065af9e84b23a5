"""NumPy and SciPy as people call them, where numba has no version or another one.

Each file holds pickers. A picker has its function's own signature, is called with the types of the
arguments, and gives the body of a version for those types, or None to leave the call to numba.
That body is compiled as a plug-in is, so it may use other additions.
"""

import functools
import inspect
import sys
from typing import Any

import numpy as np
from numba.core import types

from sims.compiling.additions import arrays, axes, builtins, deques, generator, special
from sims.compiling.generated import generated
from sims.plugins.origins import package_of

_PICKERS = arrays.PICKERS | axes.PICKERS | builtins.PICKERS | deques.PICKERS | generator.PICKERS
_TAKING_LISTS = {*arrays.TAKING_LISTS, *builtins.PICKERS, *deques.PICKERS, "rng.shuffle"}


def knows(value: Any) -> bool:
    """Whether it is a function that may have a version here."""
    if isinstance(value, type) or not callable(value):
        return False
    if any(value is each for each in builtins.PICKERS):
        return True
    is_numpys = package_of(getattr(value, "__module__", "")) == "numpy"
    return is_numpys or isinstance(value, np.ufunc) or special.picker(value) is not None


def method_of(kind: Any, name: str) -> str | None:
    """The name under which a method of this type may have a version here."""
    if isinstance(kind, types.NumPyRandomGeneratorType):
        return f"rng.{name}" if callable(getattr(np.random.Generator, name, None)) else None
    owner = "array" if isinstance(kind, types.Array) else "deque" * deques.is_deque(kind)
    return f"{owner}.{name}" if f"{owner}.{name}" in _PICKERS else None


def version_for(function: Any, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
    """A plain function that stands for this call, if there is one."""
    kinds = (*args, *kws.values())
    if any(map(_is_listed, kinds)) and function not in _TAKING_LISTS:
        return _with_arrays(function, len(args), tuple(kws), tuple(map(_is_listed, kinds)))
    picker = _PICKERS.get(function) or special.picker(function)
    given = [None if kind == types.none else kind for kind in kinds]
    named = dict(zip(kws, given[len(args) :], strict=True))
    try:
        bound = picker and inspect.signature(picker).bind(*given[: len(args)], **named)
    except TypeError:
        return None
    body = bound and picker(*bound.args, **bound.kwargs)
    return body and _version(picker, body)


def _is_listed(kind: Any) -> bool:
    return isinstance(kind, types.List | types.RangeType)


@functools.cache
def _version(picker: Any, body: str) -> Any:
    parameters = inspect.signature(picker).parameters.values()
    listed = [str(each.replace(annotation=each.empty)) for each in parameters]
    scope = vars(sys.modules[picker.__module__]) | getattr(picker, "scope", {})
    return generated(listed, body.splitlines(), **scope)


@functools.cache
def _with_arrays(function: Any, count: int, keys: tuple[str, ...], are_listed: Any) -> Any:
    """The same call, with an array in place of each list."""
    names = [*(f"a{place}" for place in range(count)), *keys]
    values = [
        f"np.array({n})" if is_list else n for n, is_list in zip(names, are_listed, strict=True)
    ]
    values[count:] = [f"{key}={value}" for key, value in zip(keys, values[count:], strict=True)]
    if isinstance(function, str):
        return generated(
            names, [f"return a0.{function.partition('.')[2]}({', '.join(values[1:])})"]
        )
    return generated(names, [f"return function({', '.join(values)})"], function=function)
