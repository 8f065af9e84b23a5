"""Panels, titles and legends on a figure.

Everything is placed in inches, from counts of lines. A layout engine would draw each figure twice.
Legends go below the axes, where long labels have room and a narrow screen loses nothing.
"""

import io
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from sims.plots.lettering import LINE_HEIGHT, PLAIN, fitted, text_width
from sims.plots.styles import FONT_SIZE

Key = list[tuple[Artist, str]]  # a legend's handles and labels
WIDTH = 5.6
_BELOW, _EDGE, _HANDLE = 0.48, 0.08, 0.55
_ROW, _WRAPPED_ROW = 1.14 * LINE_HEIGHT, 2.36 * LINE_HEIGHT


@dataclass(frozen=True)
class Panel:
    title: str
    draw: Callable[[Axes], Key]
    height: float = 2.8
    left: float = 0.72
    right: float = 0.22


class Sheet(Figure):
    """A figure that shows itself in a notebook, though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=120)
        return image.getvalue()


def on_axes(panel: Panel, ax: Axes) -> Figure:
    """Draw into a figure whose layout is the user's."""
    figure = ax.figure.figure
    inches = ax.get_position().width * figure.get_figwidth()
    key = panel.draw(ax)
    ax.set_title(fitted(panel.title, inches, 3), loc="left", **PLAIN)
    key = [(handle, fitted(text, inches, 2)) for handle, text in key]
    if key and figure.get_layout_engine() is None:  # nothing would make room outside the axes
        _legend(ax, key, ncols=1 + len(key) // 16, frameon=True, edgecolor="none", framealpha=0.7)
    elif key:
        below = ax.transAxes + ScaledTranslation(0, -_BELOW, figure.dpi_scale_trans)
        columns = max(1, min(3, int(inches / (_HANDLE + max(text_width(t) for _, t in key)))))
        _legend(
            ax, key, loc="upper left", ncols=columns, bbox_to_anchor=(0, 0), bbox_transform=below
        )
    return figure


def side_by_side(panels: list[Panel], heading: str = "", small: bool = False) -> Figure:
    """Panels in two columns. ``small`` ones share one panel's width, and one legend."""
    columns = min(2, len(panels))
    cell_width = WIDTH / columns if small else WIDTH
    figure = Sheet(figsize=(cell_width * columns, 4))
    axes = [figure.add_axes((0, 0, 1, 1)) for _ in panels]
    for ax, panel in zip(axes, panels, strict=True):  # before drawing, which may count ticks
        inner = cell_width - panel.left - panel.right
        ax.set_position((0, 0, inner / figure.get_figwidth(), panel.height / 4))
    keys = [panel.draw(ax) for ax, panel in zip(axes, panels, strict=True)]
    if small:
        shared = {text: handle for key in keys for handle, text in key}
        keys = [[] for _ in keys]
        keys[(len(keys) - 1) // columns * columns] = [(h, text) for text, h in shared.items()]

    heading = fitted(heading, WIDTH - 2 * _EDGE, 3)
    titles = [fitted(panel.title, cell_width - 0.3, 3) for panel in panels]
    legends = [_arranged(key) for key in keys]
    tops, depth = [], _EDGE + _height(heading) + 0.06 * bool(heading)
    for first in range(0, len(panels), columns):
        row = range(first, min(first + columns, len(panels)))
        depth += max(_height(titles[i]) for i in row) + 0.1
        tops += [depth] * len(row)
        depth += max(panels[i].height + _BELOW + legends[i][2] for i in row) + _EDGE
    width = cell_width * columns
    figure.set_size_inches(width, depth)

    if heading:
        figure.text(_EDGE / width, 1 - _EDGE / depth, heading, va="top", **PLAIN)
    for i, (ax, panel, top) in enumerate(zip(axes, panels, tops, strict=True)):
        start, inner = i % columns * cell_width, cell_width - panel.left - panel.right
        bottom = 1 - (top + panel.height) / depth
        ax.set_position(((start + panel.left) / width, bottom, inner / width, panel.height / depth))
        indent = min(panel.left, cell_width - 0.2 - text_width(titles[i]))
        ax.set_title(titles[i], loc="left", x=(indent - panel.left) / inner, y=1, **PLAIN)
        key, legend_columns, _ = legends[i]
        if key:
            corner = (start + 0.15) / width, bottom - _BELOW / depth
            anchor = {"bbox_to_anchor": corner, "bbox_transform": figure.transFigure}
            _legend(ax, key, loc="upper left", ncols=legend_columns, **anchor)
    return figure


def _height(text: str) -> float:
    return len(text.splitlines()) * LINE_HEIGHT


def _arranged(key: Key) -> tuple[Key, int, float]:
    """A legend's wrapped labels, its number of columns and its height."""
    key = [(handle, fitted(text, WIDTH - 0.2 - _HANDLE, 2)) for handle, text in key]
    widths = [text_width(text) + _HANDLE for _, text in key]
    for columns in range(min(4, len(key)), 1, -1):
        rows, longer = divmod(len(key), columns)  # matplotlib makes the first columns the longer
        edges = [column * rows + min(column, longer) for column in range(columns + 1)]
        if sum(max(widths[a:b]) for a, b in itertools.pairwise(edges)) <= WIDTH - 0.1:
            return key, columns, math.ceil(len(key) / columns) * _ROW
    return key, 1, sum(_WRAPPED_ROW if "\n" in text else _ROW for _, text in key)


def _legend(ax: Axes, key: Key, **place: Any) -> None:
    # Labels are set afterwards: matplotlib before 3.10 drops one that starts with an underscore.
    spacing: dict[str, Any] = {
        "borderpad": 0,
        "labelspacing": 0.3,
        "handlelength": 2.6,
        "columnspacing": 1.2,
    }
    handles = [handle for handle, _ in key]
    legend = ax.legend(
        handles, ["x"] * len(key), fontsize=FONT_SIZE, **spacing, **{"frameon": False} | place
    )
    for text, (_, label) in zip(legend.get_texts(), key, strict=True):
        text.set(text=label, **PLAIN)
