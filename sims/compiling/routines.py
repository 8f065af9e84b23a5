"""Make plain functions, methods and state classes callable from compiled code.

Each function is compiled from a private copy whose globals are private copies too, named by its
fingerprint. So a live edit never meets code compiled before it, in memory or from the disk.
"""

import dataclasses
import inspect
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import types, typing
from numba.core.errors import TypingError
from numba.core.registry import cpu_target

from sims.compiling import structs
from sims.compiling.bytecode import readable
from sims.compiling.classes import (
    construction_fault,
    defaults_of,
    initialiser,
    is_buildable,
    is_plain_state,
    state_default,
)
from sims.compiling.fingerprints import code_fingerprint
from sims.compiling.generated import ADDITIONS
from sims.compiling.inference import PluginTyping, request_writable_arrays
from sims.compiling.layouts import Layouts
from sims.compiling.pipeline import REFUSALS, Checks, cannot_compile, compile_function
from sims.compiling.references import (
    Namespace,
    is_ours_to_compile,
    options_of,
    references,
    source_of,
)
from sims.compiling.structs import (
    ComponentType,
    ObjectType,
    call_template,
)
from sims.errors import CannotCompile
from sims.plugins.origins import is_ours

_ROUTINES: dict[str, "Routine"] = {}
_FAILED: dict[Any, int] = {}  # by routine and types, a place in REFUSALS
CALLERS = [Checks.NONE]  # of the functions being compiled, innermost last
_TAGS = {checks: f"{number}" for number, checks in enumerate(Checks)}


class Compiled(NamedTuple):
    signature: Any
    description: Any
    library: Any
    environment: Any


class Routine:
    """A function as one kind of caller sees it, compiled once for each set of argument types."""

    def __init__(self, original: Any, name: str, caller: Checks) -> None:
        self.name, self.options, self._caller = name, options_of(original), caller
        self._source = function = source_of(original)
        self.is_addition = _is_addition(function.__globals__.get("__name__"))
        self._results: dict[tuple[Any, ...], Any] = {}
        self._numba_type_ = types.Function(call_template(self, self._type_call))
        self._bound_template = call_template(self, self._type_method_call)
        self._code, self._defaults = readable(function.__code__), function.__defaults__
        self._declared = inspect.signature(function, follow_wrapped=False)
        self._copies: dict[Checks, FunctionType] = {}
        _ROUTINES[name] = self
        # Read now, while they are what the name describes.
        found = references(function, [])
        self._scopes = {
            checks: {key: _private(value, checks) for key, value in found.items()}
            for checks in self._possible_checks()
        }

    def __repr__(self) -> str:
        return self.name

    def as_method_of(self, owner: Any) -> Any:
        return types.BoundFunction(self._bound_template, owner)

    def compile(self, kinds: tuple[Any, ...], entry: bool = False) -> Any:
        checks = self._checks_for(kinds)
        context = cpu_target.typing_context
        if checks in (Checks.PYTHON, Checks.FORMULA):
            context = PluginTyping(
                self.name.rpartition("_")[0], lambda f: routine(f, Checks.PYTHON)
            )
        if len(CALLERS) == 1:
            REFUSALS.clear()
            _FAILED.clear()
        CALLERS.append(checks)
        try:
            if checks is Checks.FORMULA and any(getattr(kind, "own", None) for kind in kinds):
                raise cannot_compile(self._source, "a formula may read only numbers and arrays")
            return compile_function(self._copy(checks), kinds, self.options, checks, context, entry)
        except CannotCompile as error:
            if checks is Checks.PYTHON and "readonly" in str(error):
                request_writable_arrays(kinds)
            raise
        finally:
            CALLERS.pop()

    def compiled(self, kinds: tuple[Any, ...]) -> Any:
        """For other compiled code to call."""
        if kinds not in self._results:
            result = self.compile(kinds)
            result.fndesc.typemap = result.fndesc.calltypes = None  # large, and done with
            cpu_target.target_context.insert_user_function(self, result.fndesc, [result.library])
            signature = result.signature.replace(pysig=self._declared)
            self._results[kinds] = Compiled(
                signature, result.fndesc, result.library, result.environment
            )
        return self._results[kinds]

    def folded(self, args: Any, kws: Any) -> tuple[Any, ...]:
        try:
            return _fold(self._declared, args, kws)
        except (TypeError, TypingError) as error:
            raise cannot_compile(self._source, f"it is called wrongly: {error}") from None

    def call(self, context: Any, builder: Any, kinds: tuple[Any, ...], values: Any) -> Any:
        """Write the instructions of a call."""
        signature = self.compiled(kinds).signature
        return context.get_function(self, signature)(builder, values)

    def _possible_checks(self) -> tuple[Checks, ...]:
        if self.options.error_model:
            return (Checks.BOUNDS,)
        if is_ours(self._source.__globals__.get("__name__")):  # an addition's is always PYTHON
            return (self._caller,)
        if self._caller in (Checks.PYTHON, Checks.FORMULA):
            return (self._caller,)
        return Checks.PYTHON, Checks.FORMULA

    def _checks_for(self, kinds: tuple[Any, ...]) -> Checks:
        numbers = [kind for kind in kinds if not isinstance(kind, ComponentType)]
        is_formula = numbers and all(isinstance(kind, types.Float) for kind in numbers)
        return self._possible_checks()[-1 if is_formula else 0]

    def _copy(self, checks: Checks) -> FunctionType:
        if checks not in self._copies:
            scope = self._scopes[checks]
            cells = tuple(CellType(scope.get(key)) for key in self._code.co_freevars)
            scope["__name__"] = self._source.__globals__.get("__name__", "plugin")
            function = FunctionType(self._code, scope, None, self._defaults, cells)
            function.__kwdefaults__ = self._source.__kwdefaults__
            function.__qualname__ = self.name
            self._copies[checks] = function
        return self._copies[checks]

    def _type_method_call(self, template: Any, args: Any, kws: Any) -> Any:
        return self._type_call(template, (template.this, *args), kws).as_method()

    def _type_call(self, template: Any, args: Any, kws: Any) -> Any:
        kinds = self.folded(args, kws)
        if cpu_target.typing_context.callstack.match(self._copy(self._checks_for(kinds)), kinds):
            raise cannot_compile(self._source, "it calls itself; use a loop and a stack")
        if (self, kinds) not in _FAILED:
            try:
                return self.compiled(kinds).signature
            except CannotCompile as error:
                if Layouts.current is None:
                    raise
                _FAILED[self, kinds] = len(REFUSALS)
                REFUSALS.append(error)
        # After an error of its own, numba goes on with the caller, which may request a type.
        raise TypingError(f"<refusal {_FAILED[self, kinds]}>")


