"""Keep the inner loops compiled when the code around them is not.

A scikit-learn learner or a ``Labeller`` runs the strategies as plain Python. Every loop over a
pool is therefore a function of arrays alone, marked here, and Python only strings them together.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import sims

Function = TypeVar("Function", bound=Callable[..., Any])


def accelerated(function: Function) -> Function:
    """Compile ``function`` even when Python calls it.

    It takes its arguments by position, and may write into a state's arrays but not its numbers.
    As a method it is compiled for our own classes only: a plug-in stays open to a debugger.
    """
    sims.compile_options(inline=False)(function)

    @functools.lru_cache(maxsize=64)
    def kernel(*owner: sims.Component) -> sims.Kernel:
        return sims.Kernel(function, *owner)

    @functools.wraps(function)
    def call(first: Any, *others: Any) -> Any:
        if not isinstance(first, sims.Component):
            return kernel()(first, *others)
        if type(first).__module__.startswith("active."):
            return kernel(first)(*others)
        return function(first, *others)

    return cast(Function, sims.compiled_as(function)(call))
