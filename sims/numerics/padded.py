"""Matrices whose rows are padded with zeros to whole vectors, so that no loop has a tail."""

from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from sims.compiling.marks import compiled_as
from sims.components import Floats, Ints
from sims.numerics.simd import LANES, Lanes, are_ordered, is_writable
from sims.numerics.vectors import add_scaled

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

        # Wider strips would need more registers than there are without AVX-512.
        lanes.steps(
            strips := builder.and_(width, whole(-2 * LANES)), 2 * LANES, lambda at: mix(at, 2)
        )
        with builder.if_then(builder.icmp_signed("<", strips, width)):
            mix(strips, 1)
        return context.get_dummy_value()

    signature = types.none(factors, rows, types.intp, matrix, types.intp, mixed)
    return (signature, generate) if are_ordered(factors, matrix) and is_writable(mixed) else None


def _mix_by_width(
    factors: Floats, rows: Ints, count: int, matrix: Floats, start: int, mixed: Floats
) -> None:
    if len(mixed) <= _WIDE or count * len(mixed) < _LARGE:
        _mix_rows(factors, rows, count, matrix, start, mixed)
        return
    width = len(mixed)
    for k in range(width):
        mixed[k] = 0.0
    for k in range(count):
        add_scaled(factors[k], matrix, start + rows[k] * width, mixed, 0, width)


@compiled_as(_mix_by_width)
def mix_rows(
    factors: Floats, rows: Ints, count: int, matrix: Floats, start: int, mixed: Floats
) -> None:
    """Fill ``mixed`` with the sum of the first ``count`` of these rows, each times its factor.

    The matrix begins at offset ``start``, and is as wide as ``mixed``.
    """
    height = rows[:count].max(initial=-1) + 1
    block = matrix.ravel()[start : start + height * len(mixed)].reshape(height, len(mixed))
    # Not by BLAS, which may round equal columns differently and so break a tie.
    mixed[:] = (factors[:count, None] * block[rows[:count]]).sum(axis=0)
