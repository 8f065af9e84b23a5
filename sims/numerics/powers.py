"""Floors and ceilings of powers, which floating point misses: 1000 ** (1 / 3) is 9.999…"""

from typing import Any

import numpy as np

_ROUNDING_ERROR = 2e-14


def floor_power(base: Any, exponent: float, times: float = 1) -> Any:
    """⌊times * base ** exponent⌋, of a number or of each entry of an array."""
    power = np.floor(_snapped(times * np.power(base, exponent, dtype=np.float64)))
    return power.astype(np.int64) if power.ndim else int(power)


def ceil_power(base: float, exponent: float) -> int:
    return int(np.ceil(_snapped(np.power(base, exponent, dtype=np.float64))))


def _snapped(power: Any) -> Any:
    nearest = np.round(power)
    return np.where(np.abs(power - nearest) <= _ROUNDING_ERROR * nearest, nearest, power)
