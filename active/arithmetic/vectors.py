"""Dot products, scaled sums and exponentials, eight numbers at a time.

Rows here are tens of numbers long. LLVM's own vector loops are tuned for thousands, and leave
most of such a row to a scalar tail. These loops end on one masked step, and compile faster too.
An array is C-ordered, of any shape, and addressed by flat offsets. Sums are in double precision.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

import sims

_LANES = 8
_LEAST_EXPONENT, _GREATEST_EXPONENT = -700.0, 700.0
_LOG_2_HEAD, _LOG_2_TAIL = 0.693147180369123816490, 1.90821492927058770002e-10
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


class _Lanes:
    """Writes the LLVM instructions of a loop over doubles."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder
        self.doubles = ir.VectorType(ir.DoubleType(), _LANES)

    def constant(self, value: float) -> Any:
        return self.doubles([value] * _LANES)

    def repeated(self, scalar: Any) -> Any:
        one = ir.VectorType(scalar.type, _LANES)(None)
        one = self.builder.insert_element(one, scalar, ir.IntType(32)(0))
        return self.builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), _LANES)(None))

    def address(self, kind: Any, array: Any, offset: Any) -> Any:
        data = self.context.make_array(kind)(self.context, self.builder, array).data
        return self.builder.gep(data, [offset])

    def call(self, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, values)

    def multiply_add(self, first: Any, second: Any, third: Any) -> Any:
        return self.call("llvm.fmuladd.v8f64", self.doubles, first, second, third)

    def load(self, address: Any, at: Any, mask: Any) -> Any:
        kind = ir.VectorType(address.type.pointee, _LANES)
        source = self.builder.bitcast(self.builder.gep(address, [at]), kind.as_pointer())
        if mask is None:
            values = self.builder.load(source, align=4)
        else:
            name = f"llvm.masked.load.v8{kind.element.intrinsic_name}.p0"
            values = self.call(name, kind, source, ir.IntType(32)(4), mask, kind(None))
        return values if kind == self.doubles else self.builder.fpext(values, self.doubles)

    def store(self, values: Any, address: Any, at: Any, mask: Any) -> None:
        target = self.builder.bitcast(self.builder.gep(address, [at]), self.doubles.as_pointer())
        if mask is None:
            self.builder.store(values, target, align=8)
        else:
            name = "llvm.masked.store.v8f64.p0"
            self.call(name, ir.VoidType(), values, target, ir.IntType(32)(8), mask)

    def loop(self, length: Any, body: Callable[[Any, Any], None]) -> None:
        builder, whole = self.builder, self.builder.and_(length, length.type(-_LANES))
        with cgutils.for_range_slice(builder, whole.type(0), whole, whole.type(_LANES)) as (at, _):
            body(at, None)
            last_block = builder.block
        # A loop's metadata must name itself first.
        hint = builder.module.add_metadata(["llvm.loop.unroll.disable"])
        identity = builder.module.add_metadata([f"loop {len(builder.module.metadata)}", hint])
        identity.operands = (identity, hint)
        last_block.terminator.set_metadata("llvm.loop", identity)
        with builder.if_then(builder.icmp_signed("<", whole, length)):
            left = self.repeated(builder.sub(length, whole))
            body(whole, builder.icmp_signed("<", left.type(list(range(_LANES))), left))


def _are_ordered(*arrays: Any) -> bool:
    return all(each.layout == "C" and isinstance(each.dtype, types.Float) for each in arrays)


