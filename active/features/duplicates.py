"""Find the rows that are the same."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sims import Ints
from sims.numerics.draws import GOLDEN, mixed

_CHUNK = 2**16  # values hashed at a time


def group_duplicates(matrix: Any, wording: NDArray[np.uint64] | None = None) -> Ints:
    """A number from 0 for each row, which equal rows share. Rows are told by a 64-bit hash.

    ``wording`` is a hash of whatever else must be equal.
    """
    import pandas as pd

    count, width = matrix.shape
    hashes = np.empty(count, np.uint64)
    step = max(1, _CHUNK * count // max(matrix.size, 1))
    for first in range(0, count, step):
        part = matrix[first : first + step]
        if isinstance(part, np.ndarray):
            hashes[first : first + step] = _hashed(part, np.arange(width)).sum(axis=1)
        else:
            entries = _hashed(part.data, part.indices) * (part.data != 0)
            sums = np.concatenate([np.zeros(1, np.uint64), entries.cumsum()])
            hashes[first : first + step] = np.diff(sums[part.indptr])
    if wording is not None:
        hashes += wording
    groups: Ints = pd.factorize(hashes)[0].astype(np.int64, copy=False)
    return groups


def _hashed(values: NDArray[Any], columns: NDArray[Any]) -> NDArray[np.uint64]:
    # Adding 0 makes -0 into 0, and fmin gives every NaN one spelling.
    bits: NDArray[np.uint64] = np.fmin(values.astype(np.float64) + 0.0, np.inf).view(np.uint64)
    hashes: NDArray[np.uint64] = mixed(bits + (columns.astype(np.uint64) + 1) * GOLDEN)
    return hashes
