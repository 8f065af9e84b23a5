"""Our look, wherever the user's matplotlib settings are silent.

A policy has one colour, marker and line in every figure, readable without colour vision.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import rcParams, rcParamsDefault
from matplotlib.axes import Axes

from sims.results.cells import Cell

Colours = Sequence[Any] | Mapping[str, Any] | None

# From the colour-blind safe schemes of Okabe and Ito, and of Tol, without their pale yellows.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255")
GREY, GRID = "#777777", "#88888830"
# Nine markers and eight colours make 72 pairs. Plain dashes are kept for bounds.
_MARKERS = "os^DvPX<>"
_LINES = ("-", (0, (5, 1.2, 1, 1.2)), (0, (1, 1.2)), (0, (8, 1, 1, 1, 1, 1)), (0, (3, 1, 1, 1)))
_GUIDES = ((0, (6, 3)), (0, (1, 2)), (0, (8, 2, 1, 2)), (0, (3, 3)))
_FRAME = [
    key
    for key in rcParamsDefault
    if key.startswith(("axes.spines", "axes.grid", "grid.", "xtick.", "ytick."))
    or key in ("axes.facecolor", "axes.edgecolor", "axes.linewidth")
    if not key.endswith("labelsize")
]


def is_set(key: Any) -> bool:
    return bool(rcParams[key] != rcParamsDefault[key])


def preferred(key: Any, ours: Any) -> Any:
    return rcParams[key] if is_set(key) else ours


def text_colour() -> Any:
    return rcParams["text.color"]


def style_frame(ax: Axes) -> None:
    """Light lines and no ticks, unless the user's style says anything about the frame."""
    ax.spines[:].set_in_layout(False)  # they cannot stick out, and are slow to measure
    if not any(map(is_set, _FRAME)):
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color(GREY)
        ax.set_axisbelow(True)
        ax.grid(color="#E8E8E8", linewidth=0.7)
        pad = 0.45 * rcParams["font.size"]  # keeps the two labels at the corner apart
        ax.tick_params(bottom=False, left=False, length=0, pad=pad)


def series_style(number: int, label: str = "", colours: Colours = None) -> dict[str, Any]:
    cycle = list(preferred("axes.prop_cycle", [{"color": each} for each in COLOURS]))
    if colours is not None and not isinstance(colours, Mapping):
        cycle = [{"color": each} for each in colours]
    style = {
        "color": text_colour(),
        "linestyle": _LINES[number // len(cycle) % len(_LINES)],
        "marker": preferred("lines.marker", _MARKERS[number % len(_MARKERS)]),
        "markersize": preferred("lines.markersize", 0.45 * min(rcParams["font.size"], 10)),
        "markeredgewidth": preferred("lines.markeredgewidth", 0),
        "linewidth": preferred("lines.linewidth", 0.14 * min(rcParams["font.size"], 10)),
        **cycle[number % len(cycle)],
    }
    if style["marker"] in ("x", "+", "|", "_"):  # which are all edge
        style["markeredgewidth"] = rcParams["lines.markeredgewidth"]
    return style | (
        {"color": colours[label]} if isinstance(colours, Mapping) and label in colours else {}
    )


def policy_style(cell: Cell, colours: Colours = None) -> dict[str, Any]:
    return series_style(cell.cells.policies.index(cell.policy), cell.policy, colours)


def guide_style(number: int = 0) -> dict[str, Any]:
    """For a line that is theory, not measurement."""
    style = {"color": text_colour(), "linestyle": _GUIDES[number % len(_GUIDES)], "marker": ""}
    return style | {"linewidth": 0.8 * series_style(0)["linewidth"]}
