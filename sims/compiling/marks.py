"""Decorators that tell the compiler how to treat a function, and leave it plain Python."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class Options(NamedTuple):
    inline: bool = True
    fastmath: tuple[str, ...] = ()
    checks_itself: bool = False
    is_linked: bool = False
    error_model: str | None = None  # of a function under njit


def compile_options(
    *,
    inline: bool = True,
    fastmath: set[str] | None = None,
    checks_itself: bool = False,
    is_linked: bool = False,
) -> Callable[[Function], Function]:
    """Keep a rarely used function out of its callers, or allow it LLVM's fast-math flags.

    What a plug-in calls of ours has its indices checked, unless it ``checks_itself``.
    A short method that ``is_linked`` is compiled with a subclass's own, so that it can inline them.
    """

    def mark(function: Function) -> Function:
        flags = tuple(sorted(fastmath or ()))
        vars(function)["compile_options"] = Options(inline, flags, checks_itself, is_linked)
        return function

    return mark


def compiled_as(twin: Any) -> Callable[[Function], Function]:
    """Use ``twin``, a plain function or a numba intrinsic, wherever this one is compiled."""

    def mark(function: Function) -> Function:
        vars(function)["compiled_as"] = twin
        return function

    return mark
