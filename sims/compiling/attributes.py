"""Reading and assigning the attributes of components, states and objects in compiled code."""

import functools
from typing import Any

import numba
from numba.core import cgutils, imputils, types, typing
from numba.core.errors import TypingError
from numba.core.typing import templates
from numba.extending import infer_getattr, lower_getattr_generic, lower_setattr_generic

from sims.compiling import structs
from sims.compiling.inference import MAY_BE_NONE, SETTER
from sims.compiling.links import link_key
from sims.compiling.routines import CALLERS, routine
from sims.compiling.structs import METHODS, OWN, ObjectType, StateType, StructType, call_template
from sims.errors import CannotCompile


@infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = StructType

    def generic_resolve(self, kind: StructType, marked: str) -> Any:
        name = marked.removesuffix(MAY_BE_NONE)
        if name in dict(kind.links):
            return types.BoundFunction(_link_template(name), kind)
        if method := METHODS[kind.code].get(name):
            called = routine(method.function, CALLERS[-1])
            if method.kind == "property":
                return called._numba_type_.get_call_type(self.context, (kind,), {}).return_type
            return called.as_method_of(kind) if method.kind == "method" else called._numba_type_
        if name in (constants := dict(kind.constants)):
            return numba.typeof(constants[name])
        return _as_read(dict(_holder_type(kind, name).fields).get(name), marked)


@functools.cache
def _link_template(name: str) -> type:
    def type_call(template: Any, args: Any, kws: Any) -> Any:
        result = dict(template.this.links)[name]
        return (
            None
            if kws
            else typing.signature(result, *map(types.unliteral, args), recvr=template.this)
        )

    return call_template(link_key(name), type_call)


def _as_read(field: Any, marked: str) -> Any:
    """An array or object that was None at first is read as itself, unless it is tested for None."""
    is_unwrapped = isinstance(field, types.Optional) and not marked.endswith(MAY_BE_NONE)
    return field.type if is_unwrapped and not isinstance(field.type, types.Number) else field


def _holder_type(kind: Any, name: str) -> Any:
    own = getattr(kind, "own", None)
    return own if own and name in own.assignable else kind


def _holder(context: Any, builder: Any, kind: Any, value: Any, name: str) -> tuple[Any, Any]:
    if (holder := _holder_type(kind, name)) is kind:
        return kind, value
    return holder, structs.read_field(context, builder, kind, value, OWN)


@lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, kind: StructType, value: Any, marked: str) -> Any:
    name = marked.removesuffix(MAY_BE_NONE)
    if method := METHODS[kind.code].get(name):
        if method.kind == "property":
            return routine(method.function, CALLERS[-1]).call(context, builder, (kind,), [value])
        return context.get_dummy_value()
    if name in (constants := dict(kind.constants)):
        return context.get_constant_generic(builder, numba.typeof(constants[name]), constants[name])
    kind, value = _holder(context, builder, kind, value, name)
    if isinstance(kind, ObjectType):
        is_unset = builder.not_(structs.is_set(context, builder, kind, value, name))
        with builder.if_then(is_unset, likely=False):
            context.call_conv.return_user_exc(builder, AttributeError, (f"{name} is not set",))
    field, found = dict(kind.fields)[name], structs.read_field(context, builder, kind, value, name)
    found = context.cast(builder, found, field, _as_read(field, marked))
    return imputils.impl_ret_borrowed(context, builder, _as_read(field, marked), found)


@lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    kind, given = signature.args
    if setter := METHODS[kind.code].get(SETTER + name):
        routine(setter.function, CALLERS[-1]).call(context, builder, signature.args, args)
        return
    kind, value = _holder(context, builder, kind, args[0], name)
    if not (isinstance(kind, StateType) and name in kind.assignable):
        raise TypingError(f"'{name}' cannot be assigned to here. Write into an array")
    _refuse_borrowed(context, builder, given, args[1])
    new = context.cast(builder, args[1], given, kind.assignable[name])
    context.nrt.incref(builder, kind.assignable[name], new)
    structs.write_field(context, builder, kind, value, name, new)


def _refuse_borrowed(context: Any, builder: Any, kind: Any, value: Any) -> None:
    """Nothing would keep it alive."""
    if isinstance(kind, types.Optional):
        parts = context.make_helper(builder, kind, value)
        with builder.if_then(cgutils.as_bool_bit(builder, parts.valid)):
            _refuse_borrowed(context, builder, kind.type, parts.data)
    elif isinstance(kind, StateType) or (isinstance(kind, types.Array) and kind.mutable):
        meminfo = context.data_model_manager[kind].get(builder, value, "meminfo")
        with builder.if_then(cgutils.is_null(builder, meminfo), likely=False):
            reason = "it keeps an array that it was shown; keep a copy"
            context.call_conv.return_user_exc(builder, CannotCompile, (reason,))
