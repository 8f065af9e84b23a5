"""The verdicts as tables of text, which the terminal, the report and the exports all show."""

import itertools
import math
from typing import Any

import pandas as pd

from sims.report.numbers import number, with_interval
from sims.results import verdicts
from sims.results.cells import Cell, Cells

Headed = list[tuple[str, pd.DataFrame]]
INTERVAL = "95% interval"


def rankings(cells: Cells) -> Headed:
    """A heading and a ranking for each problem and horizon."""
    return [(heading(race), ranking_table(rows)) for race, rows in ranked_races(cells)]


def ranked_races(cells: Cells) -> list[tuple[list[Cell], list[Any]]]:
    """Each race with its rows of ``Result.ranking``."""
    rows = verdicts.ranking(cells).itertuples(index=False)
    return [(race, list(itertools.islice(rows, len(race)))) for race in cells.races()]


def heading(race: list[Cell]) -> str:
    return f"{race[0].score.problem}: {extent(race)}"


def extent(race: list[Cell]) -> str:
    """Such as "10,000 pulls, 100 runs"."""
    score, runs = race[0].score, sorted({cell.score.runs for cell in race})
    counted = f"{runs[0]:,}" if len(runs) == 1 else f"{runs[0]:,} to {runs[-1]:,}"
    return f"{score.horizon:,} {score.unit}, {counted} {'run' if runs == [1] else 'runs'}"


def ranking_table(ranking: list[Any]) -> pd.DataFrame:
    metric = ranking[0].metric
    rows = []
    for row in ranking:
        mean, interval = with_interval(row.mean, row.low, row.high)
        if row.interval.startswith("none"):
            interval = row.interval
        elif row.low == row.high:
            interval = "all runs equal"
        verdict = row.verdict + f" by {number(row.difference, 3)}" * (row.verdict == "worse")
        rows.append((str(row.rank), row.policy, mean, interval, verdict, row.told or "nothing"))
    columns = ["#", "policy", metric, INTERVAL, "against the best", "told"]
    table = _table(rows, columns, numeric=["#", metric, INTERVAL])
    return table if any(row.told for row in ranking) else table.iloc[:, :-1]


def spread_table(ranking: list[Any]) -> pd.DataFrame:
    rows = [
        (
            row.policy,
            f"{row.runs:,}",
            *map(number, (row.q05, row.median, row.q95, row.worst)),
            str(row.worst_run),
            number(row.seconds, 2),
        )
        for row in ranking
    ]
    columns = ["policy", "runs", "5%", "median", "95%", "worst", "worst run", "seconds"]
    return _table(rows, columns, numeric=columns[1:])


def metrics_table(race: list[Cell], metrics: list[str]) -> pd.DataFrame:
    """The final mean of each metric, ± its standard error."""
    rows = [[cell.policy, *(_plus_minus(cell.other(each)) for each in metrics)] for cell in race]
    return _table(rows, ["policy", *metrics], numeric=metrics)


def comparison_table(pairs: list[dict[str, Any]]) -> pd.DataFrame:
    rows = [
        (
            pair["policy"],
            pair["verdict"] + ("" if pair["paired"] else " (unpaired)"),
            pair["against"],
            *with_interval(pair["difference"], pair["low"], pair["high"]),
        )
        for pair in pairs
    ]
    columns = ["policy", "verdict", "against", "difference", "corrected 95% interval"]
    return _table(rows, columns, numeric=columns[3:])


def exponent_table(exponents: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (row.policy, *with_interval(row.exponent, row.low, row.high), number(row.optimal, 3))
        for row in exponents.itertuples()
    ]
    columns = ["policy", "exponent", INTERVAL, "best possible"]
    table = _table(rows, columns, numeric=columns[1:])
    return table if exponents["optimal"].notna().any() else table.iloc[:, :-1]


def mean_rank_table(cells: Cells) -> pd.DataFrame:
    rows = [
        (row.policy, f"{row.mean_rank:.2f}", number(row.wins, 3), str(row.problems))
        for row in verdicts.mean_ranks(cells).itertuples()
    ]
    columns = ["policy", "mean rank", "wins", "problems"]
    return _table(rows, columns, numeric=columns[1:])


def _plus_minus(cell: Cell | None) -> str:
    if cell is None:
        return number(math.nan)
    stderr = cell.estimate.stderr
    return number(cell.mean) + (f" ± {number(stderr, 2)}" if stderr > 0 else "")


def _table(rows: list[Any], columns: list[str], numeric: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=columns, dtype=object)
    table.attrs["numeric"] = numeric
    return table