@intrinsic
def _dot(typing_context: Any, left: Any, i: Any, right: Any, j: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _Lanes(context, builder)
        first, second = lanes.address(left, *args[:2]), lanes.address(right, *args[2:4])
        total = cgutils.alloca_once_value(builder, lanes.constant(0.0))

        def body(at: Any, mask: Any) -> None:
            factors = lanes.load(first, at, mask), lanes.load(second, at, mask)
            builder.store(lanes.multiply_add(*factors, builder.load(total)), total)

        lanes.loop(args[4], body)
        double, name = ir.DoubleType(), "llvm.vector.reduce.fadd.v8f64"
        reduced = lanes.call(name, double, double(-0.0), builder.load(total))
        reduced.fastmath.add("reassoc")
        return reduced

    signature = types.float64(left, types.intp, right, types.intp, types.intp)
    return (signature, generate) if _are_ordered(left, right) else None


@sims.compiled_as(_dot)
def dot(left: NDArray[Any], i: int, right: NDArray[Any], j: int, length: int) -> float:
    """The product of ``length`` numbers from offset ``i`` of one array and ``j`` of another."""
    return float(left.ravel()[i : i + length].astype(float) @ right.ravel()[j : j + length])


@intrinsic
def _add_scaled(
    typing_context: Any, scale: Any, source: Any, i: Any, target: Any, j: Any, length: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _Lanes(context, builder)
        read, written = lanes.address(source, *args[1:3]), lanes.address(target, *args[3:5])
        scales = lanes.repeated(args[0])

        def body(at: Any, mask: Any) -> None:
            terms = lanes.load(read, at, mask), lanes.load(written, at, mask)
            lanes.store(lanes.multiply_add(scales, *terms), written, at, mask)

        lanes.loop(args[5], body)
        return context.get_dummy_value()

    signature = types.none(types.float64, source, types.intp, target, types.intp, types.intp)
    is_valid = _are_ordered(source, target) and target.dtype == types.float64 and target.mutable
    return (signature, generate) if is_valid else None


@sims.compiled_as(_add_scaled)
def add_scaled(
    scale: float, source: NDArray[Any], i: int, target: sims.Floats, j: int, length: int
) -> None:
    """Add ``scale`` times the numbers from offset ``i`` of ``source`` at ``j`` of ``target``."""
    target.ravel()[j : j + length] += scale * source.ravel()[i : i + length].astype(float)


@intrinsic
def _exponentiate(typing_context: Any, array: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _Lanes(context, builder)
        address, number = lanes.address(array, args[0], args[1].type(0)), lanes.constant
        words = ir.VectorType(ir.IntType(64), _LANES)

        def body(at: Any, mask: Any) -> None:
            x, greatest = lanes.load(address, at, mask), number(_GREATEST_EXPONENT)
            vanishes = builder.fcmp_ordered("<", x, number(_LEAST_EXPONENT))
            x = builder.select(builder.fcmp_ordered(">", x, greatest), greatest, x)
            # exp(x) = 2^n exp(r). Adding 1.5 × 2^52 rounds n into the low bits.
            rounder = number(1.5 * 2**52 + 1023)
            biased = lanes.multiply_add(x, number(1 / math.log(2)), rounder)
            n = builder.fsub(biased, rounder)
            r = lanes.multiply_add(n, number(-_LOG_2_HEAD), x)
            r = lanes.multiply_add(n, number(-_LOG_2_TAIL), r)
            series = number(_TAYLOR[0])
            for coefficient in _TAYLOR[1:]:
                series = lanes.multiply_add(series, r, number(coefficient))
            power = builder.shl(builder.bitcast(biased, words), words([52] * _LANES))
            result = builder.fmul(series, builder.bitcast(power, lanes.doubles))
            lanes.store(builder.select(vanishes, number(0.0), result), address, at, mask)

        lanes.loop(args[1], body)
        return context.get_dummy_value()

    is_valid = _are_ordered(array) and array.dtype == types.float64 and array.mutable
    return (types.none(array, types.intp), generate) if is_valid else None


@sims.compiled_as(_exponentiate)
def exponentiate(array: sims.Floats, length: int) -> None:
    """Replace the first ``length`` numbers by their exponentials: 0 below -700, level above 700."""
    head = array.ravel()[:length]
    head[:] = np.exp(np.minimum(head, _GREATEST_EXPONENT)) * (head >= _LEAST_EXPONENT)
