"""Components and states on their way between Python and compiled code."""

import dataclasses
from typing import Any

import numba
from numba.core import cgutils, types
from numba.cpython.listobj import ListInstance
from numba.extending import NativeValue, box, models, register_model, typeof_impl, unbox

from sims.compiling.links import Sealed
from sims.compiling.structs import (
    ComponentType,
    ObjectType,
    StateType,
    blank_object,
    build_state,
    read_field,
    state_class,
    write_field,
)


class UniformTuple(tuple[Any, ...]):
    """Items of one type, which are unboxed in a loop.

    numba repeats the code for each item, and a Generator's is slow to compile.
    """


class _UniformTupleType(types.UniTuple):
    pass


register_model(_UniformTupleType)(models.UniTupleModel)


@typeof_impl.register(UniformTuple)
def _type_uniform_tuple(items: UniformTuple, context: Any) -> Any:
    (kind,) = set(map(numba.typeof, items))
    return _UniformTupleType(kind, len(items))


@unbox(_UniformTupleType)
def _unbox_uniform_tuple(kind: _UniformTupleType, items: Any, c: Any) -> Any:
    made = cgutils.alloca_once_value(c.builder, c.context.get_constant_null(kind))
    listed = c.pyapi.call_function_objargs(c.pyapi.get_c_object("PyList_Type"), [items])
    with cgutils.for_range(c.builder, cgutils.intp_t(len(kind))) as loop:
        item = _unbox_field(kind.dtype, c.pyapi.list_getitem(listed, loop.index), c)
        c.builder.store(item, cgutils.gep_inbounds(c.builder, made, 0, loop.index))
    c.pyapi.decref(listed)
    return NativeValue(c.builder.load(made), is_error=c.pyapi.c_api_error())


@unbox(ComponentType)
def _unbox_component(kind: ComponentType, frozen: Any, c: Any) -> Any:
    struct = cgutils.create_struct_proxy(kind)(c.context, c.builder)
    if not kind.fields:  # a live step is short enough for the look-up to count
        return NativeValue(struct._getvalue())
    values = c.pyapi.object_getattr_string(frozen, "values")
    for place, (name, field) in enumerate(kind.fields):
        setattr(
            struct, f"field_{name}", _unbox_field(field, c.pyapi.tuple_getitem(values, place), c)
        )
    c.pyapi.decref(values)
    return NativeValue(struct._getvalue(), is_error=c.pyapi.c_api_error())


@unbox(StateType)
def _unbox_state(kind: StateType, state: Any, c: Any) -> Any:
    values = []
    for name, field in kind.fields:
        item = c.pyapi.object_getattr_string(state, name)
        values.append(_unbox_field(field, item, c))
        c.pyapi.decref(item)
    built = build_state(c.context, c.builder, kind, values)
    return NativeValue(built, is_error=c.pyapi.c_api_error())


def _unbox_field(kind: Any, value: Any, c: Any) -> Any:
    """Lists are copied: numba's own way ties them to Python's, and fails on an empty one."""
    if isinstance(kind, types.List):
        size = c.pyapi.list_size(value)
        _, made = ListInstance.allocate_ex(c.context, c.builder, kind, size)
        made.size = size
        with cgutils.for_range(c.builder, size) as loop:
            item = _unbox_field(kind.dtype, c.pyapi.list_getitem(value, loop.index), c)
            made.inititem(loop.index, item, incref=False)
        return made.value
    if isinstance(kind, types.BaseTuple):
        items = [_unbox_field(k, c.pyapi.tuple_getitem(value, n), c) for n, k in enumerate(kind)]
        return c.context.make_tuple(c.builder, kind, items)
    if isinstance(kind, Sealed):
        return c.context.get_constant_null(kind)
    if isinstance(kind, ObjectType):
        return _unbox_object(kind, value, c)
    if isinstance(kind, types.Optional):
        made = cgutils.alloca_once_value(
            c.builder, c.context.make_optional_none(c.builder, kind.type)
        )
        with c.builder.if_then(c.builder.icmp_signed("!=", value, c.pyapi.borrow_none())):
            inner = _unbox_field(kind.type, value, c)
            c.builder.store(c.context.make_optional_value(c.builder, kind.type, inner), made)
        return c.builder.load(made)
    return c.unbox(kind, value).value


def _unbox_object(kind: ObjectType, attributes: Any, c: Any) -> Any:
    """From a dict, which may lack some of the fields."""
    made = blank_object(c.context, c.builder, kind)
    for name, field in kind.fields[:-1]:
        item = c.pyapi.dict_getitem_string(attributes, name)
        with c.builder.if_then(cgutils.is_not_null(c.builder, item)):
            write_field(c.context, c.builder, kind, made, name, _unbox_field(field, item, c))
    return made


def _rebuild_state(key: str, *values: Any) -> Any:
    cls: Any = state_class(key)
    state = object.__new__(cls)
    vars(state).update(zip((field.name for field in dataclasses.fields(cls)), values, strict=True))
    return state


@box(StateType)
def _box_state(kind: StateType, value: Any, c: Any) -> Any:
    objects = [
        c.pyapi.unserialize(c.pyapi.serialize_object(x)) for x in (_rebuild_state, kind.code)
    ]
    for name, field in kind.fields:
        item = read_field(c.context, c.builder, kind, value, name)
        c.context.nrt.incref(c.builder, field, item)  # boxing uses up a reference
        objects.append(c.box(field, item))
    state = c.pyapi.call_function_objargs(objects[0], objects[1:])
    for each in objects:
        c.pyapi.decref(each)
    c.context.nrt.decref(c.builder, kind, value)
    return state
