"""``regretlab blend``."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sims.command.read_options import reads_tables
from sims.command.terminal import say, show_table
from sims.errors import InputError
from sims.tables.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

_MOST_SHOWN = 15  # experts on the screen


@reads_tables
def blend(
    file: Annotated[Path, typer.Argument(help="A table with a column for each forecast.")],
    target: Annotated[
        str | None, typer.Option(help="The column of outcomes; empty where unknown.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The folder to write to.", show_default="FILE-blend")
    ] = None,
    rule: Annotated[
        str | None,
        typer.Option(
            help="Such as BOA, 'EWA(learning_rate=0.1)' or mine.py:MyRule.",
            show_default="MLPoly; CRPSLearning for quantiles",
        ),
    ] = None,
    loss: Annotated[
        str | None,
        typer.Option(
            help="square, absolute, percentage, pinball, log, zero_one, mine.py:Loss",
            show_default="square",
        ),
    ] = None,
    quantile: Annotated[
        float | None, typer.Option(help="For pinball loss.", show_default="0.5")
    ] = None,
    gradient: Annotated[
        bool, typer.Option(help="Use the gradient trick, where the loss and rule allow it.")
    ] = True,
    delay: Annotated[int, typer.Option(help="Outcomes are known this many dates late.")] = 0,
    by: Annotated[list[str] | None, typer.Option(help="Blend each value of it apart.")] = None,
    state: Annotated[
        Path | None, typer.Option(help="Carry on from this file, and update it.")
    ] = None,
    key: Annotated[
        list[str] | None, typer.Option(help="What identifies a row.", show_default="the date")
    ] = None,
    date: Annotated[
        list[str] | None, typer.Option(help="The column that orders the rows, or none.")
    ] = None,
    issued: Annotated[
        str | None,
        typer.Option(help="When each forecast was made, or none.", show_default="cutoff"),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="With a row for each model: the column of their names.")
    ] = None,
    value: Annotated[
        str | None, typer.Option(help="With a row for each model: the column of forecasts.")
    ] = None,
    experts: Annotated[
        list[str] | None, typer.Option(help="Take only these columns as experts: a,b,c.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="Columns that are no experts.")] = None,
    compare: Annotated[
        list[str] | None, typer.Option(help="A rule to score beside the blend; or all, or none.")
    ] = None,
    switches: Annotated[
        int, typer.Option(help="Score the best sequence of experts with this many switches.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="For rules that draw at random.")] = 0,
    compiled: Annotated[
        bool | None,
        typer.Option(
            "--compile/--no-compile", help="Refuse a rule that cannot be compiled, or compile none."
        ),
    ] = None,
    truth: Annotated[Path | None, typer.Option(help="A second table, with the outcomes.")] = None,
    level: Annotated[
        str | None, typer.Option(help="The column of quantile levels, or none.")
    ] = None,
    interval: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", help="Put an interval around each blend, such as 90."),
    ] = None,
    history: Annotated[
        Path | None, typer.Option(help="Write every row of every run here, as it was issued.")
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Blend the forecasts in a file into a better one, with no look-ahead."""
    from experts.commands.columns import Asked
    from experts.commands.job import Job, run_job
    from experts.commands.method import Method
    from experts.commands.names import USUAL_RIVALS, built_in_rules, named_loss, named_rule
    from experts.commands.outputs import OUTPUTS
    from sims.command.lists import split
    from sims.engine import limits

    compare, delay = split(compare), limits.whole("--delay", delay, 0, limits.HORIZON)
    if interval is not None and not 1 < interval < 100:
        raise InputError(f"--interval is a percentage such as 90, not {interval:g}.")
    method = Method(
        None if rule is None else named_rule(rule),
        None if loss is None and quantile is None else named_loss(loss or "square", quantile),
        gradient,
        delay,
        interval,
        rivals=[named_rule(name) for name in compare if name not in ("all", "none")],
        suggested=[named_rule(name) for name in (built_in_rules() if "all" in compare else ())],
        usual=[named_rule(name) for name in USUAL_RIVALS if not compare],
        switches=limits.whole("--switches", switches, 0, limits.HORIZON),
        seed=limits.whole("--seed", seed, 0, limits.SEED),
        compiled=compiled,
        is_whole=state is None,
    )
    lists = (by or (), key or (), experts or (), ignore or ())
    asked = Asked(target, date or (), issued, *lists, model, value, delay, level)
    out = out or Path(f"{Path(file.name.removesuffix('.gz')).stem}-blend")
    job = Job(file, out, asked, method, state, truth, history, reading)
    account = run_job(job)
    for sentence in account.sentences():
        say(sentence)
    _show(account.shown_scores())
    for sentence in account.verdicts():
        say(sentence)
    saved = f", the history to {history}" * bool(history) + f", and the state to {state}" * bool(
        state
    )
    say(f"Wrote {', '.join(OUTPUTS)} to {job.out}{saved}.")


def _show(scores: "pd.DataFrame") -> None:
    """Every rule and oracle, and the best of the experts."""
    is_expert = scores["kind"] == "expert"
    shown = scores[~is_expert | (is_expert.cumsum() <= _MOST_SHOWN)]
    measure = next(name for name in ("rmse", "loss", "wis") if name in scores)
    widest = [name for name in scores if name.startswith("coverage_")][-1:]
    wanted = dict.fromkeys(["rows", measure, f"blend_{measure}", "wis", *widest])
    numbers = [name for name in wanted if name in scores]
    rows = [
        [name, kind, f"{count:,}", *("" if math.isnan(mean) else f"{mean:,.6g}" for mean in means)]
        for name, kind, count, *means in shown[["name", "kind", *numbers]].itertuples(index=False)
    ]
    say()
    show_table(["name", "kind", *numbers], rows, numbers)
    say(f"and {len(scores) - len(shown):,} more experts\n" if len(shown) < len(scores) else "")
