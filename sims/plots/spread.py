"""The spread of final scores over runs: a box for each policy, and its worst run."""

import functools
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sims.plots.layout import Entries, Subplot
from sims.plots.options import PlotOptions
from sims.plots.scales import finite, is_wide, label_axes, name_rows, set_limits, set_scale
from sims.plots.styles import GREY, GRID, policy_style, text_colour
from sims.results.cells import Cell, Cells

_COLUMNS = ("q05", "q25", "median", "q75", "q95", "worst", "mean")


def subplots(cells: Cells, options: PlotOptions) -> list[Subplot]:
    return [
        Subplot(
            title, functools.partial(_draw, race, options), 0.17 * len(race), 1.2 * len(race) + 1
        )
        for title, race in options.legible_races(cells)
    ]


def _draw(race: list[Cell], options: PlotOptions, ax: Axes) -> Entries:
    values = np.array([[getattr(cell.score, name) for name in _COLUMNS] for cell in race], float)
    q05, q25, median, q75, q95, worst, mean = values.T
    score, rows = race[0].score, np.arange(len(race))
    colours = [policy_style(cell, options.look.colours)["color"] for cell in race]
    label_axes(ax, f"{score.metric} after {score.horizon:,} {score.unit}", "")
    log = is_wide(finite(mean, worst)) if options.log_x is None else options.log_x
    set_scale(ax, "x", log, values)
    set_limits(ax, "x", values)
    name_rows(ax, [cell.policy for cell in race])

    ax.hlines(rows, *ax.get_xlim(), GRID, linewidth=0.7)
    ax.hlines(rows, q05, q95, colours, linewidth=1.2)
    ax.hlines(rows, q25, q75, colours, linewidth=7)
    marks: list[tuple[Any, str, dict[str, Any]]] = [
        (median, "median", {"marker": "|", "markersize": 9, "markeredgewidth": 1.4}),
        (mean, "mean", {"marker": "o", "markersize": 4.5, "markerfacecolor": ax.get_facecolor()}),
        (worst, "worst run" if race[0].is_main else "largest", {"marker": "x", "markersize": 4.5}),
    ]
    return [
        (Line2D([], [], color=GREY, linewidth=7, solid_capstyle="butt"), "middle half of runs"),
        (Line2D([], [], color=GREY, linewidth=1.2), "5% to 95%"),
        *(
            (ax.plot(x, rows, linestyle="", color=text_colour(), **mark)[0], text)
            for x, text, mark in marks
        ),
    ]
