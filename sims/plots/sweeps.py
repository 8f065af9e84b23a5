"""Final score against swept parameters: a line for one, a heat map for two."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.text import Text

from sims.errors import InputError
from sims.plots.labels import size_in_points, text_width
from sims.plots.layout import Entries, Subplot
from sims.plots.options import PlotOptions
from sims.plots.points import draw_scores, fit_scores
from sims.plots.scales import finite, is_wide, label_axes, set_levels, set_scale
from sims.plots.styles import preferred, series_style, text_colour
from sims.report.numbers import number
from sims.results.cells import Cell, Cells, best_first

Settings = dict[Cell, dict[str, str]]  # each cell's swept values, by parameter


@dataclass(frozen=True)
class SweptGroup:
    """One group's settings, under each label of the side that is held still."""

    side: str
    group: str
    parameters: list[str]
    held: dict[str, Settings]


class _Score(Text):
    """A number in a heat map, shown only while its square can hold it."""

    def get_visible(self) -> bool:
        assert isinstance(self.axes, Axes)
        font, square = self.get_fontproperties(), size_in_points(self.axes) / self.axes.viewLim.size
        size = text_width(self.get_text(), font), 1.2 * font.get_size_in_points()
        return super().get_visible() and all(size < square)


def find_sweeps(cells: Cells, options: PlotOptions) -> list[SweptGroup]:
    at = {
        (p, cell.policy): cell for p in options.problems(cells) for cell in options.race(cells, p)
    }
    groups: dict[tuple[str, str], dict[str, Settings]] = {}
    values: dict[tuple[str, str], dict[str, set[str]]] = {}
    for row in _rows(cells, options).itertuples():
        if (cell := at.get((row.problem, row.policy))) and options.name in (None, row.group):
            still = row.problem if row.side == "policy" else row.policy
            settings = groups.setdefault((row.side, row.group), {}).setdefault(still, {})
            settings.setdefault(cell, {})[row.parameter] = row.value
            taken = values.setdefault((row.side, row.group), {})
            taken.setdefault(row.parameter, set()).add(row.value)
    return [
        SweptGroup(*group, varied, held)
        for group, held in groups.items()
        if (varied := [name for name, taken in values[group].items() if len(taken) > 1])
    ]


def _rows(cells: Cells, options: PlotOptions) -> pd.DataFrame:
    """The result's sweeps, or one made of the numbers that the user gives its problems."""
    if options.against is None:
        return cells.result.sweeps
    if not all(isinstance(x, Real) and np.isfinite(float(x)) for x in options.against.values()):
        raise InputError("against should give a finite number for each problem's label")
    rows = [
        (problem, policy, "problem", "", "the number given", f"{value:.15g}")
        for problem, value in options.against.items()
        for policy in cells.policies
    ]
    return pd.DataFrame(rows, columns=cells.result.sweeps.columns)


def subplots(cells: Cells, options: PlotOptions) -> list[Subplot]:
    drawn = []
    for sweep in find_sweeps(cells, options):
        names = sweep.parameters
        if sweep.side == "problem" and len(names) == 1:
            race, left_out = options.legible([next(iter(each)) for each in sweep.held.values()])
            lines = {cell.policy: sweep.held[cell.policy] for cell in race}
            draw = functools.partial(_draw_lines, lines, sweep, options)
            drawn.append(Subplot(sweep.group + left_out, draw))
            continue
        for still, settings in sweep.held.items():
            title = " on ".join([sweep.group, still][:: 1 if sweep.side == "policy" else -1])
            if len(names) == 1:
                draw = functools.partial(_draw_lines, {sweep.group: settings}, sweep, options)
                drawn.append(Subplot(title, draw))
            else:
                title += f"; the least over {', '.join(names[2:])}" * (len(names) > 2)
                drawn.append(
                    Subplot(title, functools.partial(_draw_map, settings, names, options), 3.5)
                )
    return (
        drawn if len(drawn) == 1 else [replace(each, draw=_in_brief(each.draw)) for each in drawn]
    )


def _in_brief(draw: Callable[[Axes], Entries]) -> Callable[[Axes], Entries]:
    """For a legend that several panels share, each with its own lowest setting."""
    return lambda ax: [
        (h, "lowest" if text.startswith("lowest: ") else text) for h, text in draw(ax)
    ]


