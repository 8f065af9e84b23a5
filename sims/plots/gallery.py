"""The figures that a result calls for, each with a file name and a caption."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sims.plots.charts import find_charts
from sims.plots.figures import draw
from sims.plots.files import FORMATS, render, slug
from sims.plots.options import Look, PlotOptions
from sims.plots.scales import finite
from sims.plots.sweeps import find_sweeps
from sims.results.cells import Cells, require
from sims.tables.atomic import write_atomically


@dataclass(frozen=True)
class PlannedFigure:
    options: PlotOptions
    name: str
    caption: str
    priority: int  # when a report cannot hold them all, the lowest go in first

    def rendered(self, cells: Cells, format: str = "svg") -> bytes:
        return render(draw(cells, self.options), format)

    def save(self, image: bytes, folder: Path, format: str = "svg") -> Path:
        path = folder / f"{self.name}.{format}"
        with write_atomically(path) as temporary:
            temporary.write_bytes(image)
        return path


def save_figures(cells: Cells, folder: Path, format: str, width: float | None) -> list[Path]:
    require("format", format, FORMATS)
    every = [
        replace(each, options=replace(each.options, look=Look(size=width)))
        for each in planned_figures(cells, every_horizon=True)
    ]
    return [each.save(each.rendered(cells, format), folder, format) for each in every]


def planned_figures(cells: Cells, every_horizon: bool = False) -> list[PlannedFigure]:
    """Names come from labels, but hold only letters, digits and hyphens, and never clash."""
    found = list(_of_sweeps(cells))
    if "suite" in cells.result.manifest:
        return [*_of_suite(cells), *found]
    for place, problem in enumerate(cells.problems, start=1):
        prefix = f"{place}-{slug(problem)}-" if len(cells.problems) > 1 else ""
        *shorter, longest = cells.horizons(problem)
        for horizon in [longest, *shorter] if every_horizon else [longest]:
            suffix = "" if horizon == longest else f"-at-{horizon}"
            found += [
                replace(each, name=prefix + each.name + suffix)
                for each in _of_race(cells, PlotOptions(problem=problem, horizon=horizon))
            ]
    named: dict[str, PlannedFigure] = {}
    for each in found:
        name = each.name
        while name in named:
            name += f"-{len(named)}"
        named[name] = replace(each, name=name)
    return list(named.values())


def _of_suite(cells: Cells) -> Iterator[PlannedFigure]:
    suite = cells.result.manifest["suite"]
    caption = "Each difference, with its corrected 95% interval. Left of 0 is better."
    for place, policy in enumerate(suite["policies"], start=1):
        name = "scorecard" + f"-{place}" * (place > 1)
        yield PlannedFigure(PlotOptions("scorecard", policies=[policy]), name, caption, -2)
    for place, scenario in enumerate(suite["scenarios"], start=1):
        if scenario["name"] in cells.problems:
            options, name = PlotOptions(problem=scenario["name"]), slug(scenario["name"])
            yield PlannedFigure(options, f"{place}-{name}", scenario["question"], 0)


def _of_race(cells: Cells, options: PlotOptions) -> Iterator[PlannedFigure]:
    assert isinstance(options.problem, str)
    race = options.race(cells, options.problem)
    main, horizons = race[0].score, cells.horizons(options.problem)
    random = any(cell.score.runs > 1 for cell in race)
    lead, bands = ("Mean ", ", with pointwise 95% bands.") if random else ("Each policy's ", ".")
    name, has_curves = slug(main.metric) or "curves", race[0].has_curve
    if has_curves:
        yield PlannedFigure(options, name, f"{lead}{main.metric}{bands}", 0)
    if main.horizon == horizons[-1] and race[0].has_shorter_horizons:
        caption = "Final {} by horizon. Bars and fitted slopes have 95% intervals."
        scaling = replace(options, kind="scaling")
        yield PlannedFigure(scaling, "scaling", caption.format(main.metric), 0)
        for metric in [] if has_curves else cells.metrics(options.problem, main.horizon)[1:]:
            other = replace(scaling, metric=metric)
            yield PlannedFigure(other, f"scaling-{slug(metric)}", caption.format(metric), 2)
    if random or not has_curves:
        caption = f"The spread of final {main.metric} over runs."
        yield PlannedFigure(replace(options, kind="spread"), "spread", caption, 1)
    if main.cumulative and main.horizon >= 10_000 and all(cell.mean > 0 for cell in race):
        early = replace(options, log_x=True, log_y=main.exponent > 0 or None)
        yield PlannedFigure(early, f"{name}-log", f"{lead}{main.metric} on a log axis{bands}", 4)
    for metric in cells.metrics(options.problem, main.horizon)[1:]:
        other = replace(options, metric=metric)
        levels = [len(set(finite(c.curve("mean")))) for c in other.race(cells, options.problem)]
        if metric in cells.own_metrics and not any(
            c.has_curve for c in other.race(cells, options.problem)
        ):
            caption = f"The spread of {metric} over runs."
            yield PlannedFigure(replace(other, kind="spread"), f"spread-{slug(metric)}", caption, 1)
        # A metric that never moves is left to the tables, and "bound" draws every form of bound.
        elif max(levels) > (metric != "bound") and metric != "mistake bound":
            caption = f"{lead}{metric}{bands}"
            if metric == "bound":
                caption = "Each proven bound in full, dashed, over what it bounds."
            yield PlannedFigure(
                other, slug(metric) or "curves", caption, 1 if metric in cells.own_metrics else 2
            )
    for title in find_charts(cells, options, options.problem):
        yield PlannedFigure(
            replace(options, kind="chart", name=title), slug(title) or "chart", title, 3
        )


def _of_sweeps(cells: Cells) -> Iterator[PlannedFigure]:
    if cells.result.sweeps.empty:
        return
    for sweep in find_sweeps(cells, PlotOptions()):
        options, name = (
            PlotOptions("sweep", name=sweep.group),
            f"sweep-{slug(sweep.group)}".rstrip("-"),
        )
        caption = f"{sweep.group}: final score by {' and '.join(sweep.parameters)}."
        if sweep.side == "policy":
            variants = [replace(options, problem=problem) for problem in sweep.held]
        elif len(sweep.parameters) > 1:
            variants = [replace(options, policies=[policy]) for policy in sweep.held]
        else:
            variants = [options]
        for place, each in enumerate(variants, start=1):
            yield PlannedFigure(
                each, name + f"-{place}" * (len(variants) > 1), caption, -1 + 2 * (place > 3)
            )
