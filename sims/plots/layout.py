"""Subplots on a figure, placed by constrained layout.

Legends go below the axes, where long labels have room and a narrow screen loses nothing.
"""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import offset_copy

from sims.errors import InputError
from sims.plots.labels import FittedLegend, FittedText, size_in_points
from sims.plots.options import Look
from sims.plots.styles import is_set, preferred, style_frame
from sims.report.maths import Typesetter

Entries = list[tuple[Artist, str]]  # a legend's handles and labels
SLOPE = ": last slope "  # in a legend's label
_WIDTH = 6.2  # inches, for each column of subplots
_NARROW, _SMALL_TYPE = 4.0, 8.0  # a column under so many inches gets type of so many points


@dataclass(frozen=True)
class Subplot:
    title: str
    draw: Callable[[Axes], Entries]
    inches: float = 3.1  # the height of the axes
    lines: float = 0  # further height, which grows with the font


class WrappingLayout(ConstrainedLayoutEngine):
    """Constrained layout makes room for a label's height, but lets a long one stick out."""

    def __init__(self) -> None:
        super().__init__(w_pad=(pad := 0.008 * rcParams["font.size"]), h_pad=pad, hspace=0)
        self.texts: list[FittedText] = []

    def execute(self, fig: Figure) -> None:
        for attempt in range(3):  # wrapping moves the axes, which changes the room to wrap to
            if not sum(text.fit() for text in self.texts) and attempt:
                break
            super().execute(fig)


class ResultFigure(Figure):
    """Suits its type and legend to its size, and shows itself in a notebook without pyplot."""

    fitted_legend: FittedLegend | None = None
    panels: Sequence[Axes] = ()
    columns = 1
    may_shrink = False  # its font size, if the user has not set one

    def set_size_inches(self, w: Any, h: float | None = None, forward: bool = True) -> None:
        before = self.get_size_inches()
        super().set_size_inches(w, h, forward)
        if any(before != self.get_size_inches()):
            self.suit_width()
            if self.fitted_legend:
                width, height = size_in_points(self)
                self.fitted_legend.fit(0.97 * width, 0.35 * height)

    def suit_width(self) -> None:
        column = self.get_figwidth() / self.columns
        if self.may_shrink and column < _NARROW:
            self.may_shrink = False
            for text in self.findobj(Text):
                text.set_fontsize(min(float(text.get_fontsize()), _SMALL_TYPE))
            for ax in self.findobj(Axes):
                ax.tick_params(labelsize=_SMALL_TYPE)
            if self.fitted_legend:
                self.fitted_legend.font.set_size(_SMALL_TYPE)
        for place, ax in enumerate(self.panels):  # narrow panels have room for a label once
            first = self.panels[place - place % self.columns]
            is_repeat = ax is not first and ax.get_ylabel().split() == first.get_ylabel().split()
            ax.yaxis.label.set_visible(not (is_repeat and column < 2.5))

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def on_axes(subplot: Subplot, ax: Axes, look: Look, typesetter: Typesetter) -> Figure:
    """Draw into a figure whose layout and frame are the user's."""
    figure, (subplot,) = ax.figure.figure, _titled([subplot], "", look)[0]
    entries, texts = _draw(subplot, ax, look, typesetter)
    engine, (width, height) = figure.get_layout_engine(), size_in_points(ax)
    if entries and look.legend:
        if look.legend is not True or engine is None:  # nothing would make room outside the axes
            _inside(ax, entries, look, typesetter).fit(width, height / 2)
        elif isinstance(engine, ConstrainedLayoutEngine) and len(figure.axes) > 1:
            _share(figure, entries, typesetter)
        else:
            FittedLegend(ax, entries, typesetter, **_below(ax)).fit(width, 0.45 * height)
    if engine is not None:  # which moves every panel, and so changes the room for their texts
        (every := vars(figure).setdefault("_regretlab_texts", [])).extend(texts)
        engine.execute(figure)
        for text in every:
            text.fit()
    return figure


def _share(figure: Figure, entries: Entries, typesetter: Typesetter) -> None:
    """Add to the one legend under all the panels that we have drawn in a user's figure."""
    earlier: FittedLegend | None = vars(figure).get("_regretlab_legend")
    if earlier and earlier.legend in figure.legends:
        earlier.legend.remove()
        entries = [*zip(earlier.handles, earlier.labels, strict=True), *entries]
    legend = FittedLegend(figure, _distinct(entries), typesetter, loc="outside lower left")
    width, height = size_in_points(figure)
    legend.fit(0.97 * width, 0.25 * height)
    vars(figure)["_regretlab_legend"] = legend


def side_by_side(
    subplots: list[Subplot],
    look: Look,
    typesetter: Typesetter,
    heading: str = "",
    small: bool = False,
) -> Figure:
    """Panels in rows, or ``small`` ones in the width of one. They share one legend."""
    subplots, heading = _titled(subplots, heading, look)
    size = np.ravel(preferred("figure.figsize", []) if look.size is None else look.size)
    is_row = len(subplots) == 3 and not small and not any(each.lines for each in subplots)
    is_column = len(size) and size[0] < _NARROW and not small
    columns = min(look.columns or (1 if is_column else 3 if is_row else 2), len(subplots))
    width = size[0] if len(size) else _WIDTH if small else min(_WIDTH * columns, 2 * _WIDTH)
    is_narrow = len(size) and width / columns < _NARROW and not is_set("font.size")
    with rc_context({"font.size": _SMALL_TYPE} if is_narrow else {}):
        figure = _laid_out(subplots, look, typesetter, heading, small, width, columns)
    if len(size) > 1:
        figure.set_size_inches(*size)
    return figure


