"""Several results as one, to rank and draw them side by side."""

import json
from collections.abc import Mapping

import pandas as pd

from sims.errors import InputError
from sims.results.result import Result
from sims.results.tables import FRAMES, FamilyTable
from sims.tables.options import ReadOptions


def combine(results: Mapping[str, Result]) -> Result:
    """Set ``results`` side by side, with each policy labelled "name: policy".

    Policies meet in one ranking where their problem has the same label, parameters and data.
    Their runs are paired where the seeds agree too, and are otherwise taken as independent.
    """
    if not isinstance(results, Mapping) or not results:
        raise InputError('combine takes results by name, such as {"before": a, "after": b}')
    labels = _problem_labels(results)
    parts: dict[str, list[pd.DataFrame]] = {table: [] for table in FRAMES}
    tables: list[FamilyTable] = []
    for name, result in results.items():
        for table, frames in parts.items():
            frames.append(_relabelled(getattr(result, table), name, labels[name]))
        if "seed" not in result.scores:
            parts["scores"][-1]["seed"] = str(result.manifest.get("seed", name))
        tables += [
            (labels[name][problem], horizon, f"{name}: {title}", frame)
            for problem, horizon, title, frame in result.tables
        ]
    joined = {
        table: pd.concat([each for each in frames if len(each)] or frames[:1], ignore_index=True)
        for table, frames in parts.items()
    }
    if joined["scores"].duplicated(["problem", "policy", "horizon", "metric"]).any():
        raise InputError("Two results give a policy the same label; name the results differently.")
    lines = joined["references"].drop_duplicates(["problem", "horizon", "label", "step"])
    joined["references"] = lines.sort_values("step", kind="stable")
    manifest = {
        "title": " and ".join(map(str, results)),
        "combined": {name: result.manifest for name, result in results.items()},
        "metrics": [*{m: 0 for each in results.values() for m in each.manifest.get("metrics", ())}],
        "maths": {
            new: maths
            for name, result in results.items()
            for label, maths in result.manifest.get("maths", {}).items()
            for new in (labels[name].get(label, label), f"{name}: {label}")
        },
        "problems": {
            new: _identity(results[name], old)
            for name, renamed in labels.items()
            for old, new in renamed.items()
        },
    }
    return Result(**joined, tables=tables, manifest=manifest)


def _identity(result: Result, problem: str) -> object:
    return _given(result.manifest.get("problems", {}).get(problem))


def _given(described: object) -> object:
    """Without the parameters that say nothing, which an earlier version may not have had."""
    if not isinstance(described, dict):
        return described
    usual = ReadOptions().given()
    return {
        name: _given(value)
        for name, value in described.items()
        if value not in (None, [], usual.get(name))
    }


def _problem_labels(results: Mapping[str, Result]) -> dict[str, dict[str, str]]:
    """For each result, its problems' new labels: different problems must not share one."""
    owners: dict[str, dict[str, list[str]]] = {}
    for name, result in results.items():
        for problem in dict.fromkeys([*result.scores["problem"], *result.failures["problem"]]):
            identity = json.dumps(_identity(result, problem), sort_keys=True, default=str)
            owners.setdefault(problem, {}).setdefault(identity, []).append(name)
    labels: dict[str, dict[str, str]] = {name: {} for name in results}
    for problem, versions in owners.items():
        for names in versions.values():
            label = problem if len(versions) == 1 else f"{problem} in {', '.join(map(str, names))}"
            for name in names:
                labels[name][problem] = label
    return labels


def _relabelled(table: pd.DataFrame, name: str, problems: dict[str, str]) -> pd.DataFrame:
    table = table.assign(problem=table["problem"].astype(str).map(problems))
    for column in {"policy", "group"} & set(table):
        table[column] = f"{name}: " + table[column].astype(str)
    return table
