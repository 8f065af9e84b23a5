"""The way in from Python: ``Kernel(function, *components)(*arguments)``."""

import contextlib
import contextvars
import functools
import gc
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from sims.compiling import attributes, boxing, cache, watchers  # noqa: F401  (they teach numba our types)
from sims.compiling.fingerprints import Fingerprint, code_fingerprint
from sims.compiling.frozen import Frozen, freeze
from sims.compiling.layouts import Layouts
from sims.compiling.routines import routine
from sims.compiling.structs import state_classes_in
from sims.components import Component, State
from sims.errors import CannotCompile

_OBTAINED: dict[str, Any] = {}
_REFUSALS: dict[str, tuple[type[CannotCompile], str]] = {}
_STATELESS_KINDS: dict[Any, tuple[Any, ...]] = {}  # a state's type changes with its code


_IS_SMALL_JOB = contextvars.ContextVar("is small job", default=False)


@contextlib.contextmanager
def uncompiled_if(is_small: bool) -> Iterator[None]:
    """Run every kernel as plain Python, for a job that would be over before it was compiled.

    Plain and compiled numbers differ by rounding, so only the job's size may decide.
    """
    token = _IS_SMALL_JOB.set(is_small)
    try:
        with np.errstate(all="ignore" if is_small else None):  # as in compiled code
            yield
    finally:
        _IS_SMALL_JOB.reset(token)


class Kernel:
    """``function`` with its leading arguments fixed to ``components``, compiled on first use.

    It runs without the GIL. Other arguments and results may be numbers, arrays, Generators,
    states and tuples of these. A state's arrays are shared with Python but its numbers are
    copied in, so a function that changes them returns the state.
    With ``compiled=False`` the same function runs as plain Python.
    """

    def __init__(
        self, function: Callable[..., Any], *components: Component, compiled: bool = True
    ) -> None:
        self._function, self._components = function, components
        self._compiled = compiled and not numba.config.DISABLE_JIT
        self._code = code_fingerprint(function)
        self._frozen = self._freeze([]) if self._compiled else []
        self._calls: dict[Any, Callable[..., Any]] = {}

    @property
    def is_compiled(self) -> bool:
        return self._compiled and not _IS_SMALL_JOB.get()

    def __call__(self, *arguments: Any) -> Any:
        return self.prepare(*arguments)(*arguments)

    def prepare(self, *arguments: Any) -> Callable[..., Any]:
        """Compile for arguments of these types. The result is valid for those types only."""
        if not self.is_compiled:
            return functools.partial(self._function, *self._components)
        shape = _shape(arguments)
        if shape not in self._calls:
            kinds = _STATELESS_KINDS.get(shape) or tuple(map(numba.typeof, arguments))
            frozen = self._frozen
            if states := state_classes_in(kinds):  # their methods may use more of the components
                frozen = self._freeze(states)
            else:
                _STATELESS_KINDS[shape] = kinds
            self._calls[shape] = functools.partial(
                self._entry(frozen, kinds).result.entry_point, *frozen
            )
        return self._calls[shape]

    def is_cached(self, *arguments: Any) -> bool:
        """Whether nothing is left to compile, for arguments that hold no state."""
        kinds = _STATELESS_KINDS.get(_shape(arguments)) or tuple(map(numba.typeof, arguments))
        return not self.is_compiled or bool(self._entry(self._frozen, kinds, may_compile=False))

    @functools.cached_property
    def digest(self) -> str:
        """A hash of the code and of every parameter and table that it reads, if compiled."""
        return Fingerprint(self._code.digest, [part.contents() for part in self._frozen]).digest

    def _freeze(self, states: list[type]) -> list[Frozen]:
        return freeze(
            self._code.attributes | code_fingerprint(*states).attributes, self._components
        )

    def _entry(self, frozen: list[Frozen], given: tuple[Any, ...], may_compile: bool = True) -> Any:
        kinds = (*map(numba.typeof, frozen), *given)
        key = Fingerprint(self._code.digest, [str(kind) for kind in kinds]).digest

        def build() -> Entry:
            self._check_unchanged()
            return _kept(key, routine(self._function).compile(kinds, entry=True))

        return obtained(key, _load, build if may_compile else None)

    def _check_unchanged(self) -> None:
        """The compiler reads live code, which must still be the code that the key describes."""
        kinds = ([each._numba_type_ for each in f] for f in (self._frozen, self._freeze([])))
        if code_fingerprint(self._function).digest != self._code.digest or operator.ne(*kinds):
            raise CannotCompile("it uses an object that cannot be read, or its code has changed")


class Entry(NamedTuple):
    result: Any  # numba's
    sites: set[Any]  # see links.py


def obtained(key: str, load: Callable[[str], Any], build: Callable[[], Any] | None) -> Any:
    """Compiled code from memory or from the disk, or else built now."""
    with global_compiler_lock:
        if key in _REFUSALS:
            raise _REFUSALS[key][0](_REFUSALS[key][1])
        rtsys.initialize(cpu_target.target_context)
        found = _OBTAINED.get(key) or load(key)
        if build and not found:
            try:
                with watchers.compiling(), _only_new_garbage():
                    cpu_target.target_context.refresh()
                    found = build()
            except CannotCompile as error:
                if not (Layouts.current and Layouts.current.requests):
                    _REFUSALS[key] = type(error), str(error)
                raise
        if found:
            _OBTAINED[key] = found
        return found


def _load(key: str) -> Entry | None:
    if not (stored := cache.load(f"{key}.bin")):
        return None
    parts, symbols, sites = stored
    for symbol in symbols:
        symbol()
    return Entry(compiler.CompileResult._rebuild(cpu_target.target_context, *parts), sites)


def _kept(key: str, result: Any) -> Entry:
    library = result.library
    for environment in result._find_referenced_environments():
        library.codegen.set_env(environment.env_name, environment)
    if not library.has_dynamic_globals:  # addresses of this process
        cache.store(f"{key}.bin", (result._reduce(), library.symbols, library.sites))
    return Entry(result._replace(type_annotation=None, metadata=None), library.sites)  # large


@contextlib.contextmanager
def _only_new_garbage() -> Iterator[None]:
    """The compiler makes millions of objects, so search seldom, and never among older ones."""
    was_frozen, thresholds = gc.get_freeze_count(), gc.get_threshold()
    gc.freeze()
    gc.set_threshold(thresholds[0] and max(thresholds[0], 200_000), *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.collect()
        if not was_frozen:
            gc.unfreeze()


def _shape(value: Any) -> Any:
    """What decides a value's numba type, found much faster than that type."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    if isinstance(value, tuple):
        return type(value), *map(_shape, value)
    if isinstance(value, State) and "_numba_type_" not in vars(value):
        return type(value), *map(_shape, vars(value).values())
    if isinstance(value, list) and value:
        return list, _shape(value[0])
    return getattr(value, "_numba_type_", type(value))
