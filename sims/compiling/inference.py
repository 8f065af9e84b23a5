"""Type a plug-in's function: numba's typing context, with our additions and layouts in front.

Only plug-ins are typed through it. Nothing is registered for NumPy's own functions, so a user's
``njit`` code means what it did.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import ir, ir_utils, types, typing
from numba.core.errors import TypingError
from numba.core.registry import cpu_target

from sims.compiling import additions, literals
from sims.compiling.layouts import ASSIGNED, Layouts, OpenList, is_record
from sims.compiling.structs import (
    METHODS,
    STATE_CLASSES,
    ComponentType,
    ObjectType,
    StateType,
    StructType,
)
from sims.plugins.origins import is_ours

# Marks on the name of an attribute in the IR.
MAY_BE_NONE = "?"  # what is read is compared with None
_IN_PLACE = "+="
SETTER = "_assign_"  # before a field's name: the method of a state that stands for assigning it

# A list on the left of += is extended, and no array is made of it.
_ARITHMETIC = [getattr(operator, name) for name in ["add", "sub", "mul", "truediv", "pow"]]
_IN_PLACE_ARITHMETIC = [getattr(operator, f"i{each.__name__}") for each in _ARITHMETIC]


class _Added(types.Type):
    """A function or method that we may have a version of. It is gone once typing is done."""

    def __init__(self, function: Any, this: Any, native: Any) -> None:
        self.function, self.this, self.native = function, this, native
        super().__init__(str(getattr(function, "__name__", function)))

    @property
    def key(self) -> Any:
        return self.function, self.this


class PluginTyping:
    def __init__(self, place: str, routine: Callable[[Any], Any]) -> None:
        self._place, self._routine, self._layouts = place, routine, Layouts.current
        self._numba = cpu_target.typing_context
        self._chosen: dict[Any, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._numba, name)

    def prepare(self, state: Any) -> None:
        code = literals.Code(state.func_ir)
        literals.name_dtypes(code)
        if self._layouts:
            literals.open_lists(code, self._place)
            literals.make_deques(code, self._place)
            literals.make_records(code)
        _mark_attributes(code)
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)

    def finish(self, state: Any) -> None:
        """Leave the IR and its types as numba's later passes expect them."""
        kinds, calls = state.typemap, state.calltypes
        chosen = {n: kind.native for n, kind in kinds.items() if isinstance(kind, _Added)}
        for expr, signature in calls.items():
            if getattr(expr, "op", None) == "call" and expr.func.name in chosen:
                version = self._chosen[kinds[expr.func.name], signature]
                chosen |= dict.fromkeys(_sources(state.func_ir, expr.func.name), version)
        dict.update(kinds, {name: kind or types.none for name, kind in chosen.items()})
        for block in state.func_ir.blocks.values():
            statements = (_unmarked(each, kinds, calls) for each in block.body)
            block.body = [s for each in statements if each for s in self._with_arrays(each, state)]

    def resolve_value_type(self, value: Any) -> Any:
        if not additions.knows(value):
            return self._numba.resolve_value_type(value)
        try:
            return _Added(value, None, self._numba.resolve_value_type(value))
        except ValueError:
            return _Added(value, None, None)

    def resolve_getattr(self, kind: Any, marked: str) -> Any:
        name = marked if isinstance(kind, StructType) else marked.removesuffix(MAY_BE_NONE)
        if isinstance(kind, types.Module) and additions.knows(getattr(kind.pymod, name, None)):
            return self.resolve_value_type(getattr(kind.pymod, name))
        found = self._numba.resolve_getattr(kind, name)
        if method := additions.method_of(kind, name):
            return _Added(method, kind, found)
        if found is None and isinstance(kind, ComponentType) and self._layouts and not kind.links:
            self._layouts.request(f"{kind.class_name}_", name.removesuffix(MAY_BE_NONE), None)
        return found

    def resolve_function_type(self, function: Any, args: Any, kws: Any) -> Any:
        args = tuple(each.native if isinstance(each, _Added) else each for each in args)
        if isinstance(function, _Added):
            return self._resolve_added(function, args, kws)
        if isinstance(function, types.BoundFunction) and isinstance(function.this, OpenList):
            method = str(function.typing_key)
            if args and method.endswith(("append", "insert", "extend")):
                is_many = method.endswith("extend")
                self._request_item(function.this, args[-1].dtype if is_many else args[-1])
        key = getattr(function, "typing_key", None)
        operands = args if key in _ARITHMETIC else args[:1] * (key in _IN_PLACE_ARITHMETIC)
        if any(isinstance(each, types.Array) for each in operands):
            args = tuple(map(_as_array, args))
        try:
            return self._numba.resolve_function_type(function, args, kws)
        except (AssertionError, AttributeError, IndexError, KeyError):  # which name no line
            return None

    def resolve_static_getitem(self, value: Any, index: Any) -> Any:
        if is_record(value) and (field := self._numba.resolve_getattr(value, str(index))):
            return typing.signature(field, value, types.unicode_type)
        return self._numba.resolve_static_getitem(value, index)

    def resolve_static_setitem(self, target: Any, index: Any, value: Any) -> Any:
        if is_record(target) and isinstance(index, str):
            return self.resolve_setattr(target, index, value)
        if isinstance(target, OpenList):
            return None  # numba then tries the general way
        return self._numba.resolve_static_setitem(target, index, value)

    def resolve_setitem(self, target: Any, index: Any, value: Any) -> Any:
        if isinstance(target, OpenList) and isinstance(index, types.Integer):
            self._request_item(target, value)
        return self._numba.resolve_setitem(target, index, value)

    def resolve_setattr(self, target: Any, marked: str, value: Any) -> Any:
        name = marked.removesuffix(_IN_PLACE)
        if not isinstance(target, StructType):
            return self._numba.resolve_setattr(target, name, value)
        is_kept = name != marked and _is_changed_in_place(target, name)
        if is_kept or SETTER + name in METHODS[target.code]:
            return typing.signature(types.none, target, types.unliteral(value))
        if self._layouts and self._request_attribute(self._layouts, target, name, value):
            raise TypingError(f"the type of {name} is not known yet")
        field = self._numba.resolve_getattr(target, name + MAY_BE_NONE)
        return field and typing.signature(types.none, target, field)

    def _with_arrays(self, statement: Any, state: Any) -> list[Any]:
        """The statement, after any that make arrays of the lists that it does arithmetic with."""
        expr, added = getattr(statement, "value", None), []
        if getattr(expr, "op", None) not in ("binop", "inplace_binop"):
            return [statement]
        for side, wanted in zip(("lhs", "rhs"), state.calltypes[expr].args, strict=True):
            listed = getattr(expr, side)
            if isinstance(kind := state.typemap[listed.name], types.List) and isinstance(
                wanted, types.Array
            ):
                function, array = (listed.scope.redefine("$array", listed.loc) for _ in range(2))
                call, called = (
                    ir.Expr.call(function, [listed], (), listed.loc),
                    self._numba.resolve_value_type(np.array),
                )
                state.calltypes[call] = self._numba.resolve_function_type(called, (kind,), {})
                state.typemap[function.name], state.typemap[array.name] = called, _as_array(kind)
                added += [
                    ir.Assign(ir.Global("array", np.array, listed.loc), function, listed.loc),
                    ir.Assign(call, array, listed.loc),
                ]
                setattr(expr, side, array)
        return [*added, statement]

    def _request_attribute(self, layouts: Layouts, target: Any, name: str, value: Any) -> bool:
        if isinstance(target, ComponentType):
            owner = f"{target.class_name}_"
            is_new = layouts.request(owner + ASSIGNED, name, None)
            return layouts.request(owner, name, value) or is_new
        if isinstance(target, ObjectType):
            return layouts.request(target.code, name, value)
        field, value = target.assignable.get(name), types.unliteral(value)
        is_cut = isinstance(value, types.Float) and not isinstance(field, types.Float)
        fits = field and isinstance(value, types.Number | types.Boolean) and not is_cut
        if fits or is_ours(STATE_CLASSES[target.code].__module__):
            return False
        return bool(sum(layouts.request(target.code, *f) for f in (*target.fields, (name, value))))

    def _request_item(self, kind: OpenList, item: Any) -> None:
        if self._layouts and self._layouts.request_item(kind, item):
            raise TypingError("the type of a list's items is not known yet")

    def _resolve_added(self, added: _Added, args: Any, kws: Any) -> Any:
        given = args if added.this is None else (added.this, *args)
        chosen = added.native
        if version := additions.version_for(added.function, given, kws):
            ours = self._routine(version)
            chosen = ours._numba_type_ if added.this is None else ours.as_method_of(added.this)
        try:
            signature = chosen and self._numba.resolve_function_type(chosen, args, kws)
        except TypingError:
            signature = None
        if not signature:
            shown = [*map(_shown, args), *(f"{name}={_shown(kind)}" for name, kind in kws.items())]
            raise TypingError(f"it has no {added}({', '.join(shown)})")
        self._chosen[added, signature] = chosen
        return signature


