"""One look for each policy, the same in every figure and readable without colour vision."""

from typing import Any

from sims.results.cells import Cell

# From the colour-blind safe schemes of Okabe and Ito, and of Tol, without their pale yellows.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255")
INK, GREY, GRID = "#222222", "#777777", "#E8E8E8"
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False, "color": INK}  # for users' text
# Nine markers and eight colours make 72 pairs. Plain dashes are kept for bounds.
_MARKERS = "os^DvPX<>"
_LINES = ("-", (0, (5, 1.2, 1, 1.2)), (0, (1, 1.2)), (0, (8, 1, 1, 1, 1, 1)), (0, (3, 1, 1, 1)))
_GUIDES = ((0, (6, 3)), (0, (1, 2)), (0, (8, 2, 1, 2)), (0, (3, 3)))


def series_style(number: int) -> dict[str, Any]:
    return {
        "color": COLOURS[number % len(COLOURS)],
        "linestyle": _LINES[number // len(COLOURS) % len(_LINES)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "markersize": 4.5,
        "markeredgewidth": 0,
        "linewidth": 1.4,
    }


def policy_style(cell: Cell) -> dict[str, Any]:
    return series_style(cell.cells.policies.index(cell.policy))


def guide_style(number: int = 0) -> dict[str, Any]:
    """For a line that is theory, not measurement."""
    return {"color": INK, "linewidth": 1.1, "linestyle": _GUIDES[number % len(_GUIDES)]}
