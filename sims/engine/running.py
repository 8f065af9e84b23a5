"""``sims.run``: race policies on problems."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from sims.components import Component
from sims.engine.blocks import Simulator, block_end, new_signals
from sims.engine.tally import QUANTILES, Tally
from sims.protocol import Policy, Problem
from sims.result import Result


def run(
    problems: Problem | Sequence[Problem] | Mapping[str, Problem],
    policies: Policy | Sequence[Policy] | Mapping[str, Policy],
    horizon: int | Sequence[int] | None = None,
    runs: int = 100,
    seed: int = 0,
    jobs: int | None = None,
    compiled: bool = True,
) -> Result:
    """Run every policy on every problem, ``runs`` times at each horizon."""
    horizons = horizon if isinstance(horizon, Sequence) else [horizon]
    cells = [
        (problem_label, policy_label, problem.bind(policy, each and int(each)))
        for problem_label, problem in _labelled(problems).items()
        for each in horizons
        for policy_label, policy in _labelled(policies).items()
    ]
    jobs = jobs or os.cpu_count() or 1
    parts: dict[str, list[pd.DataFrame]] = {
        name: [] for name in ("scores", "curves", "finals", "references", "charts", "notes")
    }
    problem_of: dict[Any, Problem] = {}
    with ThreadPoolExecutor(jobs) as pool, threadpool_limits(1):
        for problem_label, policy_label, match in cells:
            simulator, tally = Simulator(match, seed, compiled), Tally()
            simulator.compile()
            count, edges = 1 if match.deterministic else runs, [0]
            while edges[-1] < count:
                edges.append(block_end(edges[-1], -(-count // jobs), count))
            for block in pool.map(
                lambda first, last, s=simulator: s.simulate(first, last, new_signals()),
                edges,
                edges[1:],
            ):
                tally.add(block)
            key = {"problem": problem_label, "policy": policy_label, "horizon": match.horizon}
            _tabulate(parts, key, simulator, tally, problem_of)
    frames = {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
    tables = [
        (label, each, title, table)
        for (label, each), rows in frames["curves"].groupby(["problem", "horizon"], sort=False)
        for title, table in problem_of[label, each].tables(rows).items()
    ]
    return Result(**frames, tables=tables, manifest={"seed": seed})


def _labelled(given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    return {each.label: each for each in ([given] if isinstance(given, Component) else given)}


def _tabulate(parts: Any, key: Any, simulator: Simulator, tally: Tally, problem_of: Any) -> None:
    match, steps, curves = simulator.match, simulator.steps, tally.curves()
    metrics, finals = np.array(match.metrics), tally.finals
    place = {"problem": key["problem"], "horizon": match.horizon}
    quantiles = np.quantile(finals, list(QUANTILES.values()), axis=0)
    scores = {
        **key,
        "runs": tally.runs,
        "metric": metrics,
        "mean": curves["mean"][:, -1],
        "stderr": curves["stderr"][:, -1],
        "seconds": tally.seconds,
        **dict(zip(QUANTILES, quantiles, strict=True)),
        "worst": finals.max(axis=0),
        "told": ", ".join(match.told),
        "unit": match.unit,
        "deterministic": match.deterministic,
        "cumulative": match.cumulative,
        "exponent": np.nan if match.exponent is None else match.exponent,
        "lower_bound": np.nan if match.lower_bound is None else match.lower_bound,
    }
    parts["scores"].append(pd.DataFrame(scores))
    flat = {name: values.ravel() for name, values in curves.items()}
    axes = {"metric": metrics.repeat(len(steps)), "step": np.tile(steps, len(metrics))}
    parts["curves"].append(pd.DataFrame({**key, **axes, **flat}))
    axes = {"metric": metrics.repeat(tally.runs), "run": np.tile(range(tally.runs), len(metrics))}
    parts["finals"].append(pd.DataFrame({**key, **axes, "value": finals.T.ravel()}))
    parts["notes"].append(pd.DataFrame({**key, "note": pd.Series(match.notes, dtype=str)}))
    empty = {"title": "", "kind": "", "x_label": "", "y_label": "", "series": "", "x": 0.0}
    parts["charts"].append(pd.DataFrame({**key, **empty, "y": np.zeros(0)}))
    for chart in match.problem.charts(match.policy, *tally.details()):
        names = {n: getattr(chart, n) for n in ("title", "kind", "x_label", "y_label")}
        parts["charts"].append(chart.points.assign(**key, **names))
    if (key["problem"], match.horizon) not in problem_of:
        problem_of[key["problem"], match.horizon] = match.problem
        lines = match.problem.references(steps)
        for label, values, at in [("", [], steps[:0]), *((n, v, steps) for n, v in lines.items())]:
            line = {**place, "label": label, "step": at, "value": np.asarray(values, float)}
            parts["references"].append(pd.DataFrame(line))
