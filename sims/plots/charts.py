"""The families' own figures, thinned to what a page can hold and an eye can read."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from sims.plots.layout import Key, Panel
from sims.plots.lettering import PLAIN, fitted
from sims.plots.scales import dress, set_limits, set_scale
from sims.plots.styles import COLOURS, series_style
from sims.plots.views import View
from sims.protocol import Chart
from sims.report.numbers import number
from sims.results.cells import Cells

MOST_PANELS = 6
_MOST_SERIES, _MOST_BARS, _LINE_POINTS, _STACK_POINTS, _DOTS = 12, 20, 600, 200, 2400
_OTHERS = "#BBBBBB"
_FILLS = (*COLOURS, "#44AA99", "#DDCC77", "#117733", "#AA4499")


def find_charts(cells: Cells, view: View, problem: str) -> dict[str, dict[str, Chart]]:
    """A problem's charts by title and then by policy, best first."""
    table, race = cells.result.charts, replace(view, metric=None).race(cells, problem)
    if table.empty or not race:
        return {}
    rows = table[(table["problem"] == problem) & (table["horizon"] == race[0].score.horizon)]
    found: dict[str, dict[str, Chart]] = {}
    for title, titled in rows.groupby("title", sort=False, observed=True):
        points = titled.groupby("policy", observed=True).indices
        kind, x_label, y_label = titled[["kind", "x_label", "y_label"]].iloc[0]
        for cell in race:
            if cell.policy in points:
                chart = Chart(title, kind, x_label, y_label, titled.iloc[points[cell.policy]])
                found.setdefault(title, {})[cell.policy] = chart
    return found


def panels(charts: Mapping[str, Chart], view: View, order: Iterable[str] = ()) -> list[Panel]:
    """A panel for each chart, under its key. A series looks the same in all of them.

    Series take their looks in ``order``, and then as they come.
    """
    charts = {
        title: replace(chart, points=chart.points.assign(series=chart.points["series"].astype(str)))
        for title, chart in charts.items()
    }
    every = pd.concat([chart.points for chart in charts.values()])
    sizes = every["y"].abs().groupby(every["series"], sort=False)
    first = next(iter(charts.values()))
    weights = sizes.size() if first.kind == "scatter" else sizes.sum()
    leading = set(weights.nlargest(_MOST_SERIES).index)
    named = [series for series in dict.fromkeys([*order, *weights.index]) if series in leading]
    drawn = []
    for title, chart in charts.items():
        draw = functools.partial(_draw, chart, named, len(weights), len(charts), view)
        if chart.kind == "bars" and _can_name_bars(chart, len(charts)):
            draw = functools.partial(_on_one_scale, draw, every["y"].to_numpy(float))
            drawn.append(Panel(title, draw, 0.3 * len(chart.points) + 0.1, left=0.2))
        else:
            drawn.append(Panel(title, draw, 2.8 if len(charts) == 1 else 1.6))
    return drawn


def _draw(chart: Chart, named: list[str], total: int, shares: int, view: View, ax: Axes) -> Key:
    points = chart.points.sort_values("x", kind="stable")
    dress(ax, chart.x_label, chart.y_label, (4.5, 2.8) if shares == 1 else (2.0, 1.9))
    if chart.kind == "bars":
        return _bars(ax, points, chart, view, shares)
    if points["x"].dtype.kind == "M":
        locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        set_scale(ax, "x", bool(view.log_x), points["x"].to_numpy(float))
        if shares > 1 and not view.log_x:
            ax.locator_params("x", nbins=3)
    set_scale(ax, "y", bool(view.log_y), points["y"].to_numpy(float))
    if points.empty:
        return []
    draw = {"lines": _lines, "scatter": _scatter, "stack": _stack}[chart.kind]
    return draw(ax, points, named, total - len(named), min(shares, 4))


def _on_one_scale(draw: Callable[[Axes], Key], lengths: Any, ax: Axes) -> Key:
    """So that bars can be compared from one panel to the next."""
    key = draw(ax)
    set_limits(ax, "x", np.append(lengths, 0))
    return key


