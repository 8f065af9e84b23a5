"""Spot a name in a plug-in that is defined nowhere, so that Python can report it at once."""

import builtins
import collections
import dis
import functools
import inspect
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from sims.components import Component, State, parts_of
from sims.plugins.origins import is_plugin
from sims.plugins.wrappers import own_members

_USUAL = (np.ndarray, np.float64, np.random.Generator, int, str, list, dict, set, collections.deque)


def may_have_typo(*components: Component) -> bool:
    """Only a run can tell: the line may never be reached, or the name may come from elsewhere."""
    parts = [part for component in components for part in parts_of(component)]
    waiting = [member for part in parts for member in own_members(part).values()]
    known, read, seen = {name for each in (*parts, *_USUAL) for name in dir(each)}, set(), set()
    for value in waiting:
        function = getattr(value, "fget", value) if isinstance(value, property) else value
        if (
            not isinstance(function, FunctionType | type)
            or function in seen
            or not is_plugin(function)
        ):
            continue
        seen.add(function)
        if isinstance(function, type):
            known |= {*dir(function), *inspect.get_annotations(function)}
            waiting += [member for base in function.__mro__ for member in vars(base).values()]
            continue
        scope, owner = collections.ChainMap(function.__globals__, vars(builtins)), None
        for step in _instructions(function.__code__):
            if step.opname == "LOAD_GLOBAL" and step.argval not in scope:
                return True
            is_read = step.opname in ("LOAD_ATTR", "LOAD_METHOD")
            if is_read and inspect.ismodule(owner) and not hasattr(owner, step.argval):
                return True
            if is_read and not inspect.ismodule(owner):
                read.add(step.argval)
            known |= {step.argval} if step.opname == "STORE_ATTR" else set()
            taken: Any = (
                getattr(owner, step.argval) if is_read and inspect.ismodule(owner) else None
            )
            known |= set(dir(owner)) if is_read and owner is not None and taken is None else set()
            owner = scope[step.argval] if step.opname == "LOAD_GLOBAL" else taken
            waiting.append(owner)
    return bool(read - known) and bool(read - known - _names_on(State) - _names_on(Component))


@functools.lru_cache(maxsize=1024)  # a sweep asks again for each setting
def _instructions(code: CodeType) -> list[dis.Instruction]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*dis.get_instructions(code), *(step for each in inner for step in _instructions(each))]


def _names_on(base: Any) -> set[str]:
    own = {*vars(base), *inspect.get_annotations(base)}
    return own.union(*(_names_on(cls) for cls in base.__subclasses__() if not is_plugin(cls)))
