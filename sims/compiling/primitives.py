"""The few operations that plain Python cannot spell for the compiler."""

import random
import threading
from typing import Any, TypeVar

import numpy as np
from numba import _helperlib
from numba.core import cgutils, types
from numba.cpython.listobj import ListInstance
from numba.extending import intrinsic
from numpy.typing import NDArray

from sims.compiling.marks import compiled_as
from sims.errors import Stopped

Value = TypeVar("Value")

this_thread = threading.local()  # ``signals`` are those of the block that it is running


def without_counts(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A new reference to ``value`` that counts only its lists."""
    value = _stripped(context, builder, kind, value)
    context.nrt.incref(builder, kind, value)
    return value


def _stripped(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.MemInfoPointer):
        return cgutils.get_null_value(value.type)
    model = context.data_model_manager[kind]
    if isinstance(kind, types.BaseTuple):
        members = list(kind)
    elif hasattr(model, "_members") and not isinstance(kind, types.Container | types.StructRef):
        members = model._members
    else:
        return value
    for place, member in enumerate(members):
        inner = _stripped(context, builder, member, builder.extract_value(value, place))
        value = builder.insert_value(value, inner, place)
    return value


@intrinsic
def _borrowed(typing_context: Any, kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return without_counts(context, builder, kind, args[0])

    return kind(kind), generate


@compiled_as(_borrowed)
def borrowed(value: Value) -> Value:
    """``value`` with no reference counting on its arrays, which can double a tight loop's speed.

    Borrow only a function's own argument, which its caller keeps alive, and do not return it.
    """
    return value


@intrinsic
def _borrowed_item(typing_context: Any, items: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = ListInstance(context, builder, items, args[0]).getitem(args[1])
        return without_counts(context, builder, items.dtype, item)

    return items.dtype(items, types.intp), generate


@compiled_as(_borrowed_item)
def borrowed_item(items: list[Value], place: int) -> Value:
    """An item, `borrowed` from a list that goes on holding it. ``place`` is not checked."""
    return items[place]


@intrinsic
def _trade(typing_context: Any, signals: Any, progress: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signals)(context, builder, args[0]).data
        builder.store_atomic(args[1], cgutils.gep(builder, data, 1), "monotonic", 8)
        return builder.load_atomic(data, "monotonic", 8)

    return types.int64(signals, types.int64), generate


@compiled_as(_trade)
def trade_signals(signals: NDArray[np.int64], progress: int) -> int:
    """Write ``signals[1]`` and read ``signals[0]``, where another thread sees and sets them."""
    signals[1] = progress
    return int(signals[0])


def heed_stop() -> None:
    """Called now and then from a plug-in's while loop. Any Python code also lets Ctrl-C in."""
    if getattr(this_thread, "signals", (0,))[0]:
        raise Stopped


@compiled_as(lambda: True)
def is_compiled() -> bool:
    return False


@intrinsic
def _read_only(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.nrt.incref(builder, array, args[0])
        return args[0]

    return array.copy(readonly=True)(array), generate


@compiled_as(_read_only)
def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


@intrinsic
def _is_checked(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.boolean, bool(context.enable_boundscheck))

    return types.boolean(), generate


@compiled_as(_is_checked)
def is_checked() -> bool:
    """Whether a plug-in may be the caller, so that arguments are not to be trusted."""
    return True


def reseed_numba(seed: int) -> None:
    """Seed this thread's generators for ``random`` and ``np.random`` in functions under njit."""
    seeds = random.Random(seed + 1)
    for state in _helperlib.rnd_get_np_state_ptr(), _helperlib.rnd_get_py_state_ptr():
        _helperlib.rnd_seed(state, seeds.getrandbits(32))
