"""Rewrite what a plug-in spells out, before it is typed: lists, dicts and ``dtype=int``."""

import collections
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numba.core import ir, ir_utils, types, typing
from numba.core.errors import TypingError
from numba.core.registry import cpu_target

from sims.compiling import structs
from sims.compiling.additions.deques import DEQUE, is_deque, new_deque
from sims.compiling.layouts import Layouts, record_code

_DTYPES: dict[Any, Any] = {int: np.int64, float: np.float64, bool: np.bool_}


class Code:
    """A function's IR, with ways to ask where a value comes from and goes to."""

    def __init__(self, function: Any) -> None:
        self._function = function
        self.statements = [each for block in function.blocks.values() for each in block.body]

    def origin(self, variable: Any) -> Any:
        return ir_utils.guard(ir_utils.get_definition, self._function, variable)

    def constant(self, variable: Any) -> Any:
        origin = self.origin(variable)
        return origin.value if isinstance(origin, ir.Const | ir.Global | ir.FreeVar) else None

    def function(self, variable: Any) -> Any:
        """A global, or a member of a module."""
        origin = self.origin(variable)
        if getattr(origin, "op", None) == "getattr" and inspect.ismodule(
            self.constant(origin.value)
        ):
            return getattr(self.constant(origin.value), origin.attr, None)
        return self.constant(variable)

    def expressions(self, *kinds: str) -> Iterator[Any]:
        values = (each.value for each in self.statements if isinstance(each, ir.Assign))
        return (value for value in values if isinstance(value, ir.Expr) and value.op in kinds)

    def new_global(self, value: Any, near: Any) -> Any:
        """A variable that holds ``value`` from the function's start."""
        first = self._function.blocks[min(self._function.blocks)]
        variable = first.scope.redefine("$added", near.loc)
        first.body.insert(0, ir.Assign(ir.Global("added", value, near.loc), variable, near.loc))
        return variable

    def call_instead(self, expr: Any, function: Any, arguments: list[Any]) -> None:
        self.replace(expr, ir.Expr.call(self.new_global(function, expr), arguments, (), expr.loc))

    def replace(self, old: Any, new: Any) -> None:
        next(each for each in self.statements if getattr(each, "value", 0) is old).value = new


def name_dtypes(code: Code) -> None:
    """``int`` as an argument of a method or a module's function is NumPy's type of that name."""

    def named(variable: Any) -> Any:
        value = code.constant(variable)
        is_class = any(value is each for each in _DTYPES)
        return code.new_global(_DTYPES[value], variable) if is_class else variable

    for call in code.expressions("call"):
        if getattr(code.origin(call.func), "op", None) == "getattr":
            call.args = [named(each) for each in call.args]
        if code.constant(call.func) is zip:
            call.kws = [kw for kw in call.kws if code.constant(kw[1]) is not False]  # strict
        call.kws = [(name, named(each) if name == "dtype" else each) for name, each in call.kws]


def open_lists(code: Code, place: str) -> None:
    """A list that gets nothing here but whole constants may get anything elsewhere."""
    added: dict[int, list[Any]] = {}
    for call in code.expressions("call"):
        method = code.origin(call.func)
        if getattr(method, "op", None) == "getattr" and method.attr in ("append", "extend"):
            added.setdefault(id(code.origin(method.value)), []).extend(call.args)
    for number, made in enumerate(list(code.expressions("build_list"))):
        items = [*made.items, *added.get(id(made), ())]
        if all(type(code.constant(item)) is int for item in items):
            usual = types.int64 if items else types.float64
            code.call_instead(made, _list_maker(f"{place}_{number}", usual), made.items)


def make_deques(code: Code, place: str) -> None:
    """An empty deque is a list that knows its greatest length: see additions/deques.py."""
    for number, call in enumerate(list(code.expressions("call"))):
        if code.function(call.func) is collections.deque and not call.args:
            code.replace(code.origin(call.func), ir.Const(None, call.loc))
            code.call_instead(
                call, _deque_maker(f"{place}_{number}{DEQUE}"), [v for _, v in call.kws]
            )


def make_records(code: Code) -> None:
    """A dict with words for keys, used only through those words, is an object."""
    uses = [e.value for e in code.expressions("getattr", "getitem", "getiter")]
    uses += [each.target for each in code.statements if isinstance(each, ir.SetItem)]
    dynamic = {id(code.origin(each)) for each in uses}
    for made in list(code.expressions("build_map", "call")):
        if made.op == "build_map":
            entries = {code.constant(key): value for key, value in made.items}
        else:
            entries = dict(made.kws) if code.constant(made.func) is dict and not made.args else {}
        if entries and all(type(key) is str for key in entries) and id(made) not in dynamic:
            code.call_instead(made, _record_maker(list(entries)), list(entries.values()))


class _Maker:
    """A function whose calls are typed and lowered as these two say."""

    def __init__(self, type_call: Callable[..., Any], lower: Callable[..., Any]) -> None:
        template = structs.call_template(
            self, lambda _, args, kws: type_call(Layouts.current, args)
        )
        self._numba_type_ = types.Function(template)
        cpu_target.target_context.insert_func_defn([(lower, self, (types.VarArg(types.Any),))])


def _list_maker(place: str, usual: Any) -> _Maker:
    def type_call(layouts: Layouts, args: Any) -> Any:
        kind = layouts.list_type(place, usual)
        return typing.signature(kind, *[kind.dtype] * len(args))

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.build_list(builder, signature.return_type, args)

    return _Maker(type_call, lower)


def _deque_maker(place: str) -> _Maker:
    def type_call(layouts: Layouts, args: Any) -> Any:
        kind = layouts.list_type(place, types.float64)
        return typing.signature(kind, *[types.int64] * len(args)) if is_deque(kind) else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return new_deque(context, builder, signature.return_type, *args)

    return _Maker(type_call, lower)


def _record_maker(keys: list[str]) -> _Maker:
    def type_call(layouts: Layouts, args: Any) -> Any:
        code = record_code(keys)
        if sum(layouts.request(code, *entry) for entry in zip(keys, args, strict=True)):
            raise TypingError("the dict's values are not known yet")
        kind = layouts.object_type(code)
        return typing.signature(kind, *(kind.assignable[key] for key in keys))

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        made = structs.blank_object(context, builder, signature.return_type)
        for key, field, value in zip(keys, signature.args, args, strict=True):
            context.nrt.incref(builder, field, value)
            structs.write_field(context, builder, signature.return_type, made, key, value)
        return made

    return _Maker(type_call, lower)