def request_writable_arrays(kinds: tuple[Any, ...]) -> None:
    """After a write into a read-only array: a run may write into its own copies of parameters."""
    if Layouts.current and kinds and isinstance(kinds[0], ComponentType):
        for name, field in kinds[0].fields:
            if isinstance(field, types.Array):
                Layouts.current.request(f"{kinds[0].class_name}_", name, None)


def _sources(function: Any, name: str) -> list[str]:
    """A variable and those that it is copied from, as around a loop in a call's arguments."""
    names = [name]
    for each in names:
        for value in function._definitions.get(each, ()):
            copied = value.incoming_values if getattr(value, "op", None) == "phi" else [value]
            names += [v.name for v in copied if isinstance(v, ir.Var) and v.name not in names]
    return names


def _as_array(kind: Any) -> Any:
    is_numbers = isinstance(kind, types.List) and isinstance(kind.dtype, types.Number)
    return types.Array(kind.dtype, 1, "C") if is_numbers else kind


def _shown(kind: Any) -> str:
    return str(types.unliteral(kind))


def _is_changed_in_place(target: Any, name: str) -> bool:
    field = dict(target.fields).get(name)
    return isinstance(target, StateType) and isinstance(field, types.Array | types.List)


def _mark_attributes(code: literals.Code) -> None:
    def attribute(variable: Any) -> Any:
        origin = code.origin(variable)
        return origin if getattr(origin, "op", None) == "getattr" else None

    for test in code.expressions("binop"):
        if test.fn.__name__ in ("is_", "is_not") and (read := attribute(test.lhs)):
            read.attr = read.attr.removesuffix(MAY_BE_NONE) + MAY_BE_NONE
    for store in (each for each in code.statements if isinstance(each, ir.SetAttr)):
        result = code.origin(store.value)
        read = getattr(result, "op", None) == "inplace_binop" and attribute(result.lhs)
        if read and read.attr == store.attr and _is_same(code, read.value, store.target):
            store.attr += _IN_PLACE


