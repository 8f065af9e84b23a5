"""Covariance matrices kept as Lᵀ D L: D is diagonal, and L is unit lower triangular.

A variance is then a sum of squares, which no rounding can make negative, and an update reads half
a matrix once. Bierman (1977), Factorization Methods for Discrete Sequential Estimation, chapter 5.

One covariance is a run of an array: D, and then L in tiles of 4 by 4, row after row. Vectors are
padded with zeros to whole tiles, so that no loop has a tail.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from sims.compiling.marks import compiled_as
from sims.components import Floats, Ints
from sims.numerics.simd import Lanes, is_writable

TILE = 4


def tiled(count: int) -> int:
    return (count + TILE - 1) & -TILE


def packed_size(width: int) -> int:
    """The numbers in one covariance, whose ``width`` is `tiled`."""
    return width + (width * (width + TILE) >> 1)


def place_of(width: int, row: int, column: int) -> int:
    """Where an entry of L is in its run."""
    top, left = row & -TILE, column & -TILE
    return width + (top * (top + TILE) >> 1) + (left + row - top) * TILE + column - left


def unpacked(run: Floats, width: int) -> tuple[Floats, Floats]:
    """Plain Python: a view of D, and a copy of L, from the start of ``run``."""
    lower = np.zeros((width, width))
    tiles, are_kept = _tiles(lower)
    tiles[are_kept] = run[width : packed_size(width)].reshape(-1, TILE, TILE)
    return run[:width], lower


def pack(run: Floats, lower: Floats) -> None:
    """Plain Python: write L."""
    tiles, are_kept = _tiles(lower)
    run[len(lower) : packed_size(len(lower))] = tiles[are_kept].ravel()


def _tiles(square: Floats) -> tuple[Floats, Any]:
    across = len(square) // TILE
    return square.reshape(across, TILE, across, TILE).swapaxes(1, 2), np.tri(across, dtype=bool)


class _Tiles(Lanes):
    """Writes the instructions of a pass over one covariance, four rows at a time."""

    def __init__(self, context: Any, builder: Any, kind: Any, args: Any) -> None:
        super().__init__(context, builder, TILE)
        self.whole = whole = args[1].type
        self.diagonal = self.address(kind, *args[:2])
        self.vector = self.address(kind, args[2], whole(0))
        self.projection = self.address(kind, *args[3:5])
        self.size = context.make_array(kind)(context, builder, args[2]).nitems

    def rows(self, top: Any, left: Any) -> list[Any]:
        """The addresses of a tile's rows."""
        builder, whole = self.builder, self.whole
        above = builder.lshr(builder.mul(top, builder.add(top, whole(TILE))), whole(1))
        tile = builder.gep(self.diagonal, [builder.add(self.size, above)])
        tile = builder.gep(tile, [builder.mul(left, whole(TILE))])
        return [builder.gep(tile, [whole(k * TILE)]) for k in range(TILE)]

    def picked(self, first: Any, second: Any, *lanes: int) -> Any:
        places = ir.VectorType(ir.IntType(32), TILE)(list(lanes))
        return self.builder.shuffle_vector(first, second, places)

    def sums(self, vectors: list[Any]) -> Any:
        """The sum of each of four vectors, in one."""

        def halved(pair: list[Any], these: tuple[int, ...], those: tuple[int, ...]) -> Any:
            return self.builder.fadd(self.picked(*pair, *these), self.picked(*pair, *those))

        pairs = [halved(vectors[k : k + 2], (0, 4, 2, 6), (1, 5, 3, 7)) for k in (0, 2)]
        return halved(pairs, (0, 1, 6, 7), (2, 3, 4, 5))

    def running_sums(self, values: Any) -> Any:
        for lanes in (4, 0, 6, 2), (4, 5, 1, 1):
            values = self.builder.fadd(values, self.picked(values, self.constant(0.0), *lanes))
        return values


