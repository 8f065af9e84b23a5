"""Numbers as a reader wants them: few digits, and no more than the interval supports."""

import math
import numbers

import pandas as pd

MISSING = "–"


def number(value: float, digits: int = 4) -> str:
    """To ``digits`` significant figures, but keeping all of a moderate whole part."""
    if math.isnan(value):
        return MISSING
    rounded = float(f"{value:.{digits}g}")
    if 1000 <= abs(rounded) < 1e9:
        return f"{value:,.{max(0, digits - len(str(int(abs(rounded)))))}f}"
    return f"{value + 0.0:.{digits}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def with_interval(value: float, low: float, high: float) -> tuple[str, str]:
    """A value and its interval, rounded alike: to two figures of the width, or three in all."""
    if not 0 < high - low < math.inf:
        return number(value), MISSING if math.isnan(low) else f"{number(low)} to {number(high)}"
    power = math.floor(math.log10(max(abs(low), abs(high))))
    decimals = max(1 - math.floor(math.log10(high - low)), 2 - power)
    if decimals > 7 or power >= 9:
        texts = [number(each, min(decimals + 1 + power, 12)) for each in (value, low, high)]
    else:
        texts = [f"{each:z,.{max(decimals, 0)}f}" for each in (value, low, high)]
    return texts[0], f"{texts[1]} to {texts[2]}"


def cell_text(value: object) -> str:
    """Any value of a table."""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, numbers.Integral):
        return f"{int(value):,}" if abs(int(value)) >= 10_000 else str(value)
    if isinstance(value, numbers.Real):
        return number(float(value))
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return MISSING if pd.isna(value) is True else str(value)


def as_texts(table: pd.DataFrame) -> tuple[list[str], list[list[str]], list[bool]]:
    """A table's header, its rows, and for each column whether it holds numbers."""
    columns = [[cell_text(value) for value in column] for _, column in table.items()]
    numeric = [
        name in table.attrs.get("numeric", ()) or column.dtype.kind in "iuf"
        for name, column in table.items()
    ]
    return [str(name) for name in table], [*map(list, zip(*columns, strict=True))], numeric