def routine(function: Any, caller: Checks = Checks.NONE) -> Routine:
    source = source_of(function)
    module, layouts = source.__globals__.get("__name__"), Layouts.current
    tag = layouts.digest if layouts else ""
    if _is_addition(module):
        caller = Checks.PYTHON
    elif is_ours(module):  # one copy serves all the callers it can
        is_safe = caller is Checks.NONE or options_of(function).checks_itself
        caller, tag = Checks.NONE if is_safe else Checks.BOUNDS, ""
    digest = code_fingerprint(function).digest
    name = f"{source.__name__.strip('<>')}_{digest}_{_TAGS[caller]}{tag}"
    return _ROUTINES.get(name) or Routine(function, name, caller)


def _is_addition(module: object) -> bool:
    return str(module).startswith(ADDITIONS)


class _Constructor:
    """A class as compiled code calls it."""

    def __init__(self, cls: Any, caller: Checks) -> None:
        self._cls, self._key = cls, structs.state_key(cls)
        self._is_plain, self._fault = is_plain_state(cls), construction_fault(cls)
        self._defaults = defaults_of(cls)
        self._init: Any = None if is_ours(cls.__module__) else routine(initialiser(cls), caller)
        self._numba_type_ = types.Function(call_template(self, self._type_call))
        cpu_target.target_context.insert_func_defn(
            [(self._build, self, (types.VarArg(types.Any),))]
        )

    def __repr__(self) -> str:
        return str(self._cls.__name__)

    def _type_call(self, template: Any, args: Any, kws: Any) -> Any:
        layouts = Layouts.current
        if self._fault:
            raise TypingError(f"{self} {self._fault}")
        if self._is_plain and not (layouts and layouts.names(self._key)):
            either, fields = inspect.Parameter.POSITIONAL_OR_KEYWORD, dataclasses.fields(self._cls)
            declared = inspect.Signature(
                [inspect.Parameter(f.name, either, default=state_default(f)) for f in fields]
            )
            kind = structs.state_type(self._key, list(_fold(declared, args, kws)))
            return typing.signature(kind, *dict(kind.fields).values()).replace(pysig=declared)
        if layouts is None:
            raise TypingError(f"{self} is no plain state, so it cannot be kept between calls")
        if sum(layouts.request(self._key, n, numba.typeof(v)) for n, v in self._defaults.items()):
            raise TypingError(f"the attributes of {self} are not known yet")
        kind = layouts.object_type(self._key)
        signature = self._init._type_call(template, (kind, *args), kws).as_method()
        return signature.replace(return_type=kind, recvr=None)

    def _build(self, context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = signature.return_type
        if not isinstance(kind, ObjectType):
            for field, value in zip(signature.args, args, strict=True):
                context.nrt.incref(builder, field, value)
            return structs.build_state(context, builder, kind, list(args))
        made = structs.blank_object(context, builder, kind)
        for name, value in self._defaults.items():
            given = context.get_constant_generic(builder, numba.typeof(value), value)
            given = context.cast(builder, given, numba.typeof(value), kind.assignable[name])
            structs.write_field(context, builder, kind, made, name, given)
        self._init.call(context, builder, (kind, *signature.args), [made, *args])
        return made


def _private(value: Any, caller: Checks) -> Any:
    if isinstance(value, Namespace):
        module = ModuleType("namespace")
        vars(module).update({name: _private(each, caller) for name, each in value.members.items()})
        return module
    if is_buildable(value):
        return _Constructor(value, caller)
    if is_ours_to_compile(value):
        return routine(value, caller)
    return value.copy() if isinstance(value, np.ndarray) else source_of(value)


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
