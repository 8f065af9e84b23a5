"""Lay finished cells out as a Result's tables, each built when it is first used."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sims.engine.agenda import Agenda
from sims.engine.cells import RunningCell
from sims.engine.manifest import describe
from sims.engine.tally import Statistics, quantiles
from sims.errors import RegretlabError
from sims.plugins.error_lines import blamed_on
from sims.results.result import Result
from sims.results.tables import FamilyTable

Columns = dict[str, Any]  # each a value for all rows, or an array
Finished = list[tuple[RunningCell, Statistics]]
_ENDS = ("low", "high")  # the further columns of a chart of intervals


def tabulate(plan: Agenda) -> Result:
    # References are taken now, while the problem's arrays are surely those that were run.
    references = _references([cell for cell, _ in _finished(plan.cells)])
    finished = _finished(plan.cells)
    curves = functools.cache(lambda: _frame("curves", [_curves(*each) for each in finished]))
    return Result(
        scores=lambda: _frame("scores", [_scores(*each) for each in finished]),
        curves=curves,
        finals=lambda: _frame("finals", [_finals(*each) for each in finished]),
        references=lambda: _frame("references", references),
        charts=lambda: _charts(finished),
        notes=lambda: _frame(
            "notes", [{**_key(cell), "note": note} for cell, _ in finished for note in cell.notes]
        ),
        tables=lambda: _tables(finished, curves()),
        manifest=lambda: describe(plan),
        sweeps=lambda: _frame("sweeps", _sweeps(plan.cells)),
        remeasured=lambda: _frame(
            "remeasured", [_remeasured(*each) for each in _finished(plan.remeasured)]
        ),
        failures=lambda: _frame(
            "failures",
            [{**_key(c), "error": str(c.error)} for c in plan.cells + plan.remeasured if c.error]
            + plan.refusals,
        ),
    )


def _finished(cells: list[RunningCell]) -> Finished:
    return [(cell, cell.statistics) for cell in cells if cell.statistics and not cell.error]


def _frame(name: str, parts: Sequence[Columns]) -> pd.DataFrame:
    """The parts, one under another. A DataFrame for each would cost more than a small cell."""
    if not parts:
        return getattr(Result(), name)
    sizes = [
        max((len(v) for v in p.values() if isinstance(v, np.ndarray)), default=1) for p in parts
    ]
    columns = {}
    for column, sample in parts[0].items():
        values = [part[column] for part in parts]
        if isinstance(sample, np.ndarray):
            columns[column] = np.concatenate(values)
        elif isinstance(sample, _Repeated):
            texts = pd.Series([text for each in values for text in each.texts])
            columns[column] = texts.array.repeat([v.times for v in values for _ in v.texts])
        else:
            columns[column] = pd.Series(values).array.repeat(sizes)
    return pd.DataFrame(columns, copy=False)


class _Repeated:
    def __init__(self, texts: Sequence[str], times: int) -> None:
        self.texts, self.times = texts, times


def _key(cell: RunningCell) -> Columns:
    return {
        "problem": cell.problem.label,
        "policy": cell.policy.label,
        "horizon": cell.match.horizon,
    }


def _scores(cell: RunningCell, statistics: Statistics) -> Columns:
    match, finals = cell.match, statistics.finals
    return {
        **_key(cell),
        "runs": len(finals),
        "metric": _Repeated(match.metrics, 1),
        "mean": statistics.curves["mean"][:, -1],
        "stderr": statistics.curves["stderr"][:, -1],
        "seconds": cell.seconds,
        **quantiles(finals),
        "worst": finals.max(axis=0),
        "compiled": cell.compiled,
        "told": ", ".join(match.told),
        "unit": match.unit,
        "deterministic": bool(match.deterministic),
        "cumulative": bool(match.cumulative),
        "constructed": bool(match.constructed),
        "exponent": np.nan if match.exponent is None else float(match.exponent),
        "lower_bound": np.nan if match.lower_bound is None else float(match.lower_bound),
    }


def _curves(cell: RunningCell, statistics: Statistics) -> Columns:
    metrics, steps = cell.match.metrics, cell.steps
    axes = {"metric": _Repeated(metrics, len(steps)), "step": np.tile(steps, len(metrics))}
    return {**_key(cell), **axes, **{name: v.ravel() for name, v in statistics.curves.items()}}


def _finals(cell: RunningCell, statistics: Statistics) -> Columns:
    metrics, runs = cell.match.metrics, len(statistics.finals)
    axes = {"metric": _Repeated(metrics, runs), "run": np.tile(np.arange(runs), len(metrics))}
    return {**_key(cell), **axes, "value": statistics.finals.T.ravel()}


def _first_of_each_problem(cells: list[RunningCell]) -> dict[tuple[str, int], RunningCell]:
    firsts: dict[tuple[str, int], RunningCell] = {}
    for cell in cells:
        firsts.setdefault((cell.problem.label, cell.match.horizon), cell)
    return firsts


def _references(cells: list[RunningCell]) -> list[Columns]:
    lines = []
    for (problem, horizon), cell in _first_of_each_problem(cells).items():
        try:
            with blamed_on(f"the references of {problem}"):
                for label, values in cell.match.problem.references(cell.steps).items():
                    line = np.broadcast_to(np.array(values, float), cell.steps.shape)
                    place = {"problem": problem, "horizon": horizon, "label": label}
                    lines.append({**place, "step": cell.steps, "value": line})
        except RegretlabError as error:  # the scores are sound, and may have taken hours
            cell.notes.append(f"Left out {error}")
    return lines


def _charts(finished: Finished) -> pd.DataFrame:
    parts = []
    for cell, statistics in finished:
        problem, details = cell.match.problem, (statistics.first_details, statistics.mean_details)
        with blamed_on(f"the charts of {cell.name}"):
            for chart in problem.charts(cell.match.policy, *details):
                names = {n: getattr(chart, n) for n in ("title", "kind", "x_label", "y_label")}
                points = {name: chart.points[name].to_numpy() for name in ("series", "x", "y")}
                parts.append({**_key(cell), **names, **points})
                if chart.kind == "intervals":
                    parts[-1] |= {end: chart.points[end].to_numpy(float) for end in _ENDS}
    if any(part["kind"] == "intervals" for part in parts):
        for part, end in itertools.product(parts, _ENDS):
            part.setdefault(end, np.full(len(part["y"]), np.nan))
    return _frame("charts", parts)


def _tables(finished: Finished, curves: pd.DataFrame) -> list[FamilyTable]:
    firsts = _first_of_each_problem([cell for cell, _ in finished])
    tables: list[FamilyTable] = []
    for key, rows in curves.groupby(["problem", "horizon"], sort=False):
        with blamed_on(f"the tables of {key[0]}"):
            titled = firsts[key].match.problem.tables(rows)
        tables += [(key[0], int(key[1]), title, table) for title, table in titled.items()]
    return tables


def _sweeps(cells: list[RunningCell]) -> list[Columns]:
    pairs = {(cell.problem.label, cell.policy.label): cell for cell in cells}
    return [
        {"problem": problem, "policy": policy, "side": side, "group": entrant.group}
        | {"parameter": parameter, "value": value}
        for (problem, policy), cell in pairs.items()
        for side, entrant in (("policy", cell.policy), ("problem", cell.problem))
        for parameter, value in entrant.setting.items()
    ]


def _remeasured(cell: RunningCell, statistics: Statistics) -> Columns:
    return {
        "problem": cell.problem.label,
        "horizon": cell.match.horizon,
        "group": cell.policy.group,
        "policy": cell.policy.label,
        "mean": statistics.curves["mean"][0, -1],
        "stderr": statistics.curves["stderr"][0, -1],
        "runs": len(statistics.finals),
    }
