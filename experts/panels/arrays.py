"""Turning users' arrays into checked tables, with errors that name the row and the column."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import sims
from sims import Floats, Ints
from sims.tables.names import named_as

LARGEST_VALUE = 1e60  # second-order rules take the fourth power
_CACHED = 2**16  # values that stay in the processor's cache from one pass to the next


@dataclass(frozen=True)
class Places:
    """How a message names a row and a column."""

    names: Sequence[str]
    row: Callable[[int], str] = "row {}".format

    def among(self, rows: Ints | range) -> "Places":
        """The places of a selection of the rows."""
        return Places(self.names, lambda row: self.row(int(rows[row])))


def refuse_first(wrong: NDArray[np.bool_], values: Floats, places: Places, advice: str) -> None:
    """Raise at the first wrong value of the forecasts (a table) or the outcomes (a list)."""
    if wrong.any():
        at = np.unravel_index(wrong.argmax(), wrong.shape)
        what = f", column {places.names[int(at[-1])]!r}: the value" if at[1:] else ": the outcome"
        raise sims.InputError(f"{places.row(int(at[0]))}{what} is {values[at]:g}, {advice}.")


class Extent(NamedTuple):
    low: float
    high: float
    has_gaps: bool
    are_votes: bool  # all are 0 or 1


def _pieces(values: Floats) -> Iterator[Floats]:
    flat = values.reshape(-1)
    return (flat[start : start + _CACHED] for start in range(0, len(flat), _CACHED))


def extent_of(values: Floats, places: Places) -> Extent:
    """The range of the values that are there. Refuses infinities."""
    low, high, has_gaps, are_votes = np.inf, -np.inf, False, True
    for part in _pieces(values):
        if np.isnan(least := part.min()):
            part, has_gaps = part[~np.isnan(part)], True
            least = part.min(initial=np.inf)
        low, high = min(low, least), max(high, part.max(initial=-np.inf))
        may_be_votes = are_votes and low >= 0 and high <= 1  # most tables are spared the count
        are_votes = may_be_votes and np.count_nonzero((part == 0) | (part == 1)) == len(part)
    if max(-low, high) > LARGEST_VALUE:
        advice = f"but values must be finite and below {LARGEST_VALUE:g}"
        refuse_first(np.abs(values) > LARGEST_VALUE, values, places, advice)
    return Extent(float(low), float(high), has_gaps, bool(are_votes))


def as_table(values: Any, what: str) -> tuple[Floats, tuple[str, ...]]:
    """Rounds by experts, and the experts' names: a DataFrame's columns, or else numbers."""
    names = tuple(map(str, getattr(values, "columns", ())))
    for name, dtype in zip(names, getattr(values, "dtypes", ()), strict=False):
        kind = getattr(dtype, "kind", "")
        if reason := "a date" if kind == "M" else named_as(name, is_whole=kind == "i"):
            raise sims.InputError(
                f"Column {name!r} looks like {reason}, not an expert; drop it or rename it."
            )
    table = _as_floats(values, what, names)
    if table.ndim != 2 or table.size == 0:
        raise sims.InputError(
            f"{what} should have a row for each round and a column for each expert, "
            f"not the shape {table.shape}."
        )
    return table, names or numbered(table.shape[1])


def as_quantiles(values: Any) -> tuple[Floats, tuple[str, ...]]:
    """Rounds by levels by experts, from that or from a dict of each expert's rounds by levels."""
    names = tuple(map(str, values)) if isinstance(values, Mapping) else ()
    table = _as_floats([*values.values()] if names else values, "forecasts", ())
    if table.ndim != 3 or table.size == 0:
        raise sims.InputError(
            "forecasts should be rounds by levels by experts, or a dict with each expert's rounds "
            f"by levels, not the shape {table.shape}."
        )
    table = np.ascontiguousarray(np.moveaxis(table, 0, 2)) if names else table
    return table, names or numbered(table.shape[2])


def as_outcomes(values: Any, rounds: int) -> Floats:
    outcomes = _as_floats(values, "outcomes", ())
    if outcomes.shape not in ((rounds,), (rounds, 1)):
        raise sims.InputError(
            f"outcomes should have one value for each of the {rounds:,} rows of forecasts, "
            f"not the shape {outcomes.shape}."
        )
    return outcomes.reshape(-1)


def check_aligned(forecasts: Any, outcomes: Any) -> None:
    """Refuse pandas objects whose rows are in different orders: they are paired by position."""
    if hasattr(forecasts, "iloc") and hasattr(outcomes, "iloc"):
        ours, theirs = forecasts.index, outcomes.index
        if not ours.equals(theirs) and set(ours) == set(theirs):
            raise sims.InputError(
                "forecasts and outcomes have the same index in different orders; sort both alike."
            )


def numbered(experts: int) -> tuple[str, ...]:
    return tuple(f"expert {k}" for k in range(experts))


def _as_floats(values: Any, what: str, names: Sequence[str]) -> Floats:
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.where(np.ma.getmaskarray(values), np.nan, values.data)
        elif hasattr(values, "iloc"):
            values = values.to_numpy(np.float64, na_value=np.nan)
        return np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        cells = np.asarray(values, dtype=object)
    for at, cell in np.ndenumerate(cells):
        if isinstance(cell, str) and at and not _is_number(cell):
            column = f", column {names[at[1]] if names else at[1]!r}" if at[1:] else ""
            raise sims.InputError(f"{what}, row {at[0]}{column}: {cell!r} is not a number.")
    raise sims.InputError(f"{what} should hold only numbers, in rows of one length.")


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
