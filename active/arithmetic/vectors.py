"""Dot products, scaled sums and exponentials, eight numbers at a time.

An array is C-ordered, of any shape, and addressed by flat offsets. Sums are in double precision.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

import sims
from sims.compiling.lanes import LANES, Lanes, are_ordered, is_writable

_LEAST_EXPONENT, _GREATEST_EXPONENT = -700.0, 700.0
_LOG_2_HEAD, _LOG_2_TAIL = 0.693147180369123816490, 1.90821492927058770002e-10
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


@intrinsic  # type: ignore[untyped-decorator]
def _dots(typing_context: Any, left: Any, starts: Any, right: Any, j: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = Lanes(context, builder)
        firsts = [lanes.address(left, args[0], i) for i in cgutils.unpack_tuple(builder, args[1])]
        second = lanes.address(right, *args[2:4])
        totals = [cgutils.alloca_once_value(builder, lanes.constant(0.0)) for _ in firsts]

        def body(at: Any, mask: Any) -> None:
            shared = lanes.load(second, at, mask)
            for first, total in zip(firsts, totals, strict=True):
                terms = lanes.load(first, at, mask), shared, builder.load(total)
                builder.store(lanes.multiply_add(*terms), total)

        lanes.loop(args[4], body)
        sums = [lanes.total(builder.load(total)) for total in totals]
        return context.make_tuple(builder, signature.return_type, sums)

    starts, sums = (types.UniTuple(each, len(starts)) for each in (types.intp, types.float64))
    signature = sums(left, starts, right, types.intp, types.intp)
    return (signature, generate) if are_ordered(left, right) else None


@sims.compiled_as(_dots)
def dots(
    left: NDArray[Any], starts: tuple[int, ...], right: NDArray[Any], j: int, length: int
) -> tuple[float, ...]:
    """``dot`` for several offsets of ``left``, reading ``right`` once."""
    shared = right.ravel()[j : j + length].astype(float)
    return tuple(float(left.ravel()[i : i + length] @ shared) for i in starts)


def dot(left: NDArray[Any], i: int, right: NDArray[Any], j: int, length: int) -> float:
    """The product of ``length`` numbers from offset ``i`` of one array and ``j`` of another."""
    return dots(left, (i,), right, j, length)[0]


@intrinsic  # type: ignore[untyped-decorator]
def _add_all(
    typing_context: Any, scales: Any, source: Any, starts: Any, target: Any, j: Any, length: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = Lanes(context, builder)
        factors = [lanes.repeated(scale) for scale in cgutils.unpack_tuple(builder, args[0])]
        reads = [lanes.address(source, args[1], i) for i in cgutils.unpack_tuple(builder, args[2])]
        written = lanes.address(target, *args[3:5])

        def body(at: Any, mask: Any) -> None:
            total = lanes.load(written, at, mask)
            for factor, read in zip(factors, reads, strict=True):
                total = lanes.multiply_add(factor, lanes.load(read, at, mask), total)
            lanes.store(total, written, at, mask)

        lanes.loop(args[5], body)
        return context.get_dummy_value()

    scales, starts = (types.UniTuple(each, len(starts)) for each in (types.float64, types.intp))
    signature = types.none(scales, source, starts, target, types.intp, types.intp)
    return (signature, generate) if are_ordered(source) and is_writable(target) else None


@sims.compiled_as(_add_all)
def add_all(
    scales: tuple[float, ...],
    source: NDArray[Any],
    starts: tuple[int, ...],
    target: sims.Floats,
    j: int,
    length: int,
) -> None:
    """``add_scaled`` for several scales and offsets of ``source``, writing ``target`` once."""
    for scale, i in zip(scales, starts, strict=True):
        target.flat[j : j + length] += scale * source.ravel()[i : i + length].astype(float)


def add_scaled(
    scale: float, source: NDArray[Any], i: int, target: sims.Floats, j: int, length: int
) -> None:
    """Add ``scale`` times the numbers from offset ``i`` of ``source`` at ``j`` of ``target``."""
    add_all((scale,), source, (i,), target, j, length)


@intrinsic  # type: ignore[untyped-decorator]
def _exponentiate(typing_context: Any, array: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = Lanes(context, builder)
        address, number = lanes.address(array, args[0], args[1].type(0)), lanes.constant
        words = ir.VectorType(ir.IntType(64), LANES)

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
            power = builder.shl(builder.bitcast(biased, words), words([52] * LANES))
            result = builder.fmul(series, builder.bitcast(power, lanes.doubles))
            lanes.store(builder.select(vanishes, number(0.0), result), address, at, mask)

        lanes.loop(args[1], body)
        return context.get_dummy_value()

    return (types.none(array, types.intp), generate) if is_writable(array) else None


@sims.compiled_as(_exponentiate)
def exponentiate(array: sims.Floats, length: int) -> None:
    """Replace the first ``length`` numbers by their exponentials: 0 below -700, level above 700."""
    head = array.ravel()[:length]
    head[:] = np.exp(np.minimum(head, _GREATEST_EXPONENT)) * (head >= _LEAST_EXPONENT)