def _draw_lines(
    lines: dict[str, Settings], sweep: SweptGroup, options: PlotOptions, ax: Axes
) -> Entries:
    (name,) = sweep.parameters
    every = {cell: values for settings in lines.values() for cell, values in settings.items()}
    levels, numbers = _levels(every, name)
    label_axes(ax, name, _score_label(list(every)))
    if numbers is None:
        set_levels(ax.xaxis, [_rounded(level) for level in levels])
    else:
        log = numbers.min() > 0 and is_wide(numbers) and np.median(numbers) < numbers.mean() / 1.2
        set_scale(ax, "x", bool(log) if options.log_x is None else options.log_x, numbers)
    spots = dict(zip(levels, range(len(levels)) if numbers is None else numbers, strict=True))
    entries: Entries = []
    for label, settings in lines.items():
        x = {cell: spots[values[name]] for cell, values in settings.items() if name in values}
        line = sorted(x, key=x.__getitem__)
        place = line[0].cells.policies.index(label) if sweep.side == "problem" else 0
        style = series_style(place, label, options.look.colours)
        style |= {"linestyle": ""} if numbers is None else {}
        entries.append((draw_scores(ax, [x[cell] for cell in line], line, style, options), label))
    best = min(every, key=best_first)
    if sweep.side == "policy" and best.is_main:
        ring = ax.plot(
            spots[every[best][name]], best.mean, "o", ms=11, mfc="none", color=text_colour()
        )[0]
        entries.append((ring, _lowest(every[best])))
    fit_scores(ax, list(every), options.log_y, options)
    return entries


def _draw_map(settings: Settings, names: list[str], options: PlotOptions, ax: Axes) -> Entries:
    (columns, _), (rows, _) = (_levels(settings, name) for name in names[:2])
    spots = {
        cell: (rows.index(values[names[1]]), columns.index(values[names[0]]))
        for cell, values in settings.items()
        if {*names[:2]} <= {*values}
    }
    grid = np.full((len(rows), len(columns)), np.nan)
    for cell, spot in spots.items():
        grid[spot] = np.fmin(grid[spot], cell.mean)
    scores = finite(grid) if len(finite(grid)) else np.zeros(1)
    log = bool(scores.min() > 0) and (is_wide(scores) if options.log_y is None else options.log_y)
    norm = (LogNorm if log else Normalize)(scores.min(), scores.max())
    label_axes(ax, names[0], names[1])
    ax.grid(False)
    edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    mesh = ax.pcolormesh(
        *edges,
        grid,
        norm=norm,
        cmap=preferred("image.cmap", "viridis_r"),
        edgecolors="face",
        lw=0.3,
    )
    for axis, levels in (ax.xaxis, columns), (ax.yaxis, rows):
        set_levels(axis, [_rounded(level) for level in levels])
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
    set_scale(bar.ax, "y", log, scores)
    bar.set_label(_score_label(list(settings)))
    if len(columns) <= 8 and len(rows) <= 12:
        centred: Any = {"ha": "center", "va": "center", "in_layout": False}
        for row, column in np.argwhere(np.isfinite(grid)):
            is_dark = np.dot(mesh.to_rgba(grid[row, column])[:3], [0.3, 0.6, 0.1]) < 0.5
            colour = {"color": "white" if is_dark else "black"}
            ax.add_artist(_Score(column, row, number(grid[row, column], 3), **centred | colour))
    best = min(spots, key=best_first)
    if not best.is_main:
        return []
    x, y = spots[best][1] + np.array([-1, 1, 1, -1, -1]) / 2, spots[best][0]
    frame = ax.plot(x, y + np.array([-1, -1, 1, 1, -1]) / 2, color=text_colour(), clip_on=False)[0]
    return [(frame, _lowest(settings[best]))]


def _lowest(values: dict[str, str]) -> str:
    return "lowest: " + ", ".join(f"{name} = {value}" for name, value in values.items())


def _levels(settings: Settings, name: str) -> tuple[list[str], Any]:
    """A parameter's values in order, and the same as numbers if they all are."""
    result = next(iter(settings)).cells.result
    taken = {values[name] for values in settings.values() if name in values}
    levels = [v for v in dict.fromkeys([*result.sweeps["value"], *sorted(taken)]) if v in taken]
    numbers = pd.to_numeric(pd.Series(levels), errors="coerce").to_numpy(float)
    if not np.isfinite(numbers).all():
        return levels, None
    return [levels[i] for i in numbers.argsort()], np.sort(numbers)


def _rounded(value: str) -> str:
    try:
        return number(float(value), 3) if len(value) > 6 else value
    except ValueError:
        return value


def _score_label(cells: list[Cell]) -> str:
    score = cells[0].score
    if len({cell.score.horizon for cell in cells}) > 1:
        return f"final {score.metric}"
    return f"{score.metric} after {score.horizon:,} {score.unit}"
