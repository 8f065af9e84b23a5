"""``regretlab rank``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sims.command.read_options import paths, reads_tables
from sims.command.terminal import say, show_table
from sims.errors import InputError
from sims.tables.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 20  # rows of the order on the screen, when it is not the main output
_MOST_SHOWN = 1000


@reads_tables
def rank(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Results: winner and loser, or two items and their scores."
        ),
    ],
    next_pairs: Annotated[
        int | None,
        typer.Option("--next", metavar="N", min=1, help="Give the N pairs most worth asking."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the order here, or with --next the pairs.")
    ] = None,
    top: Annotated[int | None, typer.Option(min=1, help="Show only this many items.")] = None,
    prior: Annotated[
        float, typer.Option(help="Standard deviation of strengths before any result.")
    ] = 1.0,
    repeats: Annotated[
        bool, typer.Option(help="Let --next give pairs that have been compared before.")
    ] = True,
    winner: Annotated[str | None, typer.Option(help="The winner's or result's column.")] = None,
    loser: Annotated[str | None, typer.Option(help="The loser's column.")] = None,
    items: Annotated[tuple[str, str] | None, typer.Option(help="The two items' columns.")] = None,
    scores: Annotated[tuple[str, str] | None, typer.Option(help="Their scores' columns.")] = None,
    wins: Annotated[
        tuple[str, str] | None, typer.Option(help="The columns of how often each item won.")
    ] = None,
    ties: Annotated[
        str | None, typer.Option(help="A column that marks draws or, with --wins, counts them.")
    ] = None,
    codes: Annotated[
        list[str] | None, typer.Option(help="What results mean: 1=first,0=draw,2=second.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="Columns to leave unread.")] = None,
    count: Annotated[
        str | None, typer.Option(help="A column of how often each result occurred.")
    ] = None,
    advantage: Annotated[
        bool | None,
        typer.Option(help="Fit a home or first-position advantage.", show_default="if it is clear"),
    ] = None,
    neutral: Annotated[
        str | None, typer.Option(help="A column that marks neutral ground.", show_default="neutral")
    ] = None,
    covariates: Annotated[
        list[str] | None, typer.Option(help="Columns of numbers that bear on the result.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(help="Results that share this column may err together.")
    ] = None,
    sandwich: Annotated[
        bool, typer.Option("--sandwich", help="Take errors from the results' own scatter.")
    ] = False,
    half_life: Annotated[
        str | None, typer.Option(metavar="TIME", help="Let results age, as in 4y, 6m or 90d.")
    ] = None,
    date: Annotated[str | None, typer.Option(help="The column of dates, for --half-life.")] = None,
    elo: Annotated[bool, typer.Option("--elo", help="Add ratings on the Elo scale.")] = False,
    report: Annotated[
        Path | None, typer.Option(help="Write a page with the leaderboard's plot here.")
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Rank items from pairwise results, with Bradley-Terry strengths and their errors."""
    from active.commands.circumstances import parse_half_life
    from active.commands.comparisons import parse_codes, read_comparisons
    from active.commands.layouts import Layout
    from active.commands.leaderboard import fit_results, write_report
    from sims.command.lists import split
    from sims.command.overwrite import check_replaceable, replacing, was_written
    from sims.tables import read_table, write_table

    files = paths(files)
    if out is not None:
        check_replaceable(out, files)
    if report is not None:
        check_replaceable(report, [*files, out])
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("a file is given twice, which would count its results twice")
    ways = [reading.for_our_layout() if was_written(file) else reading for file in files]
    tables = [read_table(file, **way.given()) for file, way in zip(files, ways, strict=True)]
    named = winner, loser, items, scores, wins, ties, count, ignore or (), parse_codes(codes or ())
    beside = advantage, neutral, split(covariates), cluster, date, parse_half_life(half_life)
    asked = Layout(*named, *beside)
    results, notes = read_comparisons(tables, asked)
    fit, found = fit_results(results, asked, prior, sandwich)
    order = fit.table(elo)
    pairs = None if next_pairs is None else fit.next_pairs(next_pairs, repeats)
    if out is not None:
        with replacing(out):
            write_table(order if pairs is None else pairs.assign(winner=""), out, like=tables[0])

    shown = order.assign(
        worst_rank=order["best_rank"].astype(str) + "-" + order["worst_rank"].astype(str)
    )
    shown = shown.drop(columns="best_rank").rename(columns={"worst_rank": "95% ranks"})
    if elo:
        shown[["strength", "stderr"]] = order[["elo", "elo_stderr"]].round().astype(int)
        shown = shown.drop(columns=["elo", "elo_stderr"]).rename(columns={"strength": "elo"})
    _show(shown, top or (_SHOWN if out or next_pairs else _MOST_SHOWN))
    total, drawn = results["weight"].sum(), results["weight"][results["draw"]].sum()
    noun = "comparison" if total == 1 else "comparisons"
    found.insert(0, f"{len(order):,} items, {total:,.0f} {noun}, {drawn:,.0f} drawn.")
    for note in ["", found[0], *notes, *found[1:]]:
        say(note)
    if report is not None:
        with replacing(report):
            write_report(report, ", ".join(t.name for t in tables), fit, order, found, notes)
        say(f"Wrote {report}.")
    if pairs is not None and pairs.empty:
        say("\nEvery pair has been compared, so with --no-repeats there is none to ask.")
    elif pairs is not None:
        say(f"\nThe {f'{len(pairs):,} pairs' if len(pairs) > 1 else 'pair'} most worth asking:")
        _show(pairs, _MOST_SHOWN)
    if out is not None:
        then = "" if pairs is None else " Fill in its winner column, and give it as one more FILE."
        say(f"Wrote {out}.{then}")


def _show(table: "pd.DataFrame", most: int) -> None:
    cells = table.head(most).map(lambda v: f"{v:.3f}" if isinstance(v, float) else str(v))
    show_table(list(table), cells.to_numpy(), numeric=list(table.select_dtypes("number")))
    if len(table) > most:
        say(f"and {len(table) - most:,} more")
