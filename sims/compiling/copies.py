"""Private copies of states, to show to a plug-in that might write into them or keep them."""

import copy
import dataclasses
from typing import Any, TypeVar

import numpy as np
from numba.core import cgutils, types
from numba.cpython.listobj import ListInstance
from numba.extending import intrinsic

from sims.compiling.marks import compiled_as
from sims.compiling.structs import StateType, build_state, read_field
from sims.components import Component, State

Value = TypeVar("Value")


def _copy(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array) and kind.mutable:
        made = kind.copy(layout="F" if kind.layout == "F" else "C")
        copied = context.compile_internal(
            builder, lambda array: np.copy(array), made(kind), [value]
        )
        return context.cast(builder, copied, made, kind)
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


def _can_keep(kind: Any, is_listed: bool = False) -> bool:
    if isinstance(kind, StateType):
        return is_listed or any(_can_keep(field) for _, field in kind.fields)
    if isinstance(kind, types.BaseTuple):
        return any(_can_keep(item, is_listed) for item in kind)
    if isinstance(kind, types.List):
        return _can_keep(kind.dtype, True)
    if isinstance(kind, types.Array):
        return is_listed
    return not isinstance(kind, types.Number | types.Boolean | types.NoneType)


@intrinsic
def _can_keep_arrays(typing_context: Any, kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.boolean, _can_keep(kind))

    return types.boolean(kind), generate


@compiled_as(_can_keep_arrays)
def can_keep_arrays(state: Any) -> bool:
    """Whether code could put an array that it is shown into this state."""
    return True
