"""A result's tables for papers and spreadsheets."""

from pathlib import Path
from typing import Any

from sims.errors import InputError
from sims.report import markup, tables
from sims.results import verdicts
from sims.results.cells import Cells, require
from sims.results.exponents import exponents
from sims.tables.atomic import write_atomically

_TABLES: dict[str, Any] = {
    "ranking": verdicts.ranking,
    "compare": verdicts.compare,
    "mean_ranks": verdicts.mean_ranks,
    "exponents": exponents,
    "summary": Cells.summary,
}


def write(cells: Cells, table: str, path: Path) -> None:
    require("table", table, _TABLES)
    suffix = path.suffix.lower()
    if suffix in (".md", ".tex"):
        text = as_text(cells, table, suffix)
        with write_atomically(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
    elif suffix in (".csv", ".tsv", ".parquet"):
        from sims.tables import write_table

        write_table(_TABLES[table](cells), path)
    else:
        raise InputError(f"Cannot write {path}: name it .csv, .tsv, .parquet, .md or .tex.")


def as_text(cells: Cells, table: str, suffix: str) -> str:
    require("table", table, _TABLES)
    if suffix == ".md":
        parts = [
            f"### {markup.markdown_text(heading)}\n\n{markup.to_markdown(frame)}"
            for heading, frame in _headed(cells, table)
        ]
    else:
        parts = [
            f"\\begin{{table}}\n\\centering\n\\caption{{{markup.latex_text(heading)}}}\n"
            f"{markup.to_latex(frame)}\\end{{table}}\n"
            for heading, frame in _headed(cells, table)
        ]
    return "\n".join(parts)


def _headed(cells: Cells, table: str) -> tables.Headed:
    if table == "ranking":
        return tables.rankings(cells)
    if table == "mean_ranks":
        return [("Mean ranks", tables.mean_rank_table(cells))]
    if table == "exponents":
        problems = exponents(cells).groupby("problem", sort=False)
        return [(problem, tables.exponent_table(rows)) for problem, rows in problems]
    if table == "compare":
        races = verdicts.compare(cells).groupby(["problem", "horizon"], sort=False)
        return [
            (tables.heading(cells.race(*place)), tables.comparison_table(rows.to_dict("records")))
            for place, rows in races
        ]
    return [
        (tables.heading(race), tables.metrics_table(race, cells.metrics(*race[0].place)))
        for race in cells.races()
    ]
