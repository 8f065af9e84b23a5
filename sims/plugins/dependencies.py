"""All that uncompiled code can reach, found by walking live objects.

Plain Python can get at a value in too many ways to list, so nothing is narrowed. Every attribute
of an object counts, every member of a user's class or module, and every global that a function
names. So do the text of each source file that is met, and any file that a value names. Code that
can reach further, as through ``eval``, has no digest.
"""

import dis
import functools
import hashlib
import os
import re
import sys
import types
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sims.compiling.fingerprints import described
from sims.compiling.references import takes_numpys_random
from sims.components import Component, parts_of
from sims.plugins import origins
from sims.plugins.randomness import GENERATORS, is_global_draw

_PLAIN = str | bytes | int | float | complex | np.generic | None
_DYNAMIC_ACCESS = frozenset(
    [
        "eval",
        "exec",
        "globals",
        "modules",
        "_getframe",
        "currentframe",
        "__globals__",
        "__import__",
        "import_module",
        "__subclasses__",
        "builtins",
        "argv",
        "input",
        "stdin",
    ]
)
_DRAWING = frozenset({"rvs", "default_rng"})
_UNREPEATABLE = frozenset(
    ["Random", "SystemRandom", "urandom", "secrets", "uuid", "time", "datetime", "seed"]
)
# What Python and dataclasses keep on a class, which the other members already describe.
_BOOKKEEPING = re.compile(r"__(dict|weakref|doc|module|annotat\w+|dataclass_\w+|slotnames)__|_abc_")
_FILE_NAME = re.compile(r"[^\n\0]{1,250}\.\w{1,8}")
_MOST_IN_A_FOLDER = 1000
LARGEST_COPIED = 2**26  # bytes of a global array that is watched for changes


