"""Private copies of states, to show to a plug-in that might write into them or keep them."""

import copy
import dataclasses
from typing import Any, TypeVar

import numpy as np
from numba.core import cgutils, types
from numba.cpython.listobj import ListInstance
from numba.extending import intrinsic

from sims.compiling.links import FRESH, SELF, Sealed, Site, call_link, slot_of, table_entry
from sims.compiling.marks import compiled_as
from sims.compiling.structs import (
    OWN,
    ComponentType,
    ObjectType,
    StateType,
    blank_object,
    build_state,
    is_set,
    read_field,
    with_field,
    write_field,
)
from sims.compiling.words import WordType
from sims.components import Component, State
from sims.errors import CannotLink

Value = TypeVar("Value")


def _copy(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array) and kind.mutable:
        made = kind.copy(layout="F" if kind.layout == "F" else "C")
        copied = context.compile_internal(
            builder, lambda array: np.copy(array), made(kind), [value]
        )
        return context.cast(builder, copied, made, kind)
    if isinstance(kind, Sealed):
        raise CannotLink("a sealed value is copied")
    if isinstance(kind, ObjectType):
        made = blank_object(context, builder, kind)
        for name, field in kind.fields[:-1]:
            with builder.if_then(is_set(context, builder, kind, value, name)):
                item = _copy(
                    context, builder, field, read_field(context, builder, kind, value, name)
                )
                write_field(context, builder, kind, made, name, item)
        return made
    if isinstance(kind, types.Optional):
        parts, made = (
            context.make_helper(builder, kind, value),
            cgutils.alloca_once_value(builder, value),
        )
        with builder.if_then(cgutils.as_bool_bit(builder, parts.valid)):
            item = _copy(context, builder, kind.type, parts.data)
            builder.store(context.make_optional_value(builder, kind.type, item), made)
        return builder.load(made)
    if isinstance(kind, StateType):
        fields = ((t, read_field(context, builder, kind, value, name)) for name, t in kind.fields)
        return build_state(context, builder, kind, [_copy(context, builder, *f) for f in fields])
    if isinstance(kind, types.BaseTuple):
        items = zip(kind, cgutils.unpack_tuple(builder, value, len(kind)), strict=True)
        return context.make_tuple(builder, kind, [_copy(context, builder, *item) for item in items])
    if isinstance(kind, types.List):
        old = ListInstance(context, builder, kind, value)
        new = ListInstance.allocate(context, builder, kind, old.size)
        new.size = old.size
        with cgutils.for_range(builder, old.size) as loop:
            item = _copy(context, builder, kind.dtype, old.getitem(loop.index))
            new.inititem(loop.index, item, incref=False)
        return new.value
    context.nrt.incref(builder, kind, value)
    return value


@intrinsic
def _private_copy(typing_context: Any, kind: Any) -> Any:
    return kind(kind), lambda context, builder, _, args: _copy(context, builder, kind, args[0])


@compiled_as(_private_copy)
def private_copy(value: Value) -> Value:
    """A deep copy that shares only what cannot be written to."""
    return _plain_copy(value)  # type: ignore[no-any-return]


def _plain_copy(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy(order="K") if value.flags.writeable else value
    if isinstance(value, State) and dataclasses.is_dataclass(value):
        twin = copy.copy(value)
        names = (field.name for field in dataclasses.fields(value))
        vars(twin).update({name: _plain_copy(getattr(value, name)) for name in names})
        return twin
    if type(value) in (tuple, list):
        return type(value)(map(_plain_copy, value))
    is_shared = isinstance(value, Component | np.random.Generator)
    return value if is_shared else copy.deepcopy(value)


def fresh_value(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A new reference to a component, in which whatever can change is a copy."""
    if isinstance(kind, types.BaseTuple):
        items = zip(kind, cgutils.unpack_tuple(builder, value, len(kind)), strict=True)
        return context.make_tuple(builder, kind, [fresh_value(context, builder, *i) for i in items])
    if not isinstance(kind, ComponentType):
        context.nrt.incref(builder, kind, value)
        return value
    for name, field in kind.fields:
        item = read_field(context, builder, kind, value, name)
        item = (_copy if name == OWN else fresh_value)(context, builder, field, item)
        value = with_field(context, builder, kind, value, name, item)
    if not kind.links:
        return value
    made = cgutils.alloca_once_value(builder, value)
    maker = table_entry(context, builder, kind, value, slot_of(kind, FRESH))
    with builder.if_then(cgutils.is_not_null(builder, maker)):
        twin = call_link(context, builder, Site(kind, FRESH, ()), value, [])
        builder.store(with_field(context, builder, kind, value, SELF, twin), made)
    return builder.load(made)


@intrinsic
def _fresh_copy(typing_context: Any, kind: Any) -> Any:
    return kind(kind), lambda context, builder, _, args: fresh_value(
        context, builder, kind, args[0]
    )


@compiled_as(_fresh_copy)
def fresh_copy(component: Value) -> Value:
    """A component for one run of a ``RunKernel``. In plain Python, its caller makes the copy."""
    return component


def can_keep(kind: Any, is_replaceable: bool = False) -> bool:
    if isinstance(kind, ComponentType):
        return any(can_keep(field) for _, field in kind.fields)
    if isinstance(kind, StateType):
        is_object = isinstance(kind, ObjectType)
        return is_replaceable or any(can_keep(field, is_object) for _, field in kind.fields)
    if isinstance(kind, types.BaseTuple):
        return any(can_keep(item, is_replaceable) for item in kind)
    if isinstance(kind, types.List):
        return can_keep(kind.dtype, True)
    if isinstance(kind, types.Array):
        return is_replaceable
    return not isinstance(kind, types.Number | types.Boolean | types.NoneType | WordType)


@intrinsic
def _can_keep_arrays(typing_context: Any, kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(kind, Sealed):
            return builder.extract_value(args[0], 2)
        if isinstance(kind, ComponentType) and kind.links:
            return builder.extract_value(read_field(context, builder, kind, args[0], SELF), 2)
        return context.get_constant(types.boolean, can_keep(kind))

    return types.boolean(kind), generate


@compiled_as(_can_keep_arrays)
def can_keep_arrays(holder: Any) -> bool:
    """Whether code could put an array that it is shown into this state or component."""
    return True
