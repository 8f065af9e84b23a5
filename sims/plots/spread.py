"""The spread of final scores over runs: a box for each policy, and its worst run."""

import functools
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sims.plots.layout import WIDTH, Key, Panel
from sims.plots.lettering import PLAIN, fitted
from sims.plots.scales import dress, finite, is_wide, set_limits, set_scale
from sims.plots.styles import GREY, GRID, INK, policy_style
from sims.plots.views import View
from sims.results.cells import Cell, Cells

_COLUMNS = ("q05", "q25", "median", "q75", "q95", "worst", "mean")


def panels(cells: Cells, view: View) -> list[Panel]:
    drawn = []
    for problem in view.problems(cells):
        race, left_out = view.legible(view.race(cells, problem))
        if race:
            draw = functools.partial(_draw, race, view)
            drawn.append(Panel(problem + left_out, draw, 0.34 * len(race) + 0.1, left=0.25))
    return drawn


def _draw(race: list[Cell], view: View, ax: Axes) -> Key:
    values = np.array([[getattr(cell.score, name) for name in _COLUMNS] for cell in race], float)
    q05, q25, median, q75, q95, worst, mean = values.T
    score, rows = race[0].score, np.arange(len(race))
    colours = [policy_style(cell)["color"] for cell in race]
    dress(ax, f"{score.metric} after {score.horizon:,} {score.unit}", "")
    log = is_wide(finite(mean, worst)) if view.log_x is None else view.log_x
    set_scale(ax, "x", log, values)
    set_limits(ax, "x", values)
    ax.set(ylim=(len(race) - 0.6, -0.8), yticks=[])
    ax.spines["left"].set_visible(False)

    ax.hlines(rows, *ax.get_xlim(), GRID, linewidth=0.7)
    ax.hlines(rows, q05, q95, colours, linewidth=1.2)
    ax.hlines(rows, q25, q75, colours, linewidth=7)
    marks: list[tuple[Any, str, dict[str, Any]]] = [
        (median, "median", {"marker": "|", "markersize": 9, "markeredgewidth": 1.4}),
        (mean, "mean", {"marker": "o", "markersize": 4.5, "markerfacecolor": "white"}),
        (worst, "worst run" if race[0].is_main else "largest", {"marker": "x", "markersize": 4.5}),
    ]
    key: Key = [
        (Line2D([], [], color=GREY, linewidth=7, solid_capstyle="butt"), "middle half of runs"),
        (Line2D([], [], color=GREY, linewidth=1.2), "5% to 95%"),
        *((ax.plot(x, rows, linestyle="", color=INK, **mark)[0], text) for x, text, mark in marks),
    ]
    for row, cell in enumerate(race):  # above each box, where a long label has the whole width
        label = fitted(cell.policy, WIDTH - 0.5)
        ax.text(0, row - 0.3, label, transform=ax.get_yaxis_transform(), **PLAIN)
    return key
