"""Titles, labels and legends, wrapped to the room that they have. Lengths are in points."""

import functools
import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from sims.components import Floats
from sims.plots.styles import PLAIN
from sims.report.markup import one_line

_STYLE = {"frameon": False, "borderpad": 0, "labelspacing": 0.3}
_SPACING = {"handlelength": 2.6, "handletextpad": 0.6, "columnspacing": 1.2}  # in ems


class FittedText:
    """Remembers the whole of a text, so that it can be wrapped again for another size."""

    def __init__(self, text: Text, within: Axes | Figure, lines: int) -> None:
        self.text, self.within, self.lines = text, within, lines
        self.whole = self.shown = text.get_text()

    def fit(self) -> bool:
        """Wrap it, unless the user has put another text in its place. True if that changed it."""
        if (before := self.shown) == self.text.get_text():
            room = size_in_points(self.within)[int(self.text.get_rotation() == 90)]
            self.shown = wrapped(self.whole, self.text.get_fontproperties(), room, self.lines)
            self.text.set_text(self.shown)
        return self.shown != before


class FittedLegend:
    """Made anew for each size, since matplotlib cannot change a legend's columns."""

    def __init__(
        self, parent: Axes | Figure, entries: list[tuple[Artist, str]], **place: Any
    ) -> None:
        self.parent, self.font = parent, FontProperties(size=rcParams["legend.fontsize"])
        self.handles, self.labels = zip(*entries, strict=True)
        self.style: dict[str, Any] = _STYLE | _SPACING | place
        self.legend: Legend | None = None

    def fit(self, width: float, height: float = math.inf) -> float:
        """Use smaller type if it would be taller than ``height``. Returns about its height."""
        if self.legend is not None:
            if self.legend not in self.parent.get_children():  # the user has removed it
                return 0
            self.legend.remove()
        font = self.font.copy()
        for scale in 1, 0.85, 0.7:
            font.set_size(scale * self.font.get_size_in_points())
            labels, columns = _in_columns(self.labels, font, width)
            lines = sum(1 + label.count("\n") for label in labels[::columns])
            if (needed := 1.45 * lines * font.get_size_in_points()) <= height:
                break
        blanks = ["x"] * len(labels)  # matplotlib before 3.10 drops a label that starts with "_"
        self.legend = self.parent.legend(
            self.handles, blanks, ncols=columns, prop=font, **self.style
        )
        for text, label in zip(self.legend.get_texts(), labels, strict=True):
            text.set(text=label, **PLAIN)
        return needed


def _in_columns(labels: Sequence[str], font: FontProperties, width: float) -> tuple[list[str], int]:
    """A legend's wrapped labels, and the number of columns that gives it the fewest rows."""
    handle = sum(_SPACING.values()) * font.get_size_in_points()
    labels = [wrapped(label, font, width - handle, 2) for label in labels]
    widths = [handle + text_width(label, font) for label in labels]
    counts = {math.ceil(len(labels) / rows) for rows in range(1, len(labels))}
    fitting = [n for n in counts if sum(map(max, np.array_split(widths, n))) <= width]
    return labels, max(fitting, default=1)


def wrapped(text: str, font: FontProperties, points: float, lines: int) -> str:
    """What does not fit goes from the middle of the last line: labels often differ at the end."""
    text = shown = one_line(text)
    columns = len(text)
    while columns > 4 and (width := text_width(shown, font)) > points:
        columns = max(4, int(columns * points / width))
        rows = textwrap.wrap(text, columns)
        if len(rows) > lines:
            rest, half = " ".join(rows[lines - 1 :]), (columns - 1) // 2
            rows[lines - 1 :] = [f"{rest[:half]}…{text[-half:]}"]
        shown = "\n".join(rows)
    return shown


def size_in_points(box: Axes | Figure) -> Floats:
    return np.divide(box.bbox.size, box.figure.dpi / 72)


def text_width(text: str, font: FontProperties) -> float:
    """With 4% to spare for hinting."""
    ems = max(_ems(line, findfont(font)) for line in text.split("\n"))
    return 1.04 * ems * font.get_size_in_points()


@functools.lru_cache(4096)
def _ems(line: str, font_file: str) -> float:
    line = re.sub(r"[^\x00-\u052f]", "W", line)  # a browser draws scripts that the font may lack
    font = FontProperties(fname=font_file, size=1)
    return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]
