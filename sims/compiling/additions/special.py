"""``scipy.special``: its own C functions, called by name so that the code can be kept on disk."""

import functools
import inspect
import re
import sys
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import get_cython_function_address, intrinsic

from sims.compiling.additions.broadcasts import elementwise, has_array
from sims.compiling.generated import generated

_MODULE = "scipy.special.cython_special"


class _Symbol(NamedTuple):
    name: str

    def __call__(self) -> None:
        binding.add_symbol(f"scipy_{self.name}", get_cython_function_address(_MODULE, self.name))


def picker(function: Any) -> Any:
    name, special = getattr(function, "__name__", ""), sys.modules.get("scipy.special")
    if getattr(special, str(name), None) is not function:
        return None
    return _scalar_picker(name) if isinstance(function, np.ufunc) else _PICKERS.get(name)


@functools.cache
def _scalar_picker(name: str) -> Any:
    from scipy.special import cython_special

    for symbol, capsule in cython_special.__pyx_capi__.items():
        doubles = re.search(r'"double \(((?:double, )+)int __pyx_skip', repr(capsule))
        if doubles and re.fullmatch(rf"(__pyx_fuse_[\d_]+)?{name}", symbol):
            return _picker_of(symbol, [f"x{n}" for n in range(doubles[1].count(","))])
    return None


def _picker_of(symbol: str, names: list[str]) -> Any:
    def pick(*kinds: Any) -> str | None:
        call = f"c_function(({''.join(f'float({{{name}}}), ' for name in names)}))"
        if has_array(*kinds):
            return elementwise(call, dict(zip(names, kinds, strict=True)), None, "float64")
        return f"return {call.format(**dict(zip(names, names, strict=True)))}"

    @intrinsic
    def c_function(typing_context: Any, values: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            _Symbol(symbol)()
            context.active_code_library.symbols.add(_Symbol(symbol))
            given = [*cgutils.unpack_tuple(builder, args[0]), cgutils.int32_t(0)]
            kind = ir.FunctionType(ir.DoubleType(), [each.type for each in given])
            return builder.call(
                cgutils.get_or_insert_function(builder.module, kind, f"scipy_{symbol}"), given
            )

        return types.float64(values), generate

    vars(pick)["__signature__"] = inspect.signature(generated(names, ["pass"]))
    vars(pick)["scope"] = {"c_function": c_function}
    return pick


def _along(axis: Any) -> str:
    return "" if axis is None else "axis=axis, keepdims=True"


def _softmax(x: Any, axis: Any = None) -> str:
    return f"powers = np.exp(x - x.max({_along(axis)}))\nreturn powers / powers.sum({_along(axis)})"


def _log_softmax(x: Any, axis: Any = None) -> str:
    return f"x = x - x.max({_along(axis)})\nreturn x - np.log(np.exp(x).sum({_along(axis)}))"


def _logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: Any = False) -> str | None:
    if b is not None or (axis is None and keepdims):
        return None
    if axis is None:
        top = "top = a.max()\ntop = top if np.isfinite(top) else 0.0\n"
        return f"{top}return top + np.log(np.exp(a - top).sum())"
    kept = f"axis=axis, keepdims={getattr(keepdims, 'literal_value', keepdims)}"
    return (
        "top = a.max(axis=axis, keepdims=True)\ntop = np.where(np.isfinite(top), top, 0.0)\n"
        f"return top.max({kept}) + np.log(np.exp(a - top).sum({kept}))"
    )


_PICKERS = {"softmax": _softmax, "log_softmax": _log_softmax, "logsumexp": _logsumexp}
