"""Two hints to the processor, which change no result."""

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from sims.compiling.marks import compile_options, compiled_as
from sims.components import Floats, Ints
from sims.numerics.simd import Lanes

_LINE = 8  # floats in a cache line
_WORTH_FETCHING = 32  # the processor keeps ahead of shorter rows by itself


@compile_options(inline=False)
def aligned_zeros(length: int) -> Floats:
    padded = np.zeros(length + 5 * _LINE)
    start = -(np.int64(padded.ctypes.data) // 8) % _LINE
    return padded[start : start + length]


@compiled_as(aligned_zeros)
def zeros(length: int) -> Floats:
    """Zeros that start on a cache line, so that no vector load straddles two.

    The padding also keeps short arrays far enough apart for the compiler's overlap checks.
    """
    return np.zeros(length)


@intrinsic
def _prefetch(typing_context: Any, table: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = Lanes(context, builder)
        lanes.prefetch(lanes.address(table, *args))

    return types.none(table, types.int64), generate


@compiled_as(_prefetch)
def prefetch(table: Floats | Ints, place: int) -> None:
    """Start to fetch the value at a flat position, which may lie past the end."""


def read_row(target: Floats, table: Floats, row: int) -> None:
    for k in range(len(target)):
        target[k] = table[row, k]


def fetch_ahead(table: Floats, row: int, third: int) -> None:
    """Start to fetch a third of the next row. Asked for at once, most of a long row is dropped."""
    width = table.shape[1]
    if width >= _WORTH_FETCHING:
        lines = width // (3 * _LINE) + 1
        for line in range(third * lines, (third + 1) * lines):
            prefetch(table, (row + 1) * width + line * _LINE)
