"""Final scores with their intervals, against a horizon or a parameter."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from sims.plots.scales import is_wide, set_limits, set_scale
from sims.results.cells import Cell


def draw_scores(ax: Axes, x: Any, cells: list[Cell], style: dict[str, Any]) -> Artist:
    ends = np.array([cell.estimate.interval() for cell in cells])
    gaps = np.full(len(cells), np.nan)  # one broken line draws much faster than error bars
    bars = np.column_stack([x, x, gaps]).ravel(), np.column_stack([ends, gaps]).ravel()
    ax.plot(*bars, color=style["color"], linewidth=1, alpha=0.7)
    return ax.plot(x, [cell.mean for cell in cells], **style)[0]


def fit_scores(ax: Axes, cells: list[Cell], log: bool | None, guide: Any = ()) -> None:
    means = [cell.mean for cell in cells]
    set_scale(ax, "y", is_wide(means) if log is None else log, means)
    set_limits(ax, "y", means, [*(cell.estimate.interval() for cell in cells), guide])
