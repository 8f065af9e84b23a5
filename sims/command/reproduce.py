"""``regretlab reproduce``."""

from typing import Annotated

import typer

from sims.command.terminal import say, show_table, warn
from sims.studies.families import reproductions, unknown

_NUMBERS = ["reference", "measured", "allowed"]


def reproduce(
    names: Annotated[list[str] | None, typer.Argument(help="By default, all of them.")] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Only list their names.")] = False,
) -> None:
    """Measure reference values again. The exit status is 1 if any is missed."""
    known = reproductions()
    if only_list:
        say("\n".join(known))
        return
    for name in names or ():
        if name not in known:
            raise unknown("reproduction", name, known)
    verdicts = []
    for name in names or known:
        warn(f"Measuring {name}")
        rows = list(known[name]())
        verdicts += [row.is_met for row in rows]
        texts = [
            (
                row.case,
                *(f"{row.reference:.6g}", f"{row.measured:.6g}", f"± {row.tolerance:.3g}"),
                "met" if row.is_met else "MISSED",
            )
            for row in rows
        ]
        show_table([name, *_NUMBERS, "verdict"], texts, [*_NUMBERS, "verdict"])
        for source in dict.fromkeys(row.source for row in rows):
            say(f"Source: {source}")
        say()
    say(f"{sum(verdicts):,} of {len(verdicts):,} reference values are met.")
    if not all(verdicts):
        raise typer.Exit(1)
