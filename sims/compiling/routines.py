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
from sims.compiling.classes import construction_fault, state_default
from sims.compiling.fingerprints import code_fingerprint
from sims.compiling.pipeline import Care, cannot_compile, compile_function
from sims.compiling.references import (
    Namespace,
    is_ours_to_compile,
    options_of,
    references,
    source_of,
)
from sims.compiling.structs import METHODS, ComponentType, StateType, StructType
from sims.components import State
from sims.errors import CannotCompile
from sims.plugins.origins import is_ours

_ROUTINES: dict[str, "Routine"] = {}
_CALLERS = [Care.NONE]  # of the functions being compiled, innermost last
_TAGS = {care: f"{number}" for number, care in enumerate(Care)}


class Routine:
    """A function as one kind of caller sees it, compiled once for each set of argument types."""

    def __init__(self, original: Any, name: str, caller: Care) -> None:
        self.name, self.options, self._caller = name, options_of(original), caller
        self._source = function = source_of(original)
        self._results: dict[tuple[Any, ...], Any] = {}
        self._numba_type_ = types.Function(_template(self, self._type_call))
        self._bound_template = _template(self, self._type_method_call)
        self._code, self._defaults = function.__code__, function.__defaults__
        self._declared = inspect.signature(function, follow_wrapped=False)
        self._copies: dict[Care, FunctionType] = {}
        _ROUTINES[name] = self
        # Read now, while they are what the name describes.
        found = references(function, [])
        self._scopes = {
            care: {key: _private(value, care) for key, value in found.items()}
            for care in self._cares()
        }

    def __repr__(self) -> str:
        return self.name

    def as_method_of(self, owner: StructType) -> Any:
        return types.BoundFunction(self._bound_template, owner)

    def compile(self, kinds: tuple[Any, ...], entry: bool = False) -> Any:
        care = self._care(kinds)
        _CALLERS.append(care)
        try:
            return compile_function(self._copy(care), kinds, self.options, care, entry)
        finally:
            _CALLERS.pop()

    def _cares(self) -> tuple[Care, ...]:
        if self.options.error_model:
            return (Care.BOUNDS,)
        if is_ours(self._source.__globals__.get("__name__")):
            return (self._caller,)
        if self._caller in (Care.PYTHON, Care.FORMULA):
            return (self._caller,)
        return Care.PYTHON, Care.FORMULA

    def _care(self, kinds: tuple[Any, ...]) -> Care:
        numbers = [kind for kind in kinds if not isinstance(kind, ComponentType)]
        is_formula = numbers and all(isinstance(kind, types.Float) for kind in numbers)
        return self._cares()[-1 if is_formula else 0]

    def _copy(self, care: Care) -> FunctionType:
        if care not in self._copies:
            scope = self._scopes[care]
            cells = tuple(CellType(scope.get(key)) for key in self._code.co_freevars)
            scope["__name__"] = self._source.__globals__.get("__name__", "plugin")
            function = FunctionType(self._code, scope, None, self._defaults, cells)
            function.__kwdefaults__ = self._source.__kwdefaults__
            function.__qualname__ = self.name
            self._copies[care] = function
        return self._copies[care]

    def _type_method_call(self, template: Any, args: Any, kws: Any) -> Any:
        return self._type_call(template, (template.this, *args), kws).as_method()

    def _type_call(self, template: Any, args: Any, kws: Any) -> Any:
        try:
            kinds = _fold(self._declared, args, kws)
        except (TypeError, numba.core.errors.TypingError) as error:
            raise cannot_compile(self._source, f"it is called wrongly: {error}") from None
        if template.context.callstack.match(self._copy(self._care(kinds)), kinds):
            raise cannot_compile(self._source, "it calls itself; use a loop and a stack")
        if kinds not in self._results:
            result = self.compile(kinds)
            result.fndesc.typemap = result.fndesc.calltypes = None  # large, and done with
            cpu_target.target_context.insert_user_function(self, result.fndesc, [result.library])
            signature = result.signature.replace(pysig=self._declared)
            self._results[kinds] = (signature, result.environment)
        return self._results[kinds][0]


def routine(function: Any, caller: Care = Care.NONE) -> Routine:
    source = source_of(function)
    if is_ours(source.__globals__.get("__name__")):  # one copy serves all the callers it can
        is_safe = caller is Care.NONE or options_of(function).checks_itself
        caller = Care.NONE if is_safe else Care.BOUNDS
    name = f"{source.__name__.strip('<>')}_{code_fingerprint(function).digest}{_TAGS[caller]}"
    return _ROUTINES.get(name) or Routine(function, name, caller)


class _Constructor:
    """A state class as compiled code calls it."""

    def __init__(self, cls: Any) -> None:
        key = structs.state_key(cls)
        either = inspect.Parameter.POSITIONAL_OR_KEYWORD
        fields = () if construction_fault(cls) else dataclasses.fields(cls)
        declared = inspect.Signature(
            [inspect.Parameter(f.name, either, default=state_default(f)) for f in fields]
        )

        def type_call(template: Any, args: Any, kws: Any) -> Any:
            if fault := construction_fault(cls):
                raise CannotCompile(f"the state {cls.__name__} {fault}")
            kind = structs.state_type(key, list(_fold(declared, args, kws)))
            return typing.signature(kind, *dict(kind.fields).values()).replace(pysig=declared)

        self._numba_type_ = types.Function(_template(State, type_call))


def _private(value: Any, caller: Care) -> Any:
    if isinstance(value, Namespace):
        module = ModuleType("namespace")
        vars(module).update({name: _private(each, caller) for name, each in value.members.items()})
        return module
    if isinstance(value, type) and issubclass(value, State):
        return _Constructor(value)
    if is_ours_to_compile(value):
        return routine(value, caller)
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
            called = routine(function, _CALLERS[-1])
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
