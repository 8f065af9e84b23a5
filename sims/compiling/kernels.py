"""The way in from Python: ``Kernel(function, *components)(*arguments)``."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from sims.compiling import cache
from sims.compiling.fingerprints import Fingerprint, options_of
from sims.compiling.freezing import freeze
from sims.compiling.pipeline import compile_function
from sims.compiling.routines import routine
from sims.components import Component, State
from sims.errors import PluginError

_ENTRIES: dict[str, Any] = {}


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
        self._code = Fingerprint(function)
        self._frozen = freeze(self._code.attributes, components)
        self._calls: dict[Any, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.prepare(*arguments)(*arguments)

    def prepare(self, *arguments: Any) -> Callable[..., Any]:
        """Compile for arguments of these types. The result is valid for those types only."""
        if not self._compiled:
            return functools.partial(self._function, *self._components)
        shape = _shape(arguments)
        if shape not in self._calls:
            self._calls[shape] = functools.partial(self._entry(arguments), *self._frozen)
        return self._calls[shape]

    @functools.cached_property
    def digest(self) -> str:
        """A hash of the code and of every parameter and table that it reads."""
        return Fingerprint(self._code.digest, [part.contents() for part in self._frozen]).digest

    def _entry(self, arguments: tuple[Any, ...]) -> Any:
        kinds = self._kinds(arguments)
        key = Fingerprint(self._code.digest, [str(kind) for kind in kinds]).digest
        with global_compiler_lock:
            if key not in _ENTRIES:
                cpu_target.target_context.refresh()
                rtsys.initialize(cpu_target.target_context)
                _ENTRIES[key] = cache.load(key) or self._compile(key, kinds, arguments)
        return _ENTRIES[key].entry_point

    def _kinds(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(numba.typeof(value) for value in (*self._frozen, *arguments))

    def _compile(self, key: str, kinds: tuple[Any, ...], arguments: tuple[Any, ...]) -> Any:
        # The compiler reads live code, which must still be the code that the key describes.
        now = Kernel(self._function, *self._components)
        if now._code.digest != self._code.digest or now._kinds(arguments) != kinds:
            raise PluginError("a plug-in's code changed while it was in use: start again")
        private = routine(self._function).function
        result = compile_function(private, kinds, False, options_of(self._function)[1], entry=True)
        for environment in result._find_referenced_environments():
            result.library.codegen.set_env(environment.env_name, environment)
        cache.store(key, result)
        return result


def _shape(value: Any) -> Any:
    """What decides a value's numba type, found much faster than that type."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    if isinstance(value, tuple):
        return type(value), *map(_shape, value)
    if isinstance(value, State):
        return type(value), *map(_shape, vars(value).values())
    return (list, _shape(value[0])) if isinstance(value, list) and value else type(value)
