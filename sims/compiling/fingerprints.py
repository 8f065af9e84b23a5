"""A hash of everything that a function's behaviour depends on.

It is taken from the live bytecode, constants, globals and helpers, not from files, so it follows
edits in notebooks too. The compiler sees only what ``references`` returns, and the hash covers
all of that: code that the hash missed could not be compiled, so it can never be stale.
"""

import dataclasses
import enum
import functools
import hashlib
import uuid
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, cast

import cloudpickle
import llvmlite.ir
import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

from sims.compiling.classes import (
    Method,
    construction_fault,
    defaults_of,
    initialiser,
    is_buildable,
    is_plain_state,
    methods_of,
    state_default,
)
from sims.compiling.references import (
    Lookup,
    Namespace,
    attribute,
    look_up,
    member_count,
    options_of,
    references,
    source_of,
)
from sims.plugins.origins import is_library, is_ours, library_version

_PLAIN = str | bytes | int | float | complex | np.generic | None
_CODE = FunctionType | Dispatcher | _Intrinsic | type
_COMPILER_TYPES = llvmlite.ir.Type | numba.types.Type
_UNCHANGING = _PLAIN | _CODE | _COMPILER_TYPES | ModuleType | np.ufunc | BuiltinFunctionType


class Fingerprint:
    """Hashes values, and notes the attribute names that their code uses."""

    def __init__(self, *values: Any) -> None:
        self.attributes: set[str] = set()
        self.classes: list[type] = []  # that the code may build
        self._hash = hashlib.sha256()
        self._seen: dict[Any, int] = {}
        self._lookups: list[Lookup] = []
        self._has_mutables = False
        for value in values:
            self._add(value)
        distinct = {(id(lookup[1]), lookup[2]): lookup for lookup in self._lookups}
        self._lookups = list(distinct.values())
        self.digest = self._hash.hexdigest()[:24]

    def still_holds(self) -> bool:
        """Whether hashing the same functions again would read the very same things."""
        return not self._has_mutables and all(
            read(holder, name) is found for read, holder, name, found in self._lookups
        )

    def _write(self, *parts: object) -> None:
        self._hash.update(repr(parts).encode())

    def _add(self, value: Any) -> None:
        if isinstance(value, _PLAIN):
            self._write(value)
        elif isinstance(value, _CODE):
            if isinstance(value, Dispatcher):
                self._write(options_of(value))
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
        elif isinstance(value, ModuleType):
            self._write(value.__name__, library_version(value.__name__))
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self._write(value.dtype.descr, value.shape)
            self._hash.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        elif isinstance(value, np.dtype | PurePath | np.ufunc):
            self._write(value)
        elif isinstance(value, _COMPILER_TYPES):  # their pickles hold caches
            self._write(str(value))
        else:
            self._add_opaque(value)

    def _add_function(self, function: FunctionType) -> None:
        if is_library(function.__globals__):
            self._write(
                function.__module__, function.__qualname__, library_version(function.__module__)
            )
            return
        text, attributes = described(function.__code__)
        self._write(text, options_of(function))
        self.attributes |= attributes
        look_up(self._lookups, attribute, function, "__code__")
        for name in ("__defaults__", "__kwdefaults__"):
            self._add_outer(look_up(self._lookups, attribute, function, name))
        self._add_outer(Namespace(references(function, self._lookups)))

    def _add_outer(self, value: Any) -> None:
        """Add what a function reads from outside, noting any of it that can change in place."""
        if isinstance(value, Namespace):
            self._write(list(value.members))
            value = tuple(value.members.values())
        if type(value) is tuple:
            self._write(len(value))
            for item in value:
                self._add_outer(item)
        elif isinstance(value, _UNCHANGING) or _is_constant(value):
            self._add(value)
        else:
            self._has_mutables = True
            self._add(value)

    def _add_class(self, cls: type) -> None:
        self._write(cls.__module__, cls.__qualname__, library_version(cls.__module__))
        if is_buildable(cls):
            self.classes.append(cls)
            if is_plain_state(cls):
                fields = dataclasses.fields(cast(Any, cls))
                self._add([(f.name, str(f.type), state_default(f)) for f in fields])
            if not is_ours(cls.__module__):
                self._add(initialiser(cls))
            self._write(construction_fault(cls), defaults_of(cls))
            self._add_methods(cls, methods_of(cls))
        elif issubclass(cls, enum.Enum):
            self._add([(member.name, member.value) for member in cls])
        elif issubclass(cls, tuple):
            self._add((getattr(cls, "_fields", ()), getattr(cls, "_field_defaults", ())))

    def _add_methods(self, cls: type, methods: dict[str, Method]) -> None:
        for name in (*methods, *defaults_of(cls), "__init__"):
            look_up(self._lookups, attribute, cls, name)
        for base in cls.__mro__:  # a method may be added later
            look_up(self._lookups, member_count, base, "")
        self._add(methods)

    def _add_opaque(self, value: Any) -> None:
        self._add(type(value))
        if is_buildable(type(value)) and id(value) not in self._seen:  # for the code of its parts
            self._seen[id(value)] = len(self._seen)
            self._add(list(getattr(value, "__dict__", {}).values()))
        try:
            self._hash.update(cloudpickle.dumps(value))
        except Exception:  # what cannot be read must match nothing
            self._write(uuid.uuid4())


def constant(array: Any) -> Any:
    """A copy that nothing can write to, so that code which reads it need not be hashed again."""
    return np.ndarray(array.shape, array.dtype, array.tobytes())


def _is_constant(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray)
        and isinstance(value.base, bytes)
        and not value.flags.writeable
    )


def code_fingerprint(*code: Any) -> Fingerprint:
    """The fingerprint of functions, classes and names, hashed again only if something changed."""
    slot = _remembered(code)
    if not (slot and slot[0].still_holds()):
        slot[:] = [Fingerprint(*code)]
    return slot[0]


@functools.lru_cache(maxsize=1024)
def _remembered(code: tuple[Any, ...]) -> list[Fingerprint]:
    return []


def described(code: CodeType) -> tuple[str, frozenset[str]]:
    """A hash of the code that ignores where it stands in its file, and the names that it uses."""
    # Kept by identity: code objects that differ only in a constant's type can compare equal.
    if id(code) not in _DESCRIPTIONS:
        names, constants = set(code.co_names), []
        for value in code.co_consts:
            if isinstance(value, CodeType):
                value, inner = described(value)
                names |= inner
            elif isinstance(value, frozenset):
                value = sorted(map(repr, value))
            constants.append(value)
        parts = (code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, constants)
        text = hashlib.sha256(repr((*parts, code.co_argcount)).encode()).hexdigest()
        _DESCRIPTIONS[id(code)] = (code, text, frozenset(names))
    return _DESCRIPTIONS[id(code)][1:]


_DESCRIPTIONS: dict[int, tuple[CodeType, str, frozenset[str]]] = {}