@intrinsic
def _project(
    typing_context: Any, runs: Any, start: Any, row: Any, projection: Any, at: Any, used: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _Tiles(context, builder, runs, args)
        zero, nothing = lanes.whole(0), lanes.constant(0.0)
        variance = cgutils.alloca_once_value(builder, nothing)
        reach = cgutils.alloca_once_value(builder, zero)  # of ``used``, up to the diagonal

        def project(top: Any) -> None:
            totals = [cgutils.alloca_once_value(builder, nothing) for _ in range(TILE)]

            def multiply(k: Any) -> None:
                left = builder.load(lanes.address(used, args[5], k))
                shared = lanes.load(lanes.vector, left, None)
                for address, total in zip(lanes.rows(top, left), totals, strict=True):
                    terms = lanes.load(address, zero, None), shared, builder.load(total)
                    builder.store(lanes.multiply_add(*terms), total)

            count = builder.load(reach)
            is_used = builder.icmp_signed(
                "==", builder.load(lanes.address(used, args[5], count)), top
            )
            builder.store(count := builder.add(count, builder.zext(is_used, lanes.whole)), reach)
            lanes.steps(count, 1, multiply)
            sums = lanes.sums([builder.load(total) for total in totals])
            lanes.store(sums, lanes.projection, top, None)
            scaled = builder.fmul(sums, lanes.load(lanes.diagonal, top, None))
            builder.store(lanes.multiply_add(scaled, sums, builder.load(variance)), variance)

        lanes.steps(lanes.size, TILE, project)
        return lanes.reduced("fadd", builder.load(variance), "reassoc")

    signature = types.float64(runs, types.intp, runs, runs, types.intp, used)
    return (signature, generate) if is_writable(runs) else None


@compiled_as(_project)
def project(
    runs: Floats, start: int, row: Floats, projection: Floats, at: int, used: Ints
) -> float:
    """Write L x from ``at`` in ``projection``, and give the variance of the ``row`` x.

    ``used`` has, in order, the start of each four numbers of x that are not all 0, and then -1.
    """
    diagonal, lower = unpacked(runs[start:], len(row))
    projection[at : at + len(row)] = product = (lower * row).sum(axis=1)
    return float((diagonal * product * product).sum())


@intrinsic
def _observe(
    typing_context: Any, runs: Any, start: Any, gains: Any, projection: Any, at: Any, noise: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _Tiles(context, builder, runs, args)
        zero, nothing = lanes.whole(0), lanes.constant(0.0)
        total = cgutils.alloca_once_value(builder, lanes.repeated(args[5]))

        def prepare(top: Any) -> None:
            product, diagonal = (
                lanes.load(a, top, None) for a in (lanes.projection, lanes.diagonal)
            )
            scaled, earlier = builder.fmul(diagonal, product), builder.load(total)
            running = lanes.running_sums(builder.fmul(scaled, product))
            builder.store(builder.fadd(earlier, lanes.picked(running, running, 3, 3, 3, 3)), total)
            before = builder.fadd(earlier, lanes.picked(running, nothing, 4, 0, 1, 2))
            steps = builder.fdiv(product, before)
            shrinkage = lanes.multiply_add(scaled, steps, lanes.constant(1.0))
            lanes.store(builder.fdiv(diagonal, shrinkage), lanes.diagonal, top, None)
            lanes.store(steps, lanes.vector, top, None)
            lanes.store(scaled, lanes.projection, top, None)

        def observe(top: Any) -> None:
            places = [builder.add(top, lanes.whole(k)) for k in range(TILE)]
            factors = [
                [
                    lanes.repeated(builder.load(builder.gep(a, [k])))
                    for a in (lanes.vector, lanes.projection)
                ]
                for k in places
            ]
            lanes.store(nothing, lanes.vector, top, None)

            def add(left: Any) -> None:
                gain = above = lanes.load(lanes.vector, left, None)
                added = lanes.constant(-0.0)  # apart from the gain, so as not to wait for it
                for address, (step, weight) in zip(lanes.rows(top, left), factors, strict=True):
                    old = lanes.load(address, zero, None)
                    new = lanes.multiply_add(step, builder.fneg(gain), old)
                    lanes.store(new, address, zero, None)
                    added = lanes.multiply_add(weight, old, added)
                    gain = builder.fadd(above, added)
                lanes.store(gain, lanes.vector, left, None)

            lanes.steps(builder.add(top, lanes.whole(TILE)), TILE, add)

        lanes.steps(lanes.size, TILE, prepare)  # apart, so that the divisions overlap
        lanes.steps(lanes.size, TILE, observe)
        return context.get_dummy_value()

    signature = types.none(runs, types.intp, runs, runs, types.intp, types.float64)
    return (signature, generate) if is_writable(runs) else None


@compiled_as(_observe)
def observe(
    runs: Floats, start: int, gains: Floats, projection: Floats, at: int, noise: float
) -> None:
    """Shrink a covariance P, as when the row x that was projected is observed with some noise.

    ``noise`` is a variance; where it is infinite, P stays as it is. ``gains`` gets the old P x, and
    the projection is spoilt.
    """
    diagonal, lower = unpacked(runs[start:], len(gains))
    product = projection[at : at + len(gains)]
    scaled = diagonal * product
    steps = product / np.append(noise, scaled * product).cumsum()[:-1]
    running = (scaled[:, None] * lower).cumsum(axis=0)
    diagonal /= 1 + scaled * steps
    lower[1:] -= steps[1:, None] * running[:-1]
    gains[:] = running[-1:].ravel()
    pack(runs[start:], lower)
