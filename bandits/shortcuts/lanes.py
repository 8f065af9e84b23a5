"""Maxima and comparisons over an array's first entries, sixteen at a time.

LLVM will not vectorise these by itself without giving up NaNs, so each has a twin in vector
instructions. The twins read whole chunks: make arrays ``with_padding``.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.random import Generator

from sims import Floats, PluginError, compiled_as

LANES = 16
_INTEGER, _VALUES = ir.IntType(64), ir.VectorType(ir.DoubleType(), LANES)


def with_padding(count: int) -> int:
    return (count // LANES + 1) * LANES


def largest(values: Floats, count: int, below: float = math.nan) -> float:
    """The largest of the first ``count`` values, or of those that are ``below`` a bar."""
    top = _largest(values, count, below)
    if top != top:
        raise PluginError("the policy's index is NaN")
    return top


def count_at_least(values: Floats, count: int, bar: float) -> int:
    found = 0
    for start in range(0, count, LANES):
        found += bit_count(at_least(values, start, count, bar))
    return found


def pick(values: Floats, count: int, best: float, rng: Generator) -> tuple[int, int]:
    """A place that holds ``best``, and how many do. A tie takes one draw k, and the k-th place."""
    ties = place = 0
    for start in range(0, count, LANES):
        mask = at_least(values, start, count, best)
        if mask:
            ties, place = ties + bit_count(mask), start + lowest_bit(mask)
    if ties > 1:
        passed, start = int(rng.random() * ties), 0
        mask = at_least(values, start, count, best)
        while passed >= bit_count(mask):
            passed, start = passed - bit_count(mask), start + LANES
            mask = at_least(values, start, count, best)
        for _ in range(passed):
            mask &= mask - 1
        place = start + lowest_bit(mask)
    return place, ties


def random_argmax(values: Floats, count: int, rng: Generator) -> int:
    return pick(values, count, largest(values, count), rng)[0]


def _spread(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), None)
    first = builder.insert_element(empty, value, _INTEGER(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), LANES)(None))


def _load(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any) -> Any:
    """A chunk of values, and which of its lanes come before ``count``."""
    pointer = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    chunk = builder.load(builder.bitcast(pointer, _VALUES.as_pointer()), align=8)
    lanes = ir.VectorType(_INTEGER, LANES)(list(range(LANES)))
    return chunk, builder.icmp_signed("<", lanes, _spread(builder, builder.sub(count, start)))


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _INTEGER)


@intrinsic
def _vector_largest(typing_context: Any, values: Any, count: Any, below: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        tops = cgutils.alloca_once_value(builder, _VALUES([-math.inf] * LANES))
        nans = cgutils.alloca_once_value(builder, _INTEGER(0))
        with cgutils.for_range_slice(builder, _INTEGER(0), args[1], _INTEGER(LANES)) as (start, _):
            chunk, used = _load(context, builder, values, args[0], start, args[1])
            is_nan = builder.and_(used, builder.fcmp_unordered("!=", chunk, chunk))
            builder.store(builder.or_(builder.load(nans), _as_bits(builder, is_nan)), nans)
            is_under = builder.fcmp_unordered("<", chunk, _spread(builder, args[2]))
            chunk = builder.select(builder.and_(used, is_under), chunk, builder.load(tops))
            is_higher = builder.fcmp_ordered(">", chunk, builder.load(tops))
            builder.store(builder.select(is_higher, chunk, builder.load(tops)), tops)
        reduce = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(ir.DoubleType(), [_VALUES]),
            f"llvm.vector.reduce.fmax.v{LANES}f64",
        )
        top = builder.call(reduce, [builder.load(tops)], fastmath=("nnan",))
        has_nan = cgutils.is_true(builder, builder.load(nans))
        return builder.select(has_nan, ir.DoubleType()(math.nan), top)

    return types.float64(values, types.int64, types.float64), generate


@compiled_as(_vector_largest)
def _largest(values: Floats, count: int, below: float) -> float:
    return float(np.max(values[:count], initial=-np.inf, where=~(values[:count] >= below)))


@intrinsic
def _vector_at_least(typing_context: Any, values: Any, start: Any, count: Any, bar: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chunk, used = _load(context, builder, values, *args[:3])
        reaches = builder.fcmp_ordered(">=", chunk, _spread(builder, args[3]))
        return _as_bits(builder, builder.and_(used, reaches))

    return types.int64(values, types.int64, types.int64, types.float64), generate


@compiled_as(_vector_at_least)
def at_least(values: Floats, start: int, count: int, bar: float) -> int:
    """A bit for each value that reaches ``bar``, in the chunk from ``start``."""
    chunk = values[start : min(start + LANES, count)].tolist()
    return sum(1 << lane for lane, value in enumerate(chunk) if value >= bar)


@intrinsic
def _population_count(typing_context: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, sig, args: builder.ctpop(args[0])


@compiled_as(_population_count)
def bit_count(mask: int) -> int:
    return mask.bit_count()


def lowest_bit(mask: int) -> int:
    return bit_count(~mask & (mask - 1))
