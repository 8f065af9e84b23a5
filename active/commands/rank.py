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

    from active.ranking.strengths import Strengths

_SHOWN = 20  # rows of the order on the screen, when it is not the main output
_FEW_RESULTS = 1000  # are fitted as plain Python
_MOST_SHOWN, _FEW = 1000, 3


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
    *,
    reading: ReadOptions,
) -> None:
    """Rank items from pairwise results, with Bradley-Terry strengths and their errors."""
    from active.commands.comparisons import parse_codes, read_comparisons
    from active.commands.layouts import Layout
    from active.ranking.strengths import fit_strengths
    from sims.command.overwrite import check_replaceable, replacing, was_written
    from sims.compiling.kernels import uncompiled_if
    from sims.tables import read_table, write_table

    files = paths(files)
    if out is not None:
        check_replaceable(out, files)
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("a file is given twice, which would count its results twice")
    ways = [reading.for_our_layout() if was_written(file) else reading for file in files]
    tables = [read_table(file, **way.given()) for file, way in zip(files, ways, strict=True)]
    named = winner, loser, items, scores, wins, ties, count, ignore or (), parse_codes(codes or ())
    results, notes = read_comparisons(tables, Layout(*named))
    with uncompiled_if(len(results) <= _FEW_RESULTS):
        sides = results["winner"], results["loser"]
        fit = fit_strengths(*sides, draws=results["draw"], weights=results["weight"], prior=prior)
    order = fit.table()
    pairs = None if next_pairs is None else fit.next_pairs(next_pairs, repeats)
    if out is not None:
        with replacing(out):
            write_table(order if pairs is None else pairs.assign(winner=""), out, like=tables[0])

    _show(order, top or (_SHOWN if out or next_pairs else _MOST_SHOWN))
    total, drawn = results["weight"].sum(), results["weight"][results["draw"]].sum()
    noun = "comparison" if total == 1 else "comparisons"
    say(f"\n{len(order):,} items, {total:,.0f} {noun}, {drawn:,.0f} drawn.")
    for note in notes + _warnings(fit):
        say(note)
    if pairs is not None and pairs.empty:
        say("\nEvery pair has been compared, so with --no-repeats there is none to ask.")
    elif pairs is not None:
        say(f"\nThe {f'{len(pairs):,} pairs' if len(pairs) > 1 else 'pair'} most worth asking:")
        _show(pairs, _MOST_SHOWN)
    if out is not None:
        then = "" if pairs is None else " Fill in its winner column, and give it as one more FILE."
        say(f"Wrote {out}.{then}")


def _warnings(fit: "Strengths") -> list[str]:
    import pandas as pd

    warnings, names = [], pd.Series(fit.items)
    if (groups := fit.groups.max()) > 1:
        warnings.append(
            f"Warning: {groups:,} groups of items were never compared with each other, even "
            "through others, so the order between groups is not known."
        )
        for group in range(1, min(groups, 5) + 1):
            members = list(names[fit.groups == group])
            more = f" and {len(members) - _FEW:,} more" if len(members) > _FEW else ""
            warnings.append(f"  group {group}: {', '.join(members[:_FEW])}{more}")
    return warnings


def _show(table: "pd.DataFrame", most: int) -> None:
    cells = table.head(most).map(lambda v: f"{v:.3f}" if isinstance(v, float) else str(v))
    show_table(list(table), cells.to_numpy(), numeric=list(table.select_dtypes("number")))
    if len(table) > most:
        say(f"and {len(table) - most:,} more")
