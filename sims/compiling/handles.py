"""Keep a state on the compiled side between calls from Python, so that a call copies nothing."""

from typing import Any

import numba
from numba.core import types
from numba.experimental import structref
from numba.extending import intrinsic

from sims.compiling.kernels import Kernel
from sims.compiling.marks import compiled_as
from sims.compiling.primitives import without_counts


@structref.register
class _HandleType(types.StructRef):
    pass


class Handle(structref.StructRefProxy):
    """What Python gets for a held value."""


structref.define_boxing(_HandleType, Handle)


def _hold(value: Any) -> Any:
    handle = structref.new(_handle_type(value))
    handle.value = value
    return handle


@intrinsic
def _handle_type(typing_context: Any, kind: Any) -> Any:
    signature = types.TypeRef(_HandleType([("value", kind)]))(kind)
    return signature, lambda context, builder, signature, args: context.get_dummy_value()


@compiled_as(_hold)
def hold(value: Any) -> Any:
    """A handle to ``value``, for a kernel to return and later kernels to take."""
    return value


@intrinsic
def _held(typing_context: Any, handle: Any) -> Any:
    kind = handle.field_dict["value"]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = structref._Utils(context, builder, handle).get_data_struct(args[0]).value
        return without_counts(context, builder, kind, value)

    return kind(handle), generate


@compiled_as(_held)
def held(handle: Any) -> Any:
    """The value in a handle that is the function's own argument, as if ``borrowed``."""
    return handle


@compiled_as(lambda handle: handle.value)
def owned(handle: Any) -> Any:
    """The value in a handle, fit to be returned."""
    return handle


def hold_like(handle: Any, state: Any) -> Any:
    """A handle to a state from Python, of the type in ``handle``: an empty list tells none."""
    vars(state)["_numba_type_"] = numba.typeof(handle).field_dict["value"]
    return Kernel(_hold_state)(state)


def _hold_state(state: Any) -> Any:
    return hold(state)
