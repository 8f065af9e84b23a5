"""Subplots on a figure, placed by constrained layout.

Legends go below the axes, where long labels have room and a narrow screen loses nothing.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import offset_copy

from sims.plots.labels import FittedLegend, FittedText, size_in_points
from sims.plots.styles import PLAIN

Entries = list[tuple[Artist, str]]  # a legend's handles and labels
_WIDTH = 6.2  # inches, for each column of subplots


@dataclass(frozen=True)
class Subplot:
    title: str
    draw: Callable[[Axes], Entries]
    inches: float = 3.1  # the height of the axes
    lines: float = 0  # further height, which grows with the font


class WrappingLayout(ConstrainedLayoutEngine):
    """Constrained layout makes room for a label's height, but lets a long one stick out."""

    def __init__(self) -> None:
        super().__init__(w_pad=0.08, h_pad=0.08, hspace=0)
        self.texts: list[FittedText] = []

    def execute(self, fig: Figure) -> None:
        for attempt in range(3):  # wrapping moves the axes, which changes the room to wrap to
            if not sum(text.fit() for text in self.texts) and attempt:
                break
            super().execute(fig)


class ResultFigure(Figure):
    """Keeps its legends within its width, and shows itself in a notebook without pyplot."""

    fitted_legends: Sequence[FittedLegend] = ()
    legend_share = 1.0  # of the figure's width, for each

    def set_size_inches(self, w: Any, h: float | None = None, forward: bool = True) -> None:
        before = self.get_size_inches()
        super().set_size_inches(w, h, forward)
        width, height = size_in_points(self)
        for legend in self.fitted_legends if any(before != self.get_size_inches()) else ():
            legend.fit(self.legend_share * width, 0.35 * self.legend_share * height)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def on_axes(subplot: Subplot, ax: Axes) -> Figure:
    """Draw into a figure whose layout is the user's."""
    figure = ax.figure.figure
    entries, texts = _draw(subplot, ax)
    for text in texts:
        text.fit()
    if entries:  # with no layout engine, nothing would make room outside the axes
        inside = {"frameon": True, "edgecolor": "none", "framealpha": 0.7}
        place = inside if figure.get_layout_engine() is None else _below(ax)
        FittedLegend(ax, entries, **place).fit(size_in_points(ax)[0])
    return figure


def side_by_side(subplots: list[Subplot], heading: str = "", small: bool = False) -> Figure:
    """Two columns, or ``small`` ones in the width of one. Legends that agree are shared."""
    rows = [subplots[first : first + 2] for first in range(0, len(subplots), 2)]
    line, columns, layout = 1.2 * rcParams["font.size"] / 72, len(rows[0]), WrappingLayout()
    heights = [max(each.inches + each.lines * line for each in row) for row in rows]
    figure = ResultFigure((_WIDTH if small else _WIDTH * columns, sum(heights)), layout=layout)
    grid = figure.add_gridspec(len(rows), columns, height_ratios=heights)
    entries: dict[Axes, Entries] = {}
    for place, subplot in enumerate(subplots):
        ax = figure.add_subplot(grid[place])
        entries[ax], texts = _draw(subplot, ax)
        layout.texts += texts
    if heading:
        title = figure.suptitle(heading, x=0.012, ha="left", size="medium", **PLAIN)
        layout.texts.append(FittedText(title, figure, 3))

    if small or len({frozenset(label for _, label in each) for each in entries.values()}) == 1:
        handles = {label: handle for each in entries.values() for handle, label in each}
        shared = [(handle, label) for label, handle in handles.items()]
        legends = [FittedLegend(figure, shared, loc="outside lower left")] if shared else []
    else:
        legends = [FittedLegend(ax, each, **_below(ax)) for ax, each in entries.items() if each]
        figure.legend_share = 0.8 / columns

    # Only the first height is estimated, and the axes take up any error.
    width = figure.legend_share * size_in_points(figure)[0]
    tallest = sorted(legend.fit(width) / 72 + line for legend in legends)[-len(rows) :]
    figure.set_figheight(sum(heights) + sum(tallest) + line * (4.5 * len(rows) + 2 * bool(heading)))
    figure.fitted_legends = legends
    return figure


def _draw(subplot: Subplot, ax: Axes) -> tuple[Entries, list[FittedText]]:
    earlier = len(ax.texts)
    entries = subplot.draw(ax)
    title = ax.set_title(subplot.title, loc="left", y=1, size="medium", **PLAIN)
    labels = [ax.xaxis.label, *(each.yaxis.label for each in (ax, *ax.child_axes))]
    lines = {title: 3} | dict.fromkeys(labels, 2) | dict.fromkeys(ax.texts[earlier:], 1)
    return entries, [FittedText(text, ax, most) for text, most in lines.items()]


def _below(ax: Axes) -> dict[str, Any]:
    """A legend's place, clear of the tick labels and two lines of label."""
    drop = 4 + 3.6 * ax.xaxis.label.get_fontproperties().get_size_in_points()
    below = offset_copy(ax.transAxes, ax.figure.figure, y=-drop, units="points")
    return {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": below}
