"""The verdicts as tables of text, which the terminal, the report and the exports all show."""

import itertools
import math
from typing import Any

import pandas as pd

from sims.report.numbers import cell_text, number, with_interval
from sims.report.phrases import some
from sims.results import verdicts
from sims.results.cells import Cell, Cells
from sims.results.scorecard import scorecard

Headed = list[tuple[str, pd.DataFrame]]
INTERVAL = "95% interval"


def rankings(cells: Cells, metric: str | None = None) -> Headed:
    """A heading and a ranking for each problem and horizon."""
    return [(heading(race), ranking_table(rows)) for race, rows in ranked_races(cells, metric)]


def ranked_races(cells: Cells, metric: str | None = None) -> list[tuple[list[Cell], list[Any]]]:
    """Each race with its rows of ``Result.ranking``."""
    rows = verdicts.ranking(cells, metric=metric).itertuples(index=False)
    return [(race, list(itertools.islice(rows, len(race)))) for race in cells.races(metric)]


def heading(race: list[Cell]) -> str:
    return f"{race[0].score.problem}: {extent(race)}"


def extent(race: list[Cell]) -> str:
    """Such as "10,000 pulls, 100 runs"."""
    score, runs = race[0].score, sorted({cell.score.runs for cell in race})
    counted = f"{runs[0]:,}" if len(runs) == 1 else f"{runs[0]:,} to {runs[-1]:,}"
    return f"{score.horizon:,} {score.unit}, {counted} {'run' if runs == [1] else 'runs'}"


def ranking_table(ranking: list[Any]) -> pd.DataFrame:
    metric, first = ranking[0].metric, "lowest" if ranking[0].verdict == "lowest" else "best"
    rows = []
    for row in ranking:
        mean, interval = with_interval(row.mean, row.low, row.high)
        if row.interval.startswith("none"):
            interval = row.interval
        elif row.low == row.high:
            interval = "all runs equal"
        verdict = row.verdict + f" by {number(row.difference, 3)}" * (
            row.verdict in ("worse", "higher")
        )
        rows.append((str(row.rank), row.policy, mean, interval, verdict, row.told or "nothing"))
    columns = ["#", "policy", metric, INTERVAL, f"against the {first}", "told"]
    table = _table(rows, columns, numeric=["#", metric, INTERVAL])
    return table if any(row.told for row in ranking) else table.iloc[:, :-1]


def notes(race: list[Cell]) -> list[str]:
    """Each note on a race once, after the policies that it is about unless it is about all."""
    rows = _rows_of(race, race[0].cells.result.notes)
    grouped = policies_by_remark([(row.note, row.policy) for row in rows], len(race))
    return [f"{named}: {note}" if named else note for note, named in grouped.items()]


def policies_by_remark(pairs: list[tuple[str, str]], everyone: int) -> dict[str, str]:
    """Each remark, with a list of its policies; or with "" if it holds for ``everyone``."""
    policies: dict[str, list[str]] = {}
    for remark, policy in pairs:
        policies.setdefault(remark, []).append(policy)
    return {
        remark: "" if len(named) == everyone else some(named, separator="; ")
        for remark, named in policies.items()
    }


def sweep_winners(race: list[Cell]) -> list[str]:
    """What the best setting of each sweep scored when it was run again."""
    return [
        f"The best setting of {row.group} is {row.policy}. Being picked may flatter its score;"
        f" on {row.runs:,} fresh runs it scores {number(row.mean)}"
        + ("." if math.isnan(row.stderr) else f" ± {number(row.stderr, 2)} (standard error).")
        for row in _rows_of(race, race[0].cells.result.remeasured)
    ]


def _rows_of(race: list[Cell], table: pd.DataFrame) -> list[Any]:
    if table.empty:
        return []
    problem, horizon = race[0].place
    return list(table[(table["problem"] == problem) & (table["horizon"] == horizon)].itertuples())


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
    names = [f"{race[0].score.metric} bound" if each == "bound" else each for each in metrics]
    return _table(rows, ["policy", *names], numeric=names)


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
        (
            row.policy,
            *with_interval(row.last, row.last_low, row.last_high),
            row.shape,
            number(row.exponent, 3),
            number(row.optimal, 3),
        )
        for row in exponents.itertuples()
    ]
    columns = ["policy", "slope in the last decade", INTERVAL, "curve", "overall", "lower bound"]
    table = _table(rows, columns, numeric=[*columns[1:3], *columns[4:]])
    return table if exponents["optimal"].notna().any() else table.iloc[:, :-1]


def exponent_remark(exponents: pd.DataFrame) -> str:
    text = "A slope is the a in score ∝ horizon^a."
    if exponents["optimal"].notna().any():
        text += (
            " The lower bound holds in the limit, and guarantees match it only up to logarithms."
        )
    if (exponents["shape"] != "straight").any():
        text += " Until a curve is straight, its slope says little about that limit."
    return text


def scorecards(cells: Cells) -> Headed:
    """A heading and a table for each policy that was scored."""
    cards, suite = scorecard(cells), cells.result.manifest["suite"]
    metric = cells.result.scores["metric"].iloc[0]
    columns = ["scenario", "verdict", metric, INTERVAL, "best built-in", f"its {metric}"]
    edition = f"{suite['name']} suite, version {suite['version']}"
    edition += "" if suite["is_standard"] else f", with {cells.result.manifest['runs']:,} runs"
    headed = []
    for policy, card in cards.groupby("policy", sort=False):
        rows = [
            (
                row.scenario if pd.isna(row.problem) else row.problem,
                row.verdict,
                *with_interval(row.mean, row.low, row.high),
                cell_text(row.rival),
                number(row.rival_mean, 3),
            )
            for row in card.itertuples()
        ]
        table = _table(rows, columns, numeric=[*columns[2:4], columns[5]])
        headed.append((f"{policy} on the {edition}", table))
    return headed


def mean_rank_table(cells: Cells, metric: str | None = None) -> pd.DataFrame:
    rows = [
        (row.policy, f"{row.mean_rank:.2f}", number(row.wins, 3), str(row.problems))
        for row in verdicts.mean_ranks(cells, metric).itertuples()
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
