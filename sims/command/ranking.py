"""A result's rankings, for the terminal."""

import shutil
import textwrap

import pandas as pd

from sims.command.terminal import say, show_table
from sims.report import tables
from sims.report.numbers import number
from sims.report.scorecard import headline, remarks
from sims.results.cells import Cells
from sims.results.exponents import exponents
from sims.results.result import Result
from sims.results.scorecard import scorecard

_MOST_PROBLEMS, _MOST_ROWS, _MOST_REMARKS = 12, 30, 8


def show_rankings(result: Result) -> None:
    """Each problem's ranking at its longest horizon, with what a reader should know of it."""
    cells = Cells(result)
    if "suite" in result.manifest:
        _show_scorecards(cells)
        return
    own = [dict(tables.rankings(cells, metric)) for metric in cells.own_metrics]
    growth = exponents(cells).dropna(subset="optimal")
    races = {race[0].place: (race, rows) for race, rows in tables.ranked_races(cells)}
    is_whole = len(races) == len(cells.problems) <= _MOST_PROBLEMS
    for problem in cells.problems[:_MOST_PROBLEMS]:
        horizon = cells.horizons(problem)[-1]
        race, rows = races[problem, horizon]
        is_whole &= len(rows) <= _MOST_ROWS
        rows = rows[:_MOST_ROWS]
        table = tables.ranking_table(rows)
        say()
        _paragraph(tables.heading(race))
        # What each was told goes below, to leave room for the labels in 80 columns.
        _show(table.iloc[:, :5])
        for rankings in own:
            if tables.heading(race) in rankings:
                _show(rankings[tables.heading(race)].iloc[:_MOST_ROWS, :5])
        if len(slopes := growth[growth["problem"] == problem].head(_MOST_ROWS)):
            _show_slopes(slopes)
        told = tables.policies_by_remark([(row.told, row.policy) for row in rows], len(rows))
        lines = [f"Told {what or 'nothing'}: {named or 'all'}." for what, named in told.items()]
        for texts in lines if any(told) else [], tables.notes(race):
            for text in texts[:_MOST_REMARKS]:
                _paragraph(text)
            if len(texts) > _MOST_REMARKS:
                say(f"The report has {len(texts) - _MOST_REMARKS:,} more such lines.")
        for text in tables.sweep_winners(race):
            _paragraph(text)
    say()
    if len(growth):
        _paragraph(tables.exponent_remark(growth))
    if not is_whole:
        say("The report has the rest of the rankings.")


def _show_scorecards(cells: Cells) -> None:
    cards = scorecard(cells).groupby("policy", sort=False)
    for (heading, table), (policy, card) in zip(tables.scorecards(cells), cards, strict=True):
        say()
        _paragraph(f"{heading}. {headline(card)}")
        _show(table)
        for remark in remarks(cells, str(policy), card):
            _paragraph(remark)
    say()


def _show_slopes(slopes: pd.DataFrame) -> None:
    """The long headings go above the table, to leave room for the labels in 80 columns."""
    say(f"\nSlopes in the last decade; the lower bound is {number(slopes['optimal'].iloc[0], 3)}.")
    table = tables.exponent_table(slopes).iloc[:, :4]
    header = ["policy", "slope", *table.columns[2:]]
    show_table(header, table.to_numpy(), header[1:3])


def _show(table: pd.DataFrame) -> None:
    show_table(table.columns, table.to_numpy(), table.attrs["numeric"])


def _paragraph(text: str) -> None:
    say(textwrap.fill(text, shutil.get_terminal_size().columns, subsequent_indent="  "))
