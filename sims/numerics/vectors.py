"""Sums, dot products and scaled sums, eight numbers at a time.

An array is C-ordered, of any shape, and addressed by flat offsets. Sums are in double precision.
"""

from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from sims.compiling.marks import compiled_as
from sims.components import Floats
from sims.numerics.fused import Total, fused
from sims.numerics.simd import Lanes, are_ordered, is_writable

ROTATED = 4  # numbers at a time


@intrinsic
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
        sums = [lanes.reduced("fadd", builder.load(total), "reassoc") for total in totals]
        return context.make_tuple(builder, signature.return_type, sums)

    starts, sums = (types.UniTuple(each, len(starts)) for each in (types.intp, types.float64))
    signature = sums(left, starts, right, types.intp, types.intp)
    return (signature, generate) if are_ordered(left, right) else None


@compiled_as(_dots)
def dots(
    left: NDArray[Any], starts: tuple[int, ...], right: NDArray[Any], j: int, length: int
) -> tuple[float, ...]:
    """``dot_at`` for several offsets of ``left``, reading ``right`` once."""
    shared = right.ravel()[j : j + length].astype(float)
    return tuple(float(left.ravel()[i : i + length] @ shared) for i in starts)


def dot_at(left: NDArray[Any], i: int, right: NDArray[Any], j: int, length: int) -> float:
    """The product of ``length`` numbers from offset ``i`` of one array and ``j`` of another."""
    return dots(left, (i,), right, j, length)[0]


@intrinsic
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


@compiled_as(_add_all)
def add_all(
    scales: tuple[float, ...],
    source: NDArray[Any],
    starts: tuple[int, ...],
    target: Floats,
    j: int,
    length: int,
) -> None:
    """``add_scaled`` for several scales and offsets of ``source``, writing ``target`` once."""
    for scale, i in zip(scales, starts, strict=True):
        target.flat[j : j + length] += scale * source.ravel()[i : i + length].astype(float)


def add_scaled(
    scale: float, source: NDArray[Any], i: int, target: Floats, j: int, length: int
) -> None:
    """Add ``scale`` times the numbers from offset ``i`` of ``source`` at ``j`` of ``target``."""
    add_all((scale,), source, (i,), target, j, length)


@intrinsic
def _rotate(
    typing_context: Any, upper: Any, starts: Any, row: Any, j: Any, length: Any, factors: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = Lanes(context, builder, ROTATED)
        aboves = [lanes.address(upper, args[0], i) for i in cgutils.unpack_tuple(builder, args[1])]
        below = lanes.address(row, *args[2:4])
        triples = [
            [lanes.repeated(factor) for factor in cgutils.unpack_tuple(builder, triple)]
            for triple in cgutils.unpack_tuple(builder, args[5])
        ]

        def body(at: Any) -> None:
            new = lanes.load(below, at, None)
            for above, (kept, added, passed) in zip(aboves, triples, strict=True):
                old = lanes.load(above, at, None)
                mixed = lanes.multiply_add(kept, old, builder.fmul(added, new))
                lanes.store(mixed, above, at, None)
                new = lanes.multiply_add(passed, old, new)
            lanes.store(new, below, at, None)

        lanes.steps(args[4], ROTATED, body)
        return context.get_dummy_value()

    offset, triple = types.intp, types.UniTuple(types.float64, 3)
    starts, factors = (types.UniTuple(each, len(starts)) for each in (offset, triple))
    signature = types.none(upper, starts, row, offset, offset, factors)
    return (signature, generate) if is_writable(upper) and is_writable(row) else None


@compiled_as(_rotate)
def rotate(
    upper: Floats,
    starts: tuple[int, ...],
    row: Floats,
    j: int,
    length: int,
    factors: tuple[tuple[float, float, float], ...],
) -> None:
    """Rotate ``row``, from offset ``j``, into ``upper`` at each of the ``starts`` in turn.

    With ``factors`` a, b, c, the numbers u of ``upper`` and x of ``row`` become au + bx and x + cu.
    ``length`` is a multiple of `ROTATED`.
    """
    below = row.ravel()[j : j + length]
    for i, (kept, added, passed) in zip(starts, factors, strict=True):
        above = upper.ravel()[i : i + length]
        above[:], below[:] = kept * above + added * below, below + passed * above


def dot(left: Floats, right: Floats) -> float:
    return dot_at(left, 0, right, 0, len(left))


@fused
def total(values: Floats) -> Total:
    return values.sum()


@fused
def weighted_sums(weights: Floats, values: Floats) -> tuple[float, float, float]:
    """The sums of the weights and of the weighted values, and the least weight."""
    return weights.sum(), (weights * values).sum(), weights.min()


@fused
def add(totals: Floats, values: Floats) -> None:
    totals += values


@fused
def copy(target: Floats, values: Floats) -> None:
    target[:] = values


@fused
def scale(values: Floats, factor: float) -> None:
    values *= factor


@fused
def multiply(values: Floats, factors: Floats) -> None:
    values *= factors


@fused
def fill(values: Floats, value: float) -> None:
    values[:] = value
