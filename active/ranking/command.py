"""``regretlab rank``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from active.replacing import check_replaceable
from sims.command.terminal import say, show_table
from sims.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from active.ranking.strengths import Strengths

_SHOWN = 20  # rows of the order on the screen, when it is not the main output
_MOST_SHOWN, _FEW = 1000, 3
_ORDER_COLUMNS = ["rank", "item", "strength", "stderr", "comparisons"]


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
    winner: Annotated[str | None, typer.Option(help="The winner's column.")] = None,
    loser: Annotated[str | None, typer.Option(help="The loser's column.")] = None,
    items: Annotated[tuple[str, str] | None, typer.Option(help="The two items' columns.")] = None,
    scores: Annotated[tuple[str, str] | None, typer.Option(help="Their scores' columns.")] = None,
    count: Annotated[
        str | None, typer.Option(help="A column of how often each result occurred.")
    ] = None,
) -> None:
    """Rank items from pairwise results, with Bradley-Terry strengths and their errors."""
    from active.ranking.comparisons import Columns, read_comparisons
    from active.ranking.strengths import fit_strengths
    from sims.tables import read_table, write_table

    if out is not None:
        check_replaceable(out, files, _is_untouched)
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("a file is given twice, which would count its results twice")
    tables = [read_table(file) for file in files]
    results, notes = read_comparisons(tables, Columns(winner, loser, items, scores, count))
    fit = fit_strengths(
        results["winner"],
        results["loser"],
        draws=results["draw"],
        weights=results["weight"],
        prior=prior,
    )
    order = fit.table()
    pairs = None if next_pairs is None else fit.next_pairs(next_pairs, repeats)
    if out is not None:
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


def _is_untouched(out: Path) -> bool:
    from active.ranking.comparisons import is_asked_pairs
    from sims.tables import read_table

    old = read_table(out)
    if is_asked_pairs(old):
        return bool((old.text("winner") == "").all())
    return old.columns in (_ORDER_COLUMNS, [*_ORDER_COLUMNS, "group"])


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
