"""Stand-ins for arrays, on which NumPy's operations write LLVM instructions.

Each holds a few numbers at a time: a vector of the processor's, or one scalar. Every lane gets the
same instructions at every width, so equal inputs give equal results wherever they stand.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.lib.mixins import NDArrayOperatorsMixin

_DOUBLE, _WHOLE = ir.DoubleType(), ir.IntType(64)
_ARITHMETIC = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}
_COMPARISONS = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}
_COMPARISONS |= {"equal": "=="}
_INTRINSICS = {"sqrt": "sqrt", "absolute": "fabs"}

_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the low bits
# 2**r, from (2**r - 1) / r interpolated at the ten Chebyshev nodes of [-1/2, 1/2]
_POWER_SERIES = (
    1.0,
    0.6931471805599462,
    0.24022650695910075,
    0.05550410866465167,
    0.009618129107618665,
    0.0013333558200794592,
    0.00015403530424776529,
    1.5252672924850737e-05,
    1.3215451633221434e-06,
    1.0205905413765595e-07,
    7.070977866508139e-09,
)
_ATANH_SERIES = tuple(2 / odd for odd in range(1, 21, 2))


class Reduction(NamedTuple):
    """A sum, minimum or maximum over all the elements, of which these are some."""

    combine: np.ufunc
    terms: "Traced"


class Traced(NDArrayOperatorsMixin):
    """Doubles or truth values. Writing to those that have an ``address`` stores them there."""

    def __init__(self, builder: Any, value: Any, address: Any = None) -> None:
        self.builder, self.value, self.address = builder, value, address
        self.factors: tuple[Any, ...] = ()  # of a product, which a sum takes without rounding it

    def __setitem__(self, everything: slice, values: Any) -> None:
        self.value, self.factors = self.like(values).value, ()
        if isinstance(self.value, ir.SelectInstr):  # a masked store is very slow on AMD processors
            self.value = self._call("arithmetic.fence", self.value).value
        if self.address is not None:
            self.builder.store(self.value, self.address, align=8)

    def __bool__(self) -> bool:
        raise TypeError("a fused formula cannot branch; use np.where")

    def __array_function__(self, function: Any, kinds: Any, args: Any, kwargs: Any) -> Any:
        if function is not np.where:
            return NotImplemented
        return self._new(self.builder.select(*(self.like(each).value for each in args)))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None) -> Any:
        result = self._apply(ufunc.__name__, *map(self.like, inputs))
        if out is None:
            return result
        out[0][:] = result
        return out[0]

    def sum(self) -> Reduction:
        return Reduction(np.add, self)

    def min(self) -> Reduction:
        return Reduction(np.minimum, self)

    def max(self) -> Reduction:
        return Reduction(np.maximum, self)

    def like(self, number: Any) -> "Traced":
        """A number in every lane."""
        if isinstance(number, Traced):
            return number
        return self._new(self._constant(_DOUBLE, float(number)))

    def _new(self, value: Any) -> "Traced":
        return Traced(self.builder, value)

    def _kind(self, element: Any) -> Any:
        width = getattr(self.value.type, "count", None)
        return ir.VectorType(element, width) if width else element

    def _constant(self, element: Any, number: float) -> Any:
        kind = self._kind(element)
        return kind(number if kind is element else [number] * kind.count)

    def _call(self, name: str, *values: Any) -> "Traced":
        kind = self._kind(_DOUBLE)
        name = f"llvm.{name}.{'' if kind is _DOUBLE else f'v{kind.count}'}f64"
        signature = ir.FunctionType(kind, [kind] * len(values))
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self._new(self.builder.call(function, values))

    def _apply(self, name: str, *operands: "Traced") -> Any:
        builder, values = self.builder, [each.value for each in operands]
        if name in ("add", "subtract") and any(each.factors for each in operands):
            first, second = operands[0], operands[1] if name == "add" else -operands[1]
            product, other = (second, first) if second.factors else (first, second)
            return self._call("fmuladd", *product.factors, other.value)
        if name in _ARITHMETIC:
            result = self._new(getattr(builder, _ARITHMETIC[name])(*values))
            result.factors = tuple(values) if name == "multiply" else ()
            return result
        if name == "negative":
            result = self._new(builder.fneg(*values))
            if factors := operands[0].factors:
                result.factors = builder.fneg(factors[0]), factors[1]
            return result
        if name in _COMPARISONS:
            return self._new(builder.fcmp_ordered(_COMPARISONS[name], *values))
        if name in ("maximum", "minimum"):  # one instruction, which passes on only the second's NaN
            is_first = builder.fcmp_ordered(">" if name == "maximum" else "<", *values)
            return self._new(builder.select(is_first, *values))
        if name in _INTRINSICS:
            return self._call(_INTRINSICS[name], *values)
        if name in ("exp2", "log"):
            return operands[0]._exp2() if name == "exp2" else operands[0]._log()
        raise TypeError(f"a fused formula cannot use np.{name}")

    def _bits(self, *steps: tuple[str, Any]) -> "Traced":
        """The doubles whose bits are these ones', after some integer instructions."""
        bits = self.builder.bitcast(self.value, self._kind(_WHOLE))
        for instruction, operand in steps:
            operand = self._constant(_WHOLE, operand) if isinstance(operand, int) else operand
            bits = getattr(self.builder, instruction)(bits, operand)
        return self._new(self.builder.bitcast(bits, self.value.type))

    def _exp2(self) -> Any:
        """2**n 2**r with |r| <= 1/2, for exponents within ±1,000."""
        shifted = self + _ROUNDER
        whole = self.builder.bitcast(shifted._bits(("shl", 52)).value, self._kind(_WHOLE))
        return polynomial(self - (shifted - _ROUNDER), _POWER_SERIES)._bits(("add", whole))

    def _log(self) -> Any:
        """n log 2 + log m with m within a factor √2 of 1, for positive and finite numbers."""
        least, one, large = (int(np.float64(x).view(np.int64)) for x in (0.5**0.5, 1, 2**52))
        moved = ("add", one - least)
        exponent = self._bits(moved, ("lshr", 52), ("or_", large)) - (2**52 + 1023)
        mantissa = self._bits(moved, ("and_", 2**52 - 1), ("add", least))
        ratio = (mantissa - 1) / (mantissa + 1) + 0 * self  # a NaN stays one
        return exponent * math.log(2) + ratio * polynomial(ratio * ratio, _ATANH_SERIES)


def polynomial(x: Any, coefficients: Sequence[float]) -> Any:
    """With the constant first. Horner's rule needs the fewest registers, so it is the fastest."""
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total
