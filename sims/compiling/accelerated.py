"""Keep the inner loops compiled when the code around them is not.

A scikit-learn model, or a plug-in that cannot be compiled, makes a whole run plain Python. A long
loop is therefore a function of arrays alone, marked here, and Python only strings them together.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from sims.compiling.kernels import Kernel
from sims.compiling.marks import compile_options, compiled_as
from sims.components import Component
from sims.plugins.origins import is_ours

Function = TypeVar("Function", bound=Callable[..., Any])


def accelerated(function: Function) -> Function:
    """Compile ``function`` even when Python calls it.

    It takes its arguments by position, and may write into a state's arrays but not its numbers.
    As a method it is compiled for our own classes only: a plug-in stays open to a debugger.
    """
    compile_options(inline=False)(function)

    @functools.lru_cache(maxsize=64)
    def kernel(*owner: Component) -> Kernel:
        return Kernel(function, *owner)

    @functools.wraps(function)
    def call(first: Any, *others: Any) -> Any:
        if not isinstance(first, Component):
            return kernel()(first, *others)
        if is_ours(type(first).__module__):
            return kernel(first)(*others)
        return function(first, *others)

    return cast(Function, compiled_as(function)(call))