class Dependencies:
    """What ``values`` can reach."""

    def __init__(self, *values: Any) -> None:
        self.outside: list[Any] = []  # mutable, and not copied with the values
        self.generators: list[Any] = []  # those among them
        self.has_own_generator = False
        self.draws_globally = False  # or may
        self.is_opaque = False  # it runs code whose sources of change cannot be seen
        self.has_jitted_code = False
        self._is_known = True
        self._paths: set[str] = set()
        self._names: set[str] = set()
        self._folders = {""}
        self._packages: set[str] = set()
        self._own_packages = {
            origins.package_of(cls.__module__)
            for value in values
            if isinstance(value, Component)
            for part in parts_of(value)
            for cls in type(part).__mro__
        }
        self._arrays: list[np.ndarray] = []
        self._hash = hashlib.sha256()
        self._walk(values)

    def _files(self) -> set[str]:
        paths = self._paths | {os.path.join(f, name) for f in self._folders for name in self._names}
        for folder in filter(os.path.isdir, self._paths):
            inside = [entry.path for entry in os.scandir(folder)]
            paths |= set(inside) if len(inside) <= _MOST_IN_A_FOLDER else set()
        return {os.path.realpath(path) for path in paths if os.path.isfile(path)}

    @functools.cached_property
    def digest(self) -> str | None:
        """A hash of it all, or None where that cannot be known."""
        if not self._is_known:
            return None
        whole = self._hash.copy()
        for array in self._arrays:
            whole.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        try:
            contents = sorted((Path(path).name, file_hash(path)) for path in self._files())
            stamps = [_stamp(package) for package in sorted(self._packages)]
        except OSError:
            return None
        whole.update(repr((contents, stamps, sys.version_info[:2])).encode())
        return whole.hexdigest()[:24]

    def _walk(self, values: Iterable[Any]) -> None:
        """The values' own parts first, so that what is left is reached only through code."""
        seen: dict[int, tuple[int, Any]] = {}  # holding an object keeps its id unique
        own, outside = deque(values), deque[Any]()
        while own or outside:
            value = (waiting := own or outside).popleft()
            if isinstance(value, _PLAIN):
                self._write(value)
                if isinstance(value, str) and _FILE_NAME.fullmatch(value):
                    self._names.add(value)
            elif id(value) in seen:
                self._write("again", seen[id(value)][0])
            elif waiting is own and isinstance(value, type | types.FunctionType | types.ModuleType):
                self._write("code")
                outside.append(value)
            else:
                seen[id(value)] = len(seen), value
                parts = list(self._parts(value, is_outside=waiting is outside))
                self._write(type(value).__qualname__, len(parts))
                waiting.extend(parts)

    def _write(self, *parts: object) -> None:
        self._hash.update(repr(parts).encode())

    def _parts(self, value: Any, is_outside: bool) -> Iterable[Any]:
        if isinstance(value, types.FunctionType):
            return self._function_parts(value)
        if isinstance(value, type):
            return self._class_parts(value)
        if isinstance(value, types.ModuleType):
            return self._module_parts(value)
        if isinstance(value, GENERATORS):  # its state does not count: each run seeds it
            self.has_own_generator |= not is_outside
            self.draws_globally |= is_outside
            self.generators += [value] * is_outside
            return ()
        if is_outside:
            self.outside.append(value)
        if type(value) in (tuple, list):
            return list(value)
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        if type(value) in (dict, types.MappingProxyType):
            return [each for item in value.items() for each in item]
        if type(value) is np.ndarray:
            self._write(value.dtype.descr, value.shape)
            self.is_opaque |= is_outside and value.nbytes >= LARGEST_COPIED
            self._arrays += [] if value.dtype.hasobject else [value]
            return list(value.ravel()) if value.dtype.hasobject else ()
        return self._object_parts(value, is_outside)

    def _object_parts(self, value: Any, is_outside: bool) -> Iterable[Any]:
        if isinstance(value, os.PathLike):
            self._paths.add(path := os.fsdecode(value))
            return [os.path.basename(path)]
        if isinstance(value, types.CellType):
            return [value.cell_contents] if value != types.CellType() else ()
        if isinstance(value, types.MethodType | types.BuiltinFunctionType):
            self.draws_globally |= is_global_draw(value)
            self._note_names({value.__name__})
            return [value.__name__, getattr(value, "__func__", None), value.__self__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, functools.cached_property):
            return [value.func]
        if isinstance(value, types.MemberDescriptorType | types.GetSetDescriptorType):
            return [value.__name__]
        if hasattr(type(value), "cache_info"):  # what it remembers may be from older code or data
            self._is_known &= not value.cache_info().currsize
            return [value.__wrapped__]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
            self.has_jitted_code = True
            return [value.__wrapped__]
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:
            reduced = getattr(value, "__name__", None) if isinstance(value, np.ufunc) else None
        if reduced is None:
            self._is_known, self.is_opaque = False, True
            return ()
        if isinstance(reduced, str):  # pickled by name, though it may be a user's wrapper
            self.draws_globally |= is_global_draw(value)
            home = sys.modules.get(getattr(value, "__module__", None) or "")
            return [reduced, home, getattr(value, "__wrapped__", None)]
        self.is_opaque |= is_outside and not hasattr(value, "__dict__")  # no snapshot holds it
        return [type(value), *(list(p) if isinstance(p, Iterator) else p for p in reduced)]

    def _function_parts(self, function: types.FunctionType) -> Iterable[Any]:
        scope, cells = function.__globals__, function.__closure__ or ()
        if self._is_known_by_name(scope):  # a library's decorator may hold a user's function
            is_made = "<locals>" in function.__code__.co_qualname
            return [scope.get("__name__"), function.__qualname__, *(cells if is_made else ())]
        text, names = described(function.__code__)
        self._note_names(names)
        self.draws_globally |= takes_numpys_random(function)
        self._note_source(scope)
        self.outside += [Globals(scope, names), function]
        named = [(name, scope[name]) for name in sorted(names & scope.keys())]
        defaults = function.__defaults__, function.__kwdefaults__
        return [text, *self._inside(function.__code__), *named, *cells, *defaults, vars(function)]

    def _inside(self, code: types.CodeType) -> Iterator[Any]:
        """The texts in ``code``, which may name files. Notes the modules that it imports."""
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType):
                yield from self._inside(constant)
            elif isinstance(constant, str | tuple):
                yield constant
        for instruction in dis.get_instructions(code):
            if instruction.opname == "IMPORT_NAME":
                self.draws_globally |= "random" in code.co_names
                package = origins.package_of(instruction.argval)
                scope = getattr(sys.modules.get(package), "__dict__", {"__name__": package})
                if not (origins.is_library(scope) or origins.is_ours(package)):
                    self._is_known, self.is_opaque = False, True
                    yield sys.modules.get(package)

    def _class_parts(self, cls: type) -> Iterable[Any]:
        scope = getattr(sys.modules.get(cls.__module__), "__dict__", {"__name__": cls.__module__})
        self._note_names({cls.__name__})
        members = [item for item in vars(cls).items() if not _BOOKKEEPING.match(item[0])]
        if origins.is_ours(cls.__module__):  # someone may have set one of its members
            members = [
                (name, member)
                for name, member in members
                if name[:2] != "__" and (isinstance(member, _PLAIN) or origins.is_plugin(member))
            ]
        elif self._is_known_by_name(scope):
            return [cls.__module__, cls.__qualname__]
        else:
            self._note_source(scope)
            self.outside.append(cls)
        return [cls.__qualname__, *cls.__bases__, type(cls), *members]

    def _module_parts(self, module: types.ModuleType) -> Iterable[Any]:
        scope = vars(module)
        self._note_names(set(module.__name__.split(".")) - {"builtins"})
        self.draws_globally |= module.__name__ in ("random", "numpy.random")
        if self._is_known_by_name(scope):
            return [module.__name__]
        self._note_source(scope)
        names = frozenset(name for name in scope if name[:2] != "__")
        self.outside.append(Globals(scope, names))
        return [(name, scope[name]) for name in sorted(names)]

    def _is_known_by_name(self, scope: dict[str, Any]) -> bool:
        package = origins.package_of(scope.get("__name__"))
        if origins.is_ours(package) or origins.is_library(scope):
            self._write(origins.library_version(package))
            return True
        if package not in self._own_packages and origins.is_installed(str(scope.get("__file__"))):
            self._packages.add(package)
            self.is_opaque = self.draws_globally = True
            return True
        return False

    def _note_names(self, names: frozenset[str] | set[str]) -> None:
        self.draws_globally |= bool(names & _DRAWING)
        self.is_opaque |= bool(names & (_UNREPEATABLE | _DYNAMIC_ACCESS))
        self._is_known &= not names & _DYNAMIC_ACCESS

    def _note_source(self, scope: dict[str, Any]) -> None:
        if isinstance(file := scope.get("__file__"), str):
            self._paths.add(file)
            self._folders.add(os.path.dirname(file))
        self._write(sorted(scope.get("__source_hashes__", {}).items()))


class Globals:
    """Some names in a module, which its functions may bind again."""

    def __init__(self, scope: dict[str, Any], names: frozenset[str]) -> None:
        self.scope, self.names = scope, names


def reads_argument(function: Any, place: int) -> bool:
    """False only if ``function`` surely makes no use of the positional argument at this place."""
    code = getattr(getattr(function, "py_func", function), "__code__", None)
    if code is None or place >= code.co_argcount or "locals" in code.co_names:
        return True
    return _uses(code, code.co_varnames[place])


@functools.lru_cache(maxsize=256)
def _uses(code: types.CodeType, name: str) -> bool:
    operands = (each.argval for each in dis.get_instructions(code))
    return any(used == name or (isinstance(used, tuple) and name in used) for used in operands)


def file_hash(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def _stamp(package: str) -> str:
    """A hash of the sizes and times of an installed package's files, as this process met them."""
    file = Path(str(sys.modules[package].__file__ or sys.modules[package].__path__[0]))
    files = sorted(file.parent.rglob("*")) if file.stem == "__init__" else [file]
    found = [path.stat() for path in files if "__pycache__" not in path.parts and path.is_file()]
    return hashlib.sha256(repr([(s.st_size, s.st_mtime_ns) for s in found]).encode()).hexdigest()
