"""Mean curves with their bands, proven bounds and reference lines."""

import functools
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from sims.components import Floats
from sims.plots.layout import Entries, Subplot
from sims.plots.options import PlotOptions
from sims.plots.scales import dress, finite, is_wide, set_limits, set_scale
from sims.plots.styles import GREY, guide_style, policy_style
from sims.results.cells import Cell, Cells
from sims.results.estimates import student_quantile

_BAND_POINTS = 70


def subplots(cells: Cells, options: PlotOptions) -> list[Subplot]:
    races = options.legible_races(cells)
    return [Subplot(title, functools.partial(_draw, race, options)) for title, race in races]


def _draw(race: list[Cell], options: PlotOptions, ax: Axes) -> Entries:
    """The axis fits the curves, and a far bound runs off it, unless the metric is "bound"."""
    if options.metric == "bound":
        policies = {cell.policy for cell in race}
        race = [cell for cell in race[0].cells.race(*race[0].place) if cell.policy in policies]
    score = race[0].score
    bounds = {c: b for c in race if c.is_main and (b := c.other("bound")) and len(_values(b))}
    sizes = [_size(cell) for cell in race]
    if options.metric == "bound":
        sizes += [_values(bound)[-1] for bound in bounds.values()]
    log_x, log_y = bool(options.log_x), is_wide(sizes) if options.log_y is None else options.log_y
    # The first steps would stretch a log scale over decades that a linear x axis has no room for.
    start = score.horizon / 50 if log_y and not log_x else 0

    def seen(cell: Cell, values: Floats) -> Floats:
        return values[cell.curve("step") >= min(start, cell.curve("step")[-1])]

    means = finite(*(seen(cell, cell.curve("mean")) for cell in race))
    dress(ax, score.unit, score.metric)
    set_scale(ax, "x", log_x, [1])
    set_scale(ax, "y", log_y, sizes)
    ax.set_xlim(race[0].curve("step")[0] * log_x, score.horizon + (score.horizon == 1) * log_x)

    entries: Entries = []
    edges = []
    for place, cell in enumerate(race):
        style, steps, mean = policy_style(cell), cell.curve("step"), cell.curve("mean")
        marked = _spaced(steps, log_x, (np.arange(4) + 0.15 + 0.8 * (place * 0.618 % 1)) / 4)
        (line,) = ax.plot(steps, mean, markevery=marked, zorder=3 - place / len(race), **style)
        entries.append((line, cell.policy))
        if cell.score.runs > 1:
            reach = student_quantile(cell.score.runs) * cell.curve("stderr")
            edges += [seen(cell, mean - reach), seen(cell, mean + reach)]
            shade = to_rgba(style["color"], min(0.16, 1.5 / len(race)))  # many would turn to mud
            _band(ax, steps, mean, reach, log_x, shade)
    limits = [seen(bound, bound.curve("mean")) for bound in bounds.values()]
    for cell, bound in bounds.items():
        colour = policy_style(cell)["color"]
        ax.plot(bound.curve("step"), bound.curve("mean"), "--", color=colour, linewidth=1)

    guides = []
    for number, (label, steps, values) in enumerate(_references(race[0])):
        entries.append((ax.plot(steps, values, **guide_style(number))[0], label))
        guides.append(values[steps >= score.horizon / 50])
    shown = finite(means, *limits) if options.metric == "bound" else means
    set_limits(ax, "y", shown, [finite(*edges), *guides, *sorted(limits, key=_top)])
    if bounds:
        beyond = any(_top(each) > ax.get_ylim()[1] for each in limits)
        label = "proven bound" + " (runs off the top)" * beyond
        entries.append((Line2D([], [], linestyle="--", color=GREY, linewidth=1), label))
    return entries


def _band(ax: Axes, steps: Floats, mean: Floats, reach: Floats, log_x: bool, shade: Any) -> None:
    known = np.isfinite(mean + reach)
    if known.any():
        steps, mean, reach = steps[known], mean[known], reach[known]
        kept = _spaced(steps, log_x, np.linspace(0, 1, _BAND_POINTS))
        upper, lower = (np.column_stack([steps, mean + side])[kept] for side in (reach, -reach))
        ax.add_artist(Polygon([*upper, *lower[::-1]], color=shade, linewidth=0))


def _spaced(steps: Floats, log_x: bool, fractions: Floats) -> list[int]:
    """The checkpoints at these fractions of the way along the axis."""
    along = np.log(np.maximum(steps, 1)) if log_x else steps
    found = np.searchsorted(along, along[0] + fractions * (along[-1] - along[0]))
    return sorted(set(np.minimum(found, len(steps) - 1).tolist()))


def _references(cell: Cell) -> list[tuple[str, Floats, Floats]]:
    table, (problem, horizon) = cell.cells.result.references, cell.place
    if not cell.is_main or table.empty:
        return []
    rows = table[(table["problem"] == problem) & (table["horizon"] == horizon)]
    return [
        (label, line["step"].to_numpy(float), line["value"].to_numpy(float))
        for label, line in rows.groupby("label", sort=False, observed=True)
    ]


def _values(cell: Cell) -> Floats:
    return finite(cell.curve("mean"))


def _size(cell: Cell) -> float:
    """Where a curve ends; or, if it dips below zero late on, minus how far it strays from zero."""
    late = finite(cell.curve("mean")[cell.curve("step") >= cell.score.horizon / 10])
    return -float(np.abs(late).max()) if (late < 0).any() else cell.mean


def _top(values: Floats) -> float:
    return float(finite(values).max(initial=-np.inf))
