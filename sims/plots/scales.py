"""Axes for scores that may be negative, zero, missing, or a hundredfold apart."""

import math
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator

from sims.components import Floats
from sims.plots.lettering import PLAIN, fitted
from sims.plots.styles import FONT_SIZE, GREY, GRID, INK
from sims.report.numbers import number

Side = Literal["x", "y"]
_WIDE = 25  # a ratio of scores at which a linear axis hides the smaller ones
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def finite(*arrays: Any) -> Floats:
    values: Floats = np.concatenate([np.zeros(0), *(np.ravel(each) for each in arrays)])
    return values[np.isfinite(values)]


def is_wide(scores: Iterable[float]) -> bool:
    """Would a linear axis squash the smaller of these against zero?"""
    values = finite(list(scores))
    sizes = np.sort(np.abs(values[values != 0]))
    # Scores of both signs straddle zero, and one that is near it by chance needs no log scale.
    smallest = (len(sizes) - 1) // 2 if (values < 0).any() else 0
    return len(sizes) > 1 and bool(sizes[-1] > _WIDE * sizes[smallest])


def dress(ax: Axes, x_label: str, y_label: str, inches: tuple[float, float] = (4.5, 2.8)) -> None:
    ax.set_xlabel(fitted(x_label, inches[0]), **PLAIN)
    ax.set_ylabel(fitted(y_label, inches[1]), **PLAIN)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.set_axisbelow(True)
    ax.grid(color=GRID, linewidth=0.7)
    ax.tick_params(labelsize=FONT_SIZE - 0.5, labelcolor=INK, length=0, pad=4)


def set_scale(ax: Axes, side: Side, log: bool, must_show: Any = ()) -> None:
    """A log scale that must show zero or less turns linear near zero, so that no point is lost."""
    axis, values = getattr(ax, f"{side}axis"), finite(must_show)
    sizes = np.abs(values[values != 0])
    if not log or not len(sizes):
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    elif (values > 0).all():
        ax.set(**{f"{side}scale": "log"})
        axis.set_major_locator(_LogTicks())
    else:
        knee = 10.0 ** math.floor(math.log10(max(sizes.min(), sizes.max() / 1e4)))
        getattr(ax, f"set_{side}scale")("symlog", linthresh=knee)
    if axis.get_scale() != "linear" and axis.get_label_text():  # often chosen for the reader
        kind = "log scale" if axis.get_scale() == "log" else "log scale, linear near 0"
        axis.label.set_text(f"{axis.get_label_text()} ({kind})")
    axis.set_major_formatter(_ShortNumbers())
    axis.set_minor_locator(NullLocator())


def set_limits(ax: Axes, side: Side, values: Any, if_near: Iterable[Any] = ()) -> None:
    """Fit the axis to ``values``, and to each of ``if_near`` that leaves them 40% of its length."""
    scale = getattr(ax, f"{side}axis").get_transform()
    is_log = getattr(ax, f"get_{side}scale")() == "log"

    def placed(numbers: Any) -> Floats:
        numbers = finite(numbers)
        return finite(scale.transform(numbers[numbers > 0] if is_log else numbers))

    spots = placed(values)
    if not len(spots):
        return
    low, high = spots.min(), spots.max()
    span = high - low
    for extra in map(placed, if_near):
        ends = extra.min(initial=low), extra.max(initial=high)
        if span == 0 or ends[1] - ends[0] <= 2.5 * span:
            low, high = ends
    margin = 0.05 * (high - low if high - low > 1e-12 * abs(high) else abs(high) or 1)
    limits = scale.inverted().transform(np.array([low - margin, high + margin]))
    getattr(ax, f"set_{side}lim")(*limits)


class _LogTicks(LogLocator):
    """Powers of ten, with finer ticks where the axis is too short for them."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        decades = abs(math.log10(vmax / vmin)) if min(vmin, vmax) > 0 else 0
        if decades < 0.8:
            ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(vmin, vmax))
        else:
            subs = (1.0, 2.0, 5.0) if decades < 1.9 else (1.0, 3.0) if decades < 2.9 else (1.0,)
            ticks = np.asarray(LogLocator(subs=subs, numticks=8).tick_values(vmin, vmax))
        return ticks[(ticks >= min(vmin, vmax)) & (ticks <= max(vmin, vmax))]


class _ShortNumbers(Formatter):
    """5,000, 20k, 1.5M, 10¹²: short, and free of mathtext, which is slow to start."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        largest = max(map(abs, values), default=0)
        linear = len(values) > 2 and np.allclose(np.diff(values, 2), 0, atol=1e-9 * largest)
        labels = []
        for value in values:
            is_zero = value == 0 or (linear and abs(value) < 1e-12 * largest)
            labels.append("0" if is_zero else _short(value, largest).replace("-", "−"))
        return labels


def _short(value: float, largest: float) -> str:
    mantissa, power = f"{value:.7e}".split("e")
    if not 1e-4 <= abs(value) < 1e9 or (largest >= 1e9 and abs(value) >= 1000):
        factor = {1.0: "", -1.0: "-"}.get(float(mantissa), f"{float(mantissa):.8g}×")
        return f"{factor}10{str(int(power)).translate(_RAISED)}"
    for unit, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= unit and largest >= 10_000:
            return f"{value / unit:.8g}{suffix}"
    return f"{value:,.8g}" if abs(value) >= 1 else number(value, 8)
