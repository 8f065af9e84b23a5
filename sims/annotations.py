"""Annotations that check a parameter when its policy or problem is built."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PlainValidator

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

Positive: TypeAlias = Annotated[float, Field(gt=0)]
NonNegative: TypeAlias = Annotated[float, Field(ge=0)]
Probability: TypeAlias = Annotated[float, Field(ge=0, le=1)]
OpenProbability: TypeAlias = Annotated[float, Field(gt=0, lt=1)]
Count: TypeAlias = Annotated[int, Field(ge=1, le=2**62)]
Whole: TypeAlias = Annotated[int, Field(ge=0, le=2**62)]


def numbers(dimensions: int, low: float = -np.inf, high: float = np.inf) -> PlainValidator:
    """Annotate a non-empty array of finite numbers from ``low`` to ``high``."""
    shape = "list" if dimensions == 1 else "table"

    def check(value: Any) -> Floats:
        try:
            array = np.asarray(value, dtype=np.float64, order="C")
        except (TypeError, ValueError):
            raise ValueError(f"should be a {shape} of numbers") from None
        if array.ndim != dimensions or array.size == 0:
            raise ValueError(f"should be a non-empty {shape} of numbers")
        least, most = array.min(), array.max()
        if not (np.isfinite(least) and np.isfinite(most) and low <= least and most <= high):
            place = np.argwhere(~(np.isfinite(array) & (low <= array) & (array <= high)))[0]
            wanted = "finite" if np.isinf([low, high]).all() else f"in [{low:g}, {high:g}]"
            raise ValueError(f"should be {wanted} (entry {place.tolist()} is {array[*place]:g})")
        return array

    return PlainValidator(check)


# These convert what they are given, so type checkers must let a list or a string through.
Vector: TypeAlias = Annotated[Floats | Any, numbers(1)]
Matrix: TypeAlias = Annotated[Floats | Any, numbers(2)]
Probabilities: TypeAlias = Annotated[Floats | Any, numbers(1, 0, 1)]
if TYPE_CHECKING:
    File: TypeAlias = Path | Any
else:
    File = Path
