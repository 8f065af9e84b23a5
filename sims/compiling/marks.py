"""Decorators that tell the compiler how to treat a function, and leave it plain Python."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


def compile_options(
    *, inline: bool = True, fastmath: set[str] | None = None
) -> Callable[[Function], Function]:
    """Keep a rarely used function out of its callers, or allow it LLVM's fast-math flags."""

    def mark(function: Function) -> Function:
        vars(function)["compile_options"] = (inline, tuple(sorted(fastmath or ())))
        return function

    return mark


def compiled_as(twin: Any) -> Callable[[Function], Function]:
    """Use ``twin``, a plain function or a numba intrinsic, wherever this one is compiled."""

    def mark(function: Function) -> Function:
        vars(function)["compiled_as"] = twin
        return function

    return mark
