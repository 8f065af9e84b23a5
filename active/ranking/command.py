"""``regretlab rank``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sims.command.terminal import say, show_table
from sims.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from active.ranking.strengths import Strengths

_SHOWN = 20  # rows of the order on the screen, when it is not the main output
_MOST_SHOWN, _FEW = 1000, 3


def rank(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Results: winner and loser, or two items and their scores."
        ),
    ],
    next_pairs: Annotated[
        int | None, typer.Option("--next", metavar="N", help="Give the N pairs most worth asking.")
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
    import pandas as pd

    from active.ranking.comparisons import Columns, read_comparisons
    from active.ranking.strengths import fit_strengths
    from sims.tables import read_table, write_table

    if out is not None:
        _check_replaceable(out, files)
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("a file is given twice, which would count its results twice")
    tables = [read_table(file) for file in files]
    named = Columns(winner, loser, items, scores, count)
    read = [read_comparisons(t, Columns() if _is_pairs(t.columns) else named) for t in tables]
    results = pd.concat([rows for rows, _ in read])
    if results.empty:
        raise InputError(f"{files[0].name} has no row with a result")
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
    drawn = results["weight"][results["draw"]].sum()
    say(f"\n{len(order):,} items, {results['weight'].sum():,.0f} comparisons, {drawn:,.0f} drawn.")
    for note in [note for _, notes in read for note in notes] + _warnings(fit):
        say(note)
    if pairs is not None:
        say(f"\nThe {len(pairs):,} pairs most worth asking:")
        _show(pairs, _MOST_SHOWN)
    if out is not None:
        then = "" if pairs is None else " Fill in its winner column, and give it as one more FILE."
        say(f"Wrote {out}.{then}")


def _is_pairs(columns: list[str]) -> bool:
    return columns == ["first", "second", "chance", "compared", "information", "winner"]


def _check_replaceable(out: Path, files: list[Path]) -> None:
    """Only an earlier output that nobody has added to may be written over."""
    from sims.tables import read_table

    if not out.exists():
        return
    if any(file.exists() and out.samefile(file) for file in files):
        raise InputError(f"--out {out} is an input: give another name")
    if out.is_file() and out.stat().st_size == 0:
        return
    old = read_table(out)
    columns = [column for column in old.columns if column != "group"]
    is_order = columns == ["rank", "item", "strength", "stderr", "comparisons"]
    if not (is_order or (_is_pairs(old.columns) and old.missing("winner").all())):
        raise InputError(f"{out} exists, and what it holds would be lost: give --out another name")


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
    keys = names.str.casefold().str.replace(r"\s+", " ", regex=True)
    if (is_repeat := keys.duplicated()).any():
        alike = " and ".join(map(repr, names[keys == keys[is_repeat].iloc[0]][:2]))
        warnings.append(f"Warning: names such as {alike} count as different items.")
    return warnings


def _show(table: "pd.DataFrame", most: int) -> None:
    cells = table.head(most).map(lambda v: f"{v:.3f}" if isinstance(v, float) else str(v))
    show_table(list(table), cells.to_numpy(), numeric=list(table.select_dtypes("number")))
    if len(table) > most:
        say(f"and {len(table) - most:,} more")
