"""Axes for scores that may be negative, zero, missing, or a hundredfold apart."""

import math
import re
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, Formatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import offset_copy

from sims.components import Floats
from sims.plots.labels import size_in_points, text_width, typeset, wrapped
from sims.plots.styles import is_set
from sims.report.numbers import number

Side = Literal["x", "y"]
_WIDE = 25  # a ratio of scores at which a linear axis hides the smaller ones
_MOST_LEVELS = 20
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOWERED = {raised: plain for plain, raised in _RAISED.items()}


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


def label_axes(ax: Axes, x_label: str, y_label: str) -> None:
    ax.set_xlabel(x_label)
    ax.set_ylabel(y_label)


def name_rows(ax: Axes, names: list[str]) -> None:
    """A name above each row, from the top down, where a long one has the whole width."""
    ax.set(ylim=(len(names) - 0.6, -0.8), yticks=[])
    ax.yaxis.set_visible(False)
    ax.spines["left"].set_visible(False)
    above = offset_copy(
        ax.get_yaxis_transform(), ax.figure.figure, y=0.7 * rcParams["font.size"], units="points"
    )
    for row, name in enumerate(names):
        ax.text(0, row, name, transform=above, in_layout=False, parse_math=False)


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
    """Fit the axis to ``values``; and to each of ``if_near``, if they still fill 40% of it."""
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


def set_levels(axis: Any, levels: list[str]) -> None:
    """Ticks at 0, 1, 2, … for values that have no scale."""
    font = axis.majorTicks[0].label1.get_fontproperties()
    ticks = range(0, len(levels), math.ceil(len(levels) / _MOST_LEVELS))
    labels = [typeset(Text(), wrapped(levels[tick], font, 90, 1)) for tick in ticks]
    axis.set_ticks(ticks)
    axis.set_major_formatter(_Levels(labels))


def _thinned(axis: Any, values: list[float], labels: list[str]) -> list[str]:
    """Blank the labels that, at the axis's present length, would run into the one before."""
    if axis is None or len(values) < 2:
        return labels
    font, is_y = axis.majorTicks[0].label1.get_fontproperties(), axis.axis_name == "y"
    em = font.get_size_in_points()
    needed = 1.2 * em if is_y else text_width(max(labels, key=len), font) + 0.4 * em
    low, high, *spots = axis.get_transform().transform([*axis.get_view_interval(), *values])
    least_gap, last = abs(high - low) * needed / size_in_points(axis.axes)[int(is_y)], math.inf
    for place, spot in enumerate(spots):
        if abs(spot - last) < least_gap:
            labels[place] = ""
        else:
            last = spot
    return labels


class _Levels(FixedFormatter):
    def format_ticks(self, values: list[float]) -> list[str]:
        # From the end: a last label that came and went would change the margin that it needs.
        return _thinned(self.axis, values[::-1], super().format_ticks(values)[::-1])[::-1]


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

    def __init__(self) -> None:
        fonts = ("font.family", "font.sans-serif", "text.usetex", "axes.formatter.use_mathtext")
        self.uses_maths = any(map(is_set, fonts))  # other fonts may lack raised digits

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        largest = max(map(abs, values), default=0)
        linear = len(values) > 2 and np.abs(np.diff(values, 2)).max() <= 1e-9 * largest
        labels = []
        for value in values:
            is_zero = value == 0 or (linear and abs(value) < 1e-12 * largest)
            labels.append("0" if is_zero else _short(value, largest))
        labels = _thinned(self.axis, values, labels)
        if self.uses_maths:
            return [_as_formula(each) if re.search("[-⁰¹²³⁴-⁹]", each) else each for each in labels]
        return [self.fix_minus(each) for each in labels]


def _as_formula(label: str) -> str:
    label = re.sub("[⁻⁰¹²³⁴-⁹]+", lambda power: f"^{{{power[0].translate(_LOWERED)}}}", label)
    return r"$\mathdefault{" + label.replace("×", r"{\times}").replace(",", "{,}") + "}$"


def _short(value: float, largest: float) -> str:
    mantissa, power = f"{value:.7e}".split("e")
    if not 1e-4 <= abs(value) < 1e9 or (largest >= 1e9 and abs(value) >= 1000):
        factor = {1.0: "", -1.0: "-"}.get(float(mantissa), f"{float(mantissa):.8g}×")
        return f"{factor}10{str(int(power)).translate(_RAISED)}"
    for unit, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= unit and largest >= 10_000:
            return f"{value / unit:.8g}{suffix}"
    return f"{value:,.8g}" if abs(value) >= 1 else number(value, 8)