def _is_same(code: literals.Code, first: Any, second: Any) -> bool:
    origin = code.origin(first)
    return first.name == second.name or (origin is not None and origin is code.origin(second))


def _unmarked(statement: Any, kinds: Any, calls: Any) -> Any:
    if isinstance(statement, ir.SetAttr) and statement.attr.endswith(_IN_PLACE):
        statement.attr = statement.attr.removesuffix(_IN_PLACE)
        target = kinds[statement.target.name]
        return (
            None
            if isinstance(target, StateType) and _is_changed_in_place(target, statement.attr)
            else statement
        )
    if isinstance(statement, ir.StaticSetItem) and is_record(kinds[statement.target.name]):
        store = ir.SetAttr(statement.target, statement.index, statement.value, statement.loc)
        calls[store] = calls[statement]
        return store
    expr = statement.value if isinstance(statement, ir.Assign) else None
    if isinstance(expr, ir.Expr) and expr.op in ("getattr", "static_getitem"):
        owner = kinds[expr.value.name]
        if expr.op == "static_getitem" and is_record(owner):
            statement.value = ir.Expr.getattr(expr.value, expr.index, expr.loc)
        elif expr.op == "getattr" and not isinstance(owner, StructType):
            expr.attr = expr.attr.removesuffix(MAY_BE_NONE)
    return statement
