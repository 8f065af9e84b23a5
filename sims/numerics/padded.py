"""Matrices whose rows are padded with zeros to whole vectors, so that no loop has a tail."""

from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from sims.compiling.marks import compiled_as
from sims.components import Floats, Ints
from sims.numerics.simd import LANES, Lanes, are_ordered, is_writable
from sims.numerics.vectors import add_scaled, dot

_WIDE, _LARGE = 64, 2000  # past both, a matrix is read in order, and not in strips


def padded(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@intrinsic
def _mix_rows(
    typing_context: Any, factors: Any, rows: Any, count: Any, matrix: Any, start: Any, mixed: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, whole = Lanes(context, builder), args[2].type
        width = context.make_array(mixed)(context, builder, args[5]).nitems
        source, target = lanes.address(matrix, *args[3:5]), lanes.address(mixed, args[5], whole(0))
        squares = cgutils.alloca_once_value(builder, lanes.constant(0.0))

        def mix(column: Any, vectors: int) -> None:
            columns = [builder.add(column, whole(k * LANES)) for k in range(vectors)]
            # Odd and even rows have their own totals, so that fewer additions wait for others.
            evens, odds = (
                [cgutils.alloca_once_value(builder, lanes.constant(0.0)) for _ in columns]
                for _ in range(2)
            )

            def add_row(k: Any, totals: list[Any]) -> None:
                factor = lanes.repeated(builder.load(lanes.address(factors, args[0], k)))
                offset = builder.mul(builder.load(lanes.address(rows, args[1], k)), width)
                for at, total in zip(columns, totals, strict=True):
                    terms = lanes.load(builder.gep(source, [offset]), at, None), builder.load(total)
                    builder.store(lanes.multiply_add(factor, *terms), total)

            def add_pair(k: Any) -> None:
                add_row(k, evens)
                add_row(builder.add(k, whole(1)), odds)

            lanes.steps(paired := builder.and_(args[2], whole(-2)), 2, add_pair)
            with builder.if_then(builder.icmp_signed("<", paired, args[2])):
                add_row(paired, evens)
            for at, even, odd in zip(columns, evens, odds, strict=True):
                total = builder.fadd(builder.load(even), builder.load(odd))
                lanes.store(total, target, at, None)
                builder.store(lanes.multiply_add(total, total, builder.load(squares)), squares)

        lanes.steps(builder.and_(width, whole(-4 * LANES)), 4 * LANES, lambda at: mix(at, 4))
        for vectors in 2, 1:
            is_left = cgutils.is_true(builder, builder.and_(width, whole(vectors * LANES)))
            with builder.if_then(is_left):
                mix(builder.and_(width, whole(-2 * vectors * LANES)), vectors)
        return lanes.reduced("fadd", builder.load(squares), "reassoc")

    signature = types.float64(factors, rows, types.intp, matrix, types.intp, mixed)
    return (signature, generate) if are_ordered(factors, matrix) and is_writable(mixed) else None


def _mix_by_width(
    factors: Floats, rows: Ints, count: int, matrix: Floats, start: int, mixed: Floats
) -> float:
    if len(mixed) <= _WIDE or count * len(mixed) < _LARGE:
        return _mix_rows(factors, rows, count, matrix, start, mixed)  # type: ignore[no-any-return]
    width = len(mixed)
    for k in range(width):
        mixed[k] = 0.0
    for k in range(count):
        add_scaled(factors[k], matrix, start + rows[k] * width, mixed, 0, width)
    return dot(mixed, mixed)


@compiled_as(_mix_by_width)
def mix_rows(
    factors: Floats, rows: Ints, count: int, matrix: Floats, start: int, mixed: Floats
) -> float:
    """Fill ``mixed`` with the sum of the first ``count`` of these rows, each times its factor.

    The matrix begins at offset ``start``, and is as wide as ``mixed``. Gives the sum's square.
    """
    height = rows[:count].max(initial=-1) + 1
    block = matrix.ravel()[start : start + height * len(mixed)].reshape(height, len(mixed))
    # Not by BLAS, which may round equal columns differently and so break a tie.
    mixed[:] = (factors[:count, None] * block[rows[:count]]).sum(axis=0)
    return float((mixed * mixed).sum())


@intrinsic
def _reflect_rows(
    typing_context: Any, matrix: Any, start: Any, count: Any, vector: Any, scale: Any, products: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, whole = Lanes(context, builder), args[2].type
        width = context.make_array(vector)(context, builder, args[3]).nitems
        source, along = lanes.address(matrix, *args[:2]), lanes.address(vector, args[3], whole(0))

        def reflect(first: Any, size: int) -> None:
            places = [builder.add(first, whole(k)) for k in range(size)]
            rows = [builder.gep(source, [builder.mul(place, width)]) for place in places]
            totals = [cgutils.alloca_once_value(builder, lanes.constant(0.0)) for _ in rows]

            def multiply(at: Any) -> None:
                for row, total in zip(rows, totals, strict=True):
                    terms = lanes.load(row, at, None), lanes.load(along, at, None)
                    builder.store(lanes.multiply_add(*terms, builder.load(total)), total)

            lanes.steps(width, LANES, multiply)
            sums = [lanes.reduced("fadd", builder.load(total), "reassoc") for total in totals]
            factors = [lanes.repeated(builder.fmul(each, args[4])) for each in sums]
            for place, each in zip(places, sums, strict=True):
                builder.store(each, lanes.address(products, args[5], place))

            def add(at: Any) -> None:
                shared = lanes.load(along, at, None)
                for row, factor in zip(rows, factors, strict=True):
                    total = lanes.multiply_add(factor, shared, lanes.load(row, at, None))
                    lanes.store(total, row, at, None)
                    lanes.prefetch(
                        builder.gep(row, [builder.add(at, builder.mul(width, whole(4)))])
                    )

            lanes.steps(width, LANES, add)

        lanes.steps(builder.and_(args[2], whole(-4)), 4, lambda first: reflect(first, 4))
        for size in 2, 1:
            with builder.if_then(cgutils.is_true(builder, builder.and_(args[2], whole(size)))):
                reflect(builder.and_(args[2], whole(-2 * size)), size)
        return context.get_dummy_value()

    signature = types.none(matrix, types.intp, types.intp, vector, types.float64, products)
    return (signature, generate) if all(map(is_writable, (matrix, vector, products))) else None


@compiled_as(_reflect_rows)
def reflect_rows(
    matrix: Floats, start: int, count: int, vector: Floats, scale: float, products: Floats
) -> None:
    """Put M v in ``products``, and add ``scale`` (M v) vᵀ to M: ``count`` rows from ``start``."""
    block = matrix.ravel()[start : start + count * len(vector)].reshape(count, len(vector))
    products[:count] = (block * vector).sum(axis=1)
    block += (scale * products[:count, None]) * vector
