"""Make plain functions, methods and state classes callable from compiled code.

Each function is compiled from a private copy whose globals are private copies too, named by its
fingerprint. So a live edit never meets code compiled before it, in memory or from the disk.
"""

import dataclasses
import inspect
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import imputils, types, typing
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.extending import infer_getattr, lower_builtin, lower_getattr_generic
from numba.extending import lower_setattr_generic as lower_setattr

from sims.compiling import structs
from sims.compiling.fingerprints import (
    Namespace,
    code_fingerprint,
    is_ours_to_compile,
    options_of,
    references,
    source_of,
    state_default,
    uses_global_randomness,
)
from sims.compiling.pipeline import cannot_compile, compile_function
from sims.compiling.structs import METHODS, StateType, StructType
from sims.components import State
from sims.errors import PluginError

_ROUTINES: dict[str, "Routine"] = {}


class Routine:
    """A private copy of a function, compiled once for each set of argument types."""

    def __init__(self, original: Any, name: str) -> None:
        function = source_of(original)
        self.name, self.options = name, options_of(original)
        self._results: dict[tuple[Any, ...], Any] = {}
        self._numba_type_ = types.Function(_template(self, self._type_call))
        self._bound_template = _template(self, self._type_method_call)
        _ROUTINES[name] = self
        scope = {key: _private(value) for key, value in references(function, []).items()}
        cells = tuple(CellType(scope.get(key)) for key in function.__code__.co_freevars)
        scope["__name__"] = function.__globals__.get("__name__", "plugin")
        self.function = FunctionType(function.__code__, scope, None, function.__defaults__, cells)
        self.function.__kwdefaults__ = function.__kwdefaults__
        self.function.__qualname__ = name

    def __repr__(self) -> str:
        return self.name

    def as_method_of(self, owner: StructType) -> Any:
        return types.BoundFunction(self._bound_template, owner)

    def _type_method_call(self, template: Any, args: Any, kws: Any) -> Any:
        return self._type_call(template, (template.this, *args), kws).as_method()

    def _type_call(self, template: Any, args: Any, kws: Any) -> Any:
        declared = inspect.signature(self.function)
        kinds = _fold(declared, args, kws)
        if template.context.callstack.match(self.function, kinds):
            raise cannot_compile(self.function, "it calls itself; use a loop and a stack")
        if kinds not in self._results:
            if uses_global_randomness(self.function):
                raise PluginError(
                    f"{self.function.__code__.co_qualname} draws from random or np.random, which "
                    "ignore the seed: use the rng that is passed in"
                )
            result = compile_function(self.function, kinds, *self.options)
            result.fndesc.typemap = result.fndesc.calltypes = None  # large, and done with
            cpu_target.target_context.insert_user_function(self, result.fndesc, [result.library])
            self._results[kinds] = (result.signature.replace(pysig=declared), result.environment)
        return self._results[kinds][0]


def routine(function: Any) -> Routine:
    name = f"{source_of(function).__name__.strip('<>')}_{code_fingerprint(function).digest}"
    return _ROUTINES.get(name) or Routine(function, name)


class _Constructor:
    """A state class as compiled code calls it."""

    def __init__(self, cls: Any) -> None:
        key = structs.state_key(cls)
        either = inspect.Parameter.POSITIONAL_OR_KEYWORD
        fields = dataclasses.fields(cls)
        declared = inspect.Signature(
            [inspect.Parameter(f.name, either, default=state_default(f)) for f in fields]
        )

        def type_call(template: Any, args: Any, kws: Any) -> Any:
            kind = structs.state_type(key, list(_fold(declared, args, kws)))
            return typing.signature(kind, *dict(kind.fields).values()).replace(pysig=declared)

        self._numba_type_ = types.Function(_template(State, type_call))


def _private(value: Any) -> Any:
    if isinstance(value, Namespace):
        module = ModuleType("namespace")
        vars(module).update({name: _private(member) for name, member in value.members.items()})
        return module
    if isinstance(value, type) and issubclass(value, State):
        return _Constructor(value)
    if is_ours_to_compile(value):
        return routine(value)
    return value.copy() if isinstance(value, np.ndarray) else source_of(value)


def _template(key: Any, type_call: Any) -> type:
    def generic(template: Any, args: Any, kws: Any) -> Any:
        return type_call(template, args, kws)

    return type("Call", (templates.AbstractTemplate,), {"key": key, "generic": generic})


def _fold(declared: inspect.Signature, args: Any, kws: Any) -> tuple[Any, ...]:
    """The type of each parameter, in order, with defaults filled in."""
    return tuple(
        typing.fold_arguments(
            declared,
            args,
            kws,
            lambda place, parameter, kind: types.unliteral(kind),
            lambda place, parameter, default: numba.typeof(default),
            lambda place, parameter, kinds: types.StarArgTuple(kinds),
        )
    )


@infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = StructType

    def generic_resolve(self, kind: StructType, name: str) -> Any:
        if name in METHODS[kind.code]:
            function, takes_self = METHODS[kind.code][name]
            called = routine(function)
            return called.as_method_of(kind) if takes_self else called._numba_type_
        if name in (constants := dict(kind.constants)):
            return numba.typeof(constants[name])
        return dict(kind.fields).get(name)


@lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, kind: StructType, value: Any, name: str) -> Any:
    if name in METHODS[kind.code]:
        return context.get_dummy_value()
    if name in (constants := dict(kind.constants)):
        return context.get_constant_generic(builder, numba.typeof(constants[name]), constants[name])
    field = structs.read_field(context, builder, kind, value, name)
    return imputils.impl_ret_borrowed(context, builder, dict(kind.fields)[name], field)


@lower_setattr(StructType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    kind, given = signature.args
    if not (isinstance(kind, StateType) and name in kind.numbers):
        raise numba.core.errors.TypingError(
            f"'{name}' cannot be assigned to: only a state's numbers can. Write into an array"
        )
    number = context.cast(builder, args[1], given, kind.numbers[name])
    structs.write_number(context, builder, kind, args[0], name, number)


@lower_builtin(State, types.VarArg(types.Any))
def _construct(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    for kind, value in zip(signature.args, args, strict=True):
        context.nrt.incref(builder, kind, value)
    return structs.build_state(context, builder, signature.return_type, list(args))