def _can_name_bars(chart: Chart, shares: int) -> bool:
    return len(chart.points) <= (_MOST_BARS if shares <= 2 else _MOST_BARS // 2)


def _bars(ax: Axes, points: pd.DataFrame, chart: Chart, view: View, shares: int) -> Key:
    inches = 5.0 if shares == 1 else 2.4
    heights, rows = points["y"].to_numpy(float), np.arange(len(points))
    if not _can_name_bars(chart, shares):
        kept = _extremes(heights, _LINE_POINTS)
        ax.fill_between(rows[kept] + 1, heights[kept], step="mid", color=COLOURS[0], linewidth=0.4)
        ax.set_xlabel(fitted(f"{chart.x_label}, in order", inches), **PLAIN)
        set_scale(ax, "x", bool(view.log_x), [1])
        set_scale(ax, "y", bool(view.log_y), heights)
        return []
    ax.hlines(rows, 0, heights, COLOURS[0], linewidth=6)
    ax.set(ylim=(len(rows) - 0.6, -0.85), yticks=[], ylabel="")
    ax.set_xlabel(fitted(chart.y_label, inches), **PLAIN)
    ax.spines["left"].set_visible(False)
    set_scale(ax, "x", bool(view.log_y), heights)
    for row, name, height in zip(rows, points["series"], heights, strict=True):
        label = f"{fitted(name, inches - 0.6)}: {number(height, 3)}"
        ax.text(0, row - 0.27, label, transform=ax.get_yaxis_transform(), **PLAIN)
    return []


def _lines(ax: Axes, points: pd.DataFrame, named: list[str], others: int, shares: int) -> Key:
    key: Key = []
    for place, name, x, y in _each(points, named):
        kept = _extremes(y, _LINE_POINTS // shares)
        stride = 1 if len(kept) < 15 else len(kept) // 4
        style = series_style(place)
        style.update(linewidth=1.1, markevery=(place * 7 % stride, stride))
        key.append((ax.plot(x[kept], y[kept], **style)[0], name))
    if others:
        key.append((ax.plot([], [], linestyle="")[0], f"{others:,} smaller series not shown"))
    return key


def _scatter(ax: Axes, points: pd.DataFrame, named: list[str], others: int, shares: int) -> Key:
    """Large series are thinned evenly; small ones, such as the points queried, are kept whole."""
    rest = points[~points["series"].isin(named)]
    groups = [(series_style(place), name, x, y) for place, name, x, y in _each(points, named)]
    if len(rest):
        grey = {"color": _OTHERS, "marker": ".", "zorder": 1}
        groups.append((grey, f"{others:,} others", rest["x"].to_numpy(), rest["y"].to_numpy(float)))
    key: Key = []
    for style, name, x, y in groups:
        stride = -(-len(x) * len(groups) * shares // _DOTS) if len(points) * shares > _DOTS else 1
        crowded = len(x) > 100
        style.update(linestyle="", markersize=5 - 2 * crowded, alpha=1 - 0.45 * crowded)
        style.setdefault("zorder", 3 - crowded)
        key.append((ax.plot(x[::stride], y[::stride], **style)[0], name))
    return key


def _stack(ax: Axes, points: pd.DataFrame, named: list[str], others: int, shares: int) -> Key:
    steps, at = np.unique(points["x"].to_numpy(), return_inverse=True)
    layer = pd.Index(named).get_indexer(points["series"])  # -1, the last layer, if not named
    heights = np.zeros((len(named) + 1, len(steps)))
    np.add.at(heights, (layer, at), np.nan_to_num(points["y"].to_numpy(float)))
    kept = np.unique(np.linspace(0, len(steps) - 1, _STACK_POINTS // min(shares, 2)).astype(int))
    # Each point drawn is the mean of those up to it, so that what flickers gets its fair share.
    starts = np.r_[0, kept[:-1] + 1]
    heights = np.add.reduceat(heights, starts, axis=1) / (kept - starts + 1)
    names = [*named, f"{others:,} others"][: len(named) + bool(others)]
    heights, colours = heights[: len(names)], [*_FILLS[: len(named)], _OTHERS]
    areas = ax.stackplot(steps[kept], heights, colors=colours, linewidth=0)
    ax.margins(x=0, y=0)
    return list(zip(areas, names, strict=True))


def _each(points: pd.DataFrame, named: list[str]) -> list[tuple[int, str, Any, Any]]:
    rows = points.groupby("series").indices
    x, y = points["x"].to_numpy(), points["y"].to_numpy(float)
    return [(i, name, x[rows[name]], y[rows[name]]) for i, name in enumerate(named) if name in rows]


def _extremes(values: Any, most: int) -> Any:
    """The points to draw: the ends, and each stretch's extremes, so that no spike is lost."""
    if len(values) <= most:
        return np.arange(len(values))
    length = -(-2 * len(values) // most)
    stretches = np.pad(values, (0, -len(values) % length), "edge").reshape(-1, length)
    starts = np.arange(len(stretches)) * length
    found = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([[0, len(values) - 1], *found]))
