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
from sims.compiling.lanes import Lanes

LANES = 16
_INTEGER = ir.IntType(64)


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


def _load(lanes: Lanes, kind: Any, array: Any, start: Any, count: Any) -> Any:
    """A chunk of values, and which of its lanes come before ``count``."""
    chunk = lanes.load(lanes.address(kind, array, start), _INTEGER(0), None)
    return chunk, lanes.first(lanes.builder.sub(count, start))


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _INTEGER)


@intrinsic
def _vector_largest(typing_context: Any, values: Any, count: Any, below: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = Lanes(context, builder, LANES)
        tops = cgutils.alloca_once_value(builder, lanes.constant(-math.inf))
        nans = cgutils.alloca_once_value(builder, _INTEGER(0))
        with cgutils.for_range_slice(builder, _INTEGER(0), args[1], _INTEGER(LANES)) as (start, _):
            chunk, used = _load(lanes, values, args[0], start, args[1])
            is_nan = builder.and_(used, builder.fcmp_unordered("!=", chunk, chunk))
            builder.store(builder.or_(builder.load(nans), _as_bits(builder, is_nan)), nans)
            is_under = builder.fcmp_unordered("<", chunk, lanes.repeated(args[2]))
            chunk = builder.select(builder.and_(used, is_under), chunk, builder.load(tops))
            is_higher = builder.fcmp_ordered(">", chunk, builder.load(tops))
            builder.store(builder.select(is_higher, chunk, builder.load(tops)), tops)
        top = lanes.call(
            f"llvm.vector.reduce.fmax.v{LANES}f64", ir.DoubleType(), builder.load(tops)
        )
        top.fastmath.add("nnan")
        has_nan = cgutils.is_true(builder, builder.load(nans))
        return builder.select(has_nan, ir.DoubleType()(math.nan), top)

    return types.float64(values, types.int64, types.float64), generate


@compiled_as(_vector_largest)
def _largest(values: Floats, count: int, below: float) -> float:
    return float(np.max(values[:count], initial=-np.inf, where=~(values[:count] >= below)))


@intrinsic
def _vector_at_least(typing_context: Any, values: Any, start: Any, count: Any, bar: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = Lanes(context, builder, LANES)
        chunk, used = _load(lanes, values, *args[:3])
        reaches = builder.fcmp_ordered(">=", chunk, lanes.repeated(args[3]))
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
