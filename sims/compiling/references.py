"""What a function reads from outside itself. The compiler is shown nothing else."""

import abc
import dataclasses
import dis
import functools
import sys
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from sims.compiling.additions import laws
from sims.compiling.bytecode import SUPER, readable
from sims.compiling.marks import Options
from sims.components import Component
from sims.plugins.origins import is_library, is_plugin

_ABSENT = object()


@dataclasses.dataclass
class Namespace:
    """The attributes that a function takes from a module or a class."""

    members: dict[str, Any]


# A place that was read, as a function of its holder and name, with what was found there.
Lookup = tuple[Callable[[Any, Any], Any], Any, Any, Any]


def references(function: FunctionType, lookups: list[Lookup]) -> dict[str, Any]:
    """The globals and closure variables that ``function`` reads, by name."""
    code = readable(function.__code__)
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    found = {}
    for name, attributes in _paths(code).items():
        if name.startswith(SUPER):
            owner = cells["__class__"].cell_contents
            value = look_up(lookups, attribute, super(owner, owner), name.removeprefix(SUPER))
            value = _do_nothing if value is object.__init__ else value
        elif name in cells:
            value = look_up(lookups, attribute, cells[name], "cell_contents")
        else:
            value = look_up(lookups, _item, function.__globals__, name)
        if value is not _ABSENT:
            found[name] = _narrowed(value, attributes, lookups)
    return found


def takes_numpys_random(function: FunctionType) -> bool:
    """Whether it writes ``np.random``, under whatever name."""
    paths = _paths(function.__code__).items()
    return any("random" in taken and function.__globals__.get(n, np) is np for n, taken in paths)


def _do_nothing(self: Any) -> None:
    pass


def source_of(value: Any) -> Any:
    """What is compiled in place of ``value``."""
    if isinstance(value, Dispatcher):
        return value.py_func
    if isinstance(value, FunctionType) and "compiled_as" in vars(value):
        return source_of(vars(value)["compiled_as"])
    return value


def options_of(value: Any) -> Options:
    options: Options = getattr(source_of(value), "compile_options", Options())
    if isinstance(value, Dispatcher):  # it keeps numba's meaning, as it has when Python calls it
        return options._replace(error_model=value.targetoptions.get("error_model", "python"))
    return options


def is_ours_to_compile(value: Any) -> bool:
    """Whether ``value`` is a function of ours or a user's, not one of a library."""
    function = source_of(value)
    return isinstance(function, FunctionType) and not is_library(function.__globals__)


def _item(holder: dict[str, Any], name: str) -> Any:
    return holder.get(name, _ABSENT)


def attribute(holder: Any, name: str) -> Any:
    return getattr(holder, name, _ABSENT)


def member_count(holder: type, name: str) -> int:
    return len(vars(holder))


def look_up(lookups: list[Lookup], read: Callable[[Any, Any], Any], holder: Any, name: str) -> Any:
    lookups.append((read, holder, name, read(holder, name)))
    return lookups[-1][-1]


def _narrowed(value: Any, attributes: dict[str, Any], lookups: list[Lookup]) -> Any:
    if laws.is_law(value):
        return Namespace(laws.methods_of(value, attributes))
    is_module = isinstance(value, ModuleType) and not is_library(vars(value))
    is_module |= value is sys.modules.get("scipy.stats", _ABSENT)
    is_class = isinstance(value, type) and issubclass(value, Component)
    is_class |= bool(attributes) and type(value) in (type, abc.ABCMeta) and is_plugin(value)
    if not (is_module or is_class):
        return value
    found = {name: look_up(lookups, attribute, value, name) for name in attributes}
    return Namespace(
        {n: _narrowed(v, attributes[n], lookups) for n, v in found.items() if v is not _ABSENT}
    )


@functools.cache
def _paths(code: CodeType) -> dict[str, Any]:
    """Each outer name that ``code`` loads, with the tree of attributes that it takes from it."""
    tree: dict[str, Any] = {}

    def scan(code: CodeType) -> None:
        branch = None
        for instruction in dis.get_instructions(code):
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                branch = tree.setdefault(instruction.argval, {})
            elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and branch is not None:
                branch = branch.setdefault(instruction.argval, {})
            elif instruction.opname != "EXTENDED_ARG":
                branch = None
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                scan(constant)

    scan(code)
    return tree
