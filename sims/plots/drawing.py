"""From a view of a result to a figure."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sims.errors import InputError
from sims.plots import charts, curves, scaling, spread, sweeps
from sims.plots.layout import Panel, on_axes, side_by_side
from sims.plots.views import View
from sims.protocol import Chart
from sims.results.cells import Cells, require

_KINDS = {"curves": curves, "scaling": scaling, "spread": spread, "sweep": sweeps}
_NEEDS = {"scaling": "several horizons", "sweep": "a parameter swept over several values"}
_MOST_PANELS = 12


def draw(cells: Cells, view: View, ax: Axes | None = None) -> Figure:
    _check(cells, view)
    if view.kind == "chart":
        heading, panels = _chart_panels(cells, view)
    else:
        heading, panels = "", _KINDS[view.kind].panels(cells, view)
    if not panels:
        needs = _NEEDS.get(view.kind, "a policy that ran on that problem, horizon and metric")
        raise InputError(f"Nothing to draw: a {view.kind} plot needs {needs}.")
    if ax is not None:
        if len(panels) > 1:
            raise InputError(
                f"One ax cannot hold {len(panels)} panels, from {panels[0].title!r} to "
                f"{panels[-1].title!r}; choose one with problem=, policies= or name=."
            )
        return on_axes(panels[0], ax)
    if len(panels) > _MOST_PANELS and view.kind != "chart":
        heading = f"The first {_MOST_PANELS} of {len(panels):,}; problem= or name= picks another."
        panels = panels[:_MOST_PANELS]
    return side_by_side(panels, heading, small=view.kind == "chart")


def draw_chart(chart: Chart, order: Iterable[str] = ()) -> Figure:
    return side_by_side(charts.panels({chart.title: chart}, View(), order))


def _chart_panels(cells: Cells, view: View) -> tuple[str, list[Panel]]:
    found: dict[str, tuple[str, dict[str, Chart]]] = {}
    for problem in view.problems(cells):
        for title, by_policy in charts.find_charts(cells, view, problem).items():
            found.setdefault(title, (problem, by_policy))
        if found and view.name in (None, *found):
            break
    title = view.name or next(iter(found), "chart")
    require("chart", title, found)
    problem, by_policy = found[title]
    heading = f"{title}: {problem}"
    if view.policies is None and len(by_policy) > charts.MOST_PANELS:
        heading += f" (the best {charts.MOST_PANELS} of {len(by_policy):,} policies)"
        by_policy = dict(list(by_policy.items())[: charts.MOST_PANELS])
    return heading, charts.panels(by_policy, view)


def _check(cells: Cells, view: View) -> None:
    require("kind of plot", view.kind, [*_KINDS, "chart"])
    if view.problem is not None:
        require("problem", view.problem, cells.problems)
    if view.horizon is not None:
        horizons = (each for problem in view.problems(cells) for each in cells.horizons(problem))
        require("horizon", view.horizon, horizons)
    if view.metric is not None:
        require("metric", view.metric, (key[3] for key in cells.by_key))
    if view.kind == "sweep" and view.name is not None:
        require("sweep", view.name, cells.result.sweeps["group"])
    for policy in view.policies or ():
        require("policy", policy, cells.policies)
