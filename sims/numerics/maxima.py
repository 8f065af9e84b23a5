"""Maxima and comparisons over an array's first entries, sixteen at a time.

LLVM will not vectorise these by itself without giving up NaNs, so each has a twin in vector
instructions. Those that take a ``count`` read whole chunks: make such arrays ``with_padding``.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.random import Generator

from sims.compiling.marks import compiled_as
from sims.components import Floats, Ints
from sims.errors import PluginError
from sims.numerics.draws import draw_below
from sims.numerics.fused import fused
from sims.numerics.simd import Lanes

LANES = 16
_INTEGER = ir.IntType(64)


def with_padding(count: int) -> int:
    return (count // LANES + 1) * LANES


def largest(values: Floats, count: int, below: float = math.nan) -> float:
    """The largest of the first ``count`` values, or of those that are ``below`` a bar."""
    top, has_nan = _largest(values, count, below)
    if has_nan:
        raise PluginError("the policy's index is NaN")
    return top


@fused
def extremes(values: Floats, awake: Floats) -> tuple[float, float]:
    """The least and the greatest of the values whose entry in ``awake`` is not 0."""
    return np.where(awake == 0, np.inf, values).min(), np.where(awake == 0, -np.inf, values).max()


def argmax(values: Floats) -> int:
    """The first place of the highest value."""
    best = 0
    for k in range(1, len(values)):
        if values[k] > values[best]:
            best = k
    return best


def count_at_least(values: Floats, count: int, bar: float) -> int:
    found = 0
    for start in range(0, count, LANES):
        found += bit_count(at_least(values, start, count, bar))
    return found


def first_at_least(values: Floats, count: int, bar: float) -> int:
    """The first place that reaches ``bar``. There must be one."""
    start = 0
    while start + LANES < count and not at_least(values, start, count, bar):
        start += LANES
    return start + lowest_bit(at_least(values, start, count, bar))


def pick(values: Floats, count: int, best: float, rng: Generator) -> tuple[int, int]:
    """A place that holds ``best``, and how many do. A tie takes one draw k, and the k-th place."""
    ties = place = 0
    for start in range(0, count, LANES):
        mask = at_least(values, start, count, best)
        if mask:
            ties, place = ties + bit_count(mask), start + lowest_bit(mask)
    if ties > 1:
        passed, start = draw_below(ties, rng), 0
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


def take_highest(values: Floats, count: int, places: Ints, rng: Generator) -> None:
    """Fill ``places`` with those of the highest values, which are spoilt. Quick for a few."""
    for place in range(count):
        if values[place] == -math.inf:  # which marks those that are taken
            values[place] = -1.7e308
    for turn in range(len(places)):
        places[turn] = random_argmax(values, count, rng)
        values[places[turn]] = -math.inf


def _load(lanes: Lanes, kind: Any, array: Any, start: Any) -> Any:
    return lanes.load(lanes.address(kind, array, start), _INTEGER(0), None)


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _INTEGER)


@intrinsic
def _vector_largest(typing_context: Any, values: Any, count: Any, below: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = Lanes(context, builder, LANES)
        top = cgutils.alloca_once_value(builder, lanes.constant(-math.inf))
        nans = cgutils.alloca_once_value(builder, _INTEGER(0))
        with cgutils.for_range_slice(builder, _INTEGER(0), args[1], _INTEGER(LANES)) as (at, _):
            used, lowest = lanes.first(builder.sub(args[1], at)), lanes.constant(-math.inf)
            chunk = builder.select(used, _load(lanes, values, args[0], at), lowest)
            is_nan = _as_bits(builder, builder.fcmp_unordered("!=", chunk, chunk))
            has_nan = builder.zext(cgutils.is_true(builder, is_nan), _INTEGER)
            builder.store(builder.or_(builder.load(nans), has_nan), nans)
            is_below = builder.fcmp_unordered("<", chunk, lanes.repeated(args[2]))
            offered = builder.select(is_below, chunk, lowest)
            is_higher = builder.fcmp_ordered(">", offered, builder.load(top))
            builder.store(builder.select(is_higher, offered, builder.load(top)), top)
        highest = lanes.reduced("fmax", builder.load(top), "nnan")
        has_nan = cgutils.is_true(builder, builder.load(nans))
        return context.make_tuple(builder, signature.return_type, [highest, has_nan])

    result = types.Tuple([types.float64, types.boolean])
    return result(values, types.int64, types.float64), generate


@compiled_as(_vector_largest)
def _largest(values: Floats, count: int, below: float) -> tuple[float, bool]:
    used = values[:count]
    under = used[used < below] if below == below else used
    return float(np.fmax.reduce(under, initial=-np.inf)), bool(np.isnan(used).any())


@intrinsic
def _vector_at_least(typing_context: Any, values: Any, start: Any, count: Any, bar: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = Lanes(context, builder, LANES)
        chunk, left = _load(lanes, values, *args[:2]), builder.sub(args[2], args[1])
        reaches = _as_bits(builder, builder.fcmp_ordered(">=", chunk, lanes.repeated(args[3])))
        is_last = builder.icmp_unsigned("<", left, _INTEGER(LANES))
        end = builder.shl(_INTEGER(1), builder.select(is_last, left, _INTEGER(LANES)))
        return builder.and_(reaches, builder.sub(end, _INTEGER(1)))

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
