"""A hash of everything that a function's behaviour depends on.

It is taken from the live bytecode, constants, globals and helpers, not from files, so it follows
edits in notebooks too. The compiler sees only what ``references`` returns, and the hash covers
all of that: code that the hash missed could not be compiled, so it can never be stale.
"""

import dataclasses
import dis
import enum
import functools
import hashlib
import inspect
import sys
import sysconfig
import uuid
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import llvmlite.ir
import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

from sims.components import Component, State

# Known by name and version, not read.
_LIBRARIES = {"llvmlite", "numba", "numpy", "pandas", "pycrfsuite", "scipy", "sklearn"}
OUR_PACKAGES = {"active", "bandits", "experts", "sims"}
_STANDARD_FOLDER = sysconfig.get_path("stdlib")


@dataclasses.dataclass
class Namespace:
    """The attributes that a function takes from a module or a class."""

    members: dict[str, Any]


def references(function: FunctionType) -> dict[str, Any]:
    """The globals and closure variables that ``function`` reads, by name."""
    code = function.__code__
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    found = {}
    for name, attributes in _paths(code).items():
        if name in cells:
            found[name] = _narrowed(cells[name].cell_contents, attributes)
        elif name in function.__globals__:
            found[name] = _narrowed(function.__globals__[name], attributes)
    return found


def source_of(value: Any) -> Any:
    """What is compiled in place of ``value``."""
    if isinstance(value, Dispatcher):
        return value.py_func
    if isinstance(value, FunctionType) and "compiled_as" in vars(value):
        return source_of(vars(value)["compiled_as"])
    return value


def options_of(value: Any) -> tuple[bool, tuple[str, ...]]:
    """Whether to inline a function, and its fast-math flags."""
    options: tuple[bool, tuple[str, ...]]
    options = getattr(source_of(value), "compile_options", (True, ()))
    return options


def is_ours_to_compile(value: Any) -> bool:
    """Whether ``value`` is a function of ours or a user's, not one of a library."""
    function = source_of(value)
    return isinstance(function, FunctionType) and not _is_library(function.__globals__)


def methods_of(cls: type, special: bool = False) -> dict[str, FunctionType]:
    members = {name: m for base in reversed(cls.__mro__) for name, m in vars(base).items()}
    return {
        name: member
        for name, member in members.items()
        if is_ours_to_compile(member)
        and (not name.startswith("__") or (special and name in ("__init__", "__call__")))
    }


class Fingerprint:
    """Hashes values, and notes the attribute names that their code uses."""

    def __init__(self, *values: Any) -> None:
        self.attributes: set[str] = set()
        self._hash = hashlib.sha256()
        self._seen: dict[Any, int] = {}
        for value in values:
            self._add(value)
        self.digest = self._hash.hexdigest()[:24]

    def _write(self, *parts: object) -> None:
        self._hash.update(repr(parts).encode())

    def _add(self, value: Any) -> None:
        if value is None or isinstance(value, str | bytes | int | float | complex | np.generic):
            self._write(value)
        elif isinstance(value, FunctionType | Dispatcher | _Intrinsic | type):
            value = source_of(value)
            if value in self._seen:
                self._write("again", self._seen[value])
                return
            self._seen[value] = len(self._seen)
            if isinstance(value, type):
                self._add_class(value)
            else:
                self._add_function(value._defn if isinstance(value, _Intrinsic) else value)
        elif isinstance(value, tuple | list):
            self._write(type(value).__name__, getattr(value, "_fields", ()), len(value))
            for item in value:
                self._add(item)
        elif isinstance(value, dict):
            self._add(list(value.items()))
        elif isinstance(value, Namespace):
            self._add(value.members)
        elif isinstance(value, ModuleType):
            self._write(value.__name__, _version(value.__name__))
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self._write(value.dtype.descr, value.shape)
            self._hash.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        elif isinstance(value, np.dtype | PurePath | np.ufunc):
            self._write(value)
        elif isinstance(value, llvmlite.ir.Type | numba.types.Type):  # their pickles hold caches
            self._write(str(value))
        else:
            self._add_opaque(value)

    def _add_function(self, function: FunctionType) -> None:
        if _is_library(function.__globals__):
            self._write(function.__module__, function.__qualname__, _version(function.__module__))
            return
        text, attributes = _described(function.__code__)
        self._write(text, options_of(function))
        self.attributes |= attributes
        self._add((function.__defaults__, function.__kwdefaults__, references(function)))

    def _add_class(self, cls: type) -> None:
        self._write(cls.__module__, cls.__qualname__, _version(cls.__module__))
        if issubclass(cls, State) and dataclasses.is_dataclass(cls):
            self._add([(f.name, str(f.type), state_default(f)) for f in dataclasses.fields(cls)])
            self._add(methods_of(cls))
        elif issubclass(cls, enum.Enum):
            self._add([(member.name, member.value) for member in cls])
        elif issubclass(cls, tuple):
            self._add((getattr(cls, "_fields", ()), getattr(cls, "_field_defaults", ())))
        elif cls.__module__.partition(".")[0] not in OUR_PACKAGES:  # run by uncompiled code
            self._add(methods_of(cls, special=True))

    def _add_opaque(self, value: Any) -> None:
        self._add(type(value))
        try:
            self._hash.update(cloudpickle.dumps(value))
        except Exception:  # what cannot be read must match nothing
            self._write(uuid.uuid4())


def state_default(field: dataclasses.Field[Any]) -> Any:
    return inspect.Parameter.empty if field.default is dataclasses.MISSING else field.default


def _version(module: str) -> object:
    package = module.partition(".")[0]
    return getattr(sys.modules.get(package), "__version__", "") if package in _LIBRARIES else ""


def _is_library(namespace: dict[str, Any]) -> bool:
    package = str(namespace.get("__name__")).partition(".")[0]
    if package in sys.stdlib_module_names:  # a user's own select.py is no library
        return str(namespace.get("__file__", _STANDARD_FOLDER)).startswith(_STANDARD_FOLDER)
    return package in _LIBRARIES


def _narrowed(value: Any, attributes: dict[str, Any]) -> Any:
    is_module = isinstance(value, ModuleType) and not _is_library(vars(value))
    is_class = isinstance(value, type) and issubclass(value, Component)
    if not (is_module or is_class):
        return value
    used = {name: rest for name, rest in attributes.items() if hasattr(value, name)}
    return Namespace({name: _narrowed(getattr(value, name), rest) for name, rest in used.items()})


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


def _described(code: CodeType) -> tuple[str, frozenset[str]]:
    """A hash of the code that ignores where it stands in its file, and the names that it uses."""
    # Kept by identity: code objects that differ only in a constant's type can compare equal.
    if id(code) not in _DESCRIPTIONS:
        names, constants = set(code.co_names), []
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                constant, inner = _described(constant)
                names |= inner
            elif isinstance(constant, frozenset):
                constant = sorted(map(repr, constant))
            constants.append(constant)
        parts = (code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, constants)
        text = hashlib.sha256(repr((*parts, code.co_argcount)).encode()).hexdigest()
        _DESCRIPTIONS[id(code)] = (code, text, frozenset(names))
    return _DESCRIPTIONS[id(code)][1:]


_DESCRIPTIONS: dict[int, tuple[CodeType, str, frozenset[str]]] = {}
