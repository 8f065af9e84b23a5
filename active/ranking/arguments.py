"""Checks on the arguments of the ranking functions."""

from numbers import Real
from typing import Any

from sims import InputError


def whole(value: Any, name: str, low: int, high: float = float("inf")) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and value % 1 == 0):
        limits = f"of at least {low}" if high == float("inf") else f"from {low} to {high:,}"
        raise InputError(f"{name} should be a whole number {limits}, not {value!r}")
    return int(value)