def _laid_out(
    subplots: list[Subplot],
    look: Look,
    typesetter: Typesetter,
    heading: str,
    small: bool,
    width: float,
    columns: int,
) -> Figure:
    rows = [subplots[first : first + columns] for first in range(0, len(subplots), columns)]
    line, layout = 1.2 * rcParams["font.size"] / 72, WrappingLayout()
    tallest_plot = max(0.55 * width / columns, 1.1)
    heights = [
        max(
            each.inches + each.lines * line if each.lines else min(each.inches, tallest_plot)
            for each in row
        )
        for row in rows
    ]
    figure = ResultFigure((width, sum(heights)), layout=layout)
    grid = figure.add_gridspec(len(rows), columns, height_ratios=heights)
    entries: dict[Axes, Entries] = {}
    for place, subplot in enumerate(subplots):
        style_frame(ax := figure.add_subplot(grid[place]))
        for axis in ax.xaxis, ax.yaxis:  # ticks are made later, perhaps under other settings
            font = FontProperties(size=rcParams[f"{axis.axis_name}tick.labelsize"])  # type: ignore[index]
            axis.set_tick_params(labelsize=font.get_size_in_points())
        entries[ax], texts = _draw(subplot, ax, look, typesetter)
        layout.texts += texts
    if heading:
        title = figure.suptitle(
            heading, x=0.012, ha="left", size=preferred("figure.titlesize", "medium")
        )
        layout.texts.append(FittedText(title, figure, 3, typesetter))

    every = [entry for each in entries.values() for entry in each]
    agree = len({frozenset(label for _, label in each) for each in entries.values()}) == 1
    if every and isinstance(look.legend, str):
        for ax in list(entries)[:1] if agree else filter(entries.get, entries):
            _inside(ax, entries[ax], look, typesetter).fit(0.75 * 72 * width / columns)
    # Only the first height is estimated, and the axes take up any error.
    height, legend = sum(heights) + line * (4.5 * len(rows) + 2 * bool(heading)), None
    if every and look.legend is True:
        legend = FittedLegend(figure, _distinct(every), typesetter, loc="outside lower left")
        height += legend.fit(0.97 * 72 * width) / 72 + line
    figure.set_figheight(height)
    figure.fitted_legend, figure.panels, figure.columns = legend, list(entries), columns
    figure.suit_width()
    figure.may_shrink = not any(
        is_set(key)
        for key in rcParams
        if key.endswith(("font.size", "fontsize", "labelsize", "titlesize"))
    )
    return figure


def _titled(subplots: list[Subplot], heading: str, look: Look) -> tuple[list[Subplot], str]:
    """With the titles, and the figure's heading, that the user asks for."""
    titles = look.title
    if titles is None:
        return subplots, heading
    if isinstance(titles, str):
        if titles and len(subplots) > 1:
            return subplots, titles
        titles = [titles] * len(subplots)
    if len(titles) != len(subplots):
        raise InputError(f"title should be one text, or a list of {len(subplots)}: one a panel")
    return [replace(each, title=text) for each, text in zip(subplots, titles, strict=True)], ""


def _draw(
    subplot: Subplot, ax: Axes, look: Look, typesetter: Typesetter
) -> tuple[Entries, list[FittedText]]:
    earlier = len(ax.texts)
    entries = subplot.draw(ax)
    for axis, text in (ax.xaxis, look.x_label), (ax.yaxis, look.y_label):
        if text is not None:
            axis.set_label_text(text)
    style = {"loc": preferred("axes.titlelocation", "left"), "y": preferred("axes.titley", 1)}
    title = ax.set_title(subplot.title, size=preferred("axes.titlesize", "medium"), **style)
    labels = [ax.xaxis.label, *(each.yaxis.label for each in (ax, *ax.child_axes))]
    lines = {title: 3} | dict.fromkeys(labels, 2) | dict.fromkeys(ax.texts[earlier:], 1)
    return entries, [FittedText(text, ax, most, typesetter) for text, most in lines.items()]


def _distinct(entries: Entries) -> Entries:
    """Each label once, unless it stands for several colours. Slopes are listed panel by panel."""
    merged: dict[tuple[str, str], tuple[Artist, str]] = {}
    for handle, label in entries:
        name, _, slope = label.partition(SLOPE)
        key = name, str(handle.get_color()) if isinstance(handle, Line2D) else ""
        if slope and key in merged:
            slopes = re.sub(r" \(.*?\)", "", f"{merged[key][1].partition(SLOPE)[2]}, {slope}")
            label = name + SLOPE + slopes
        merged[key] = handle, label
    return list(merged.values())


def _inside(ax: Axes, entries: Entries, look: Look, typesetter: Typesetter) -> FittedLegend:
    frame = {
        "frameon": rcParams["legend.frameon"],
        "edgecolor": preferred("legend.edgecolor", "none"),
    }
    place = {"loc": look.legend} if isinstance(look.legend, str) else {}
    return FittedLegend(ax, entries, typesetter, **frame | place)


def _below(ax: Axes) -> dict[str, Any]:
    """A legend's place, clear of the tick labels and two lines of label."""
    drop = 4 + 3.6 * ax.xaxis.label.get_fontproperties().get_size_in_points()
    below = offset_copy(ax.transAxes, ax.figure.figure, y=-drop, units="points")
    return {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": below}
