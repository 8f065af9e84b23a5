"""``regretlab evaluate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sims.command.read_options import reads_tables
from sims.command.terminal import say, show_table
from sims.errors import InputError
from sims.tables.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

_OUTPUTS = ("estimates.csv", "report.html")


@reads_tables
def evaluate(
    log: Annotated[
        Path, typer.Argument(help="A table with a row for each decision, or Vowpal Wabbit's text.")
    ],
    arm: Annotated[str | None, typer.Option(help="The column of the arm that was chosen.")] = None,
    reward: Annotated[str | None, typer.Option(help="The column of its reward.")] = None,
    probability: Annotated[
        str | None,
        typer.Option(help="The column of the probability that it had; or uniform, or estimate."),
    ] = None,
    policy: Annotated[
        str | None, typer.Option(help="What to evaluate: uniform, LinUCB(alpha=0.5), mine.py:Mine.")
    ] = None,
    always: Annotated[str | None, typer.Option(help="Or evaluate one arm.")] = None,
    target: Annotated[
        str | None, typer.Option(help="Or a column of a policy's probabilities of the logged arm.")
    ] = None,
    choice: Annotated[
        str | None, typer.Option(help="Or a column of the arms that a policy would choose.")
    ] = None,
    features: Annotated[list[str] | None, typer.Option(help="The only columns of context.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="Columns to leave unread.")] = None,
    categories: Annotated[
        list[str] | None, typer.Option(help="Columns of numbers that are categories.")
    ] = None,
    arm_features: Annotated[
        list[str] | None, typer.Option(help="price, for the columns price_a, price_b and so on.")
    ] = None,
    standardise: Annotated[
        bool, typer.Option(help="Show the policy standardised features and an intercept.")
    ] = True,
    learn_all: Annotated[
        bool, typer.Option("--learn-all", help="Let the policy learn every row, with no replay.")
    ] = False,
    interval: Annotated[str, typer.Option(help="robust, normal or sequence.")] = "robust",
    bounds: Annotated[
        tuple[float, float] | None, typer.Option(help="The least and greatest possible reward.")
    ] = None,
    cap: Annotated[float | None, typer.Option(help="Where weights are clipped or shrunk.")] = None,
    seed: Annotated[int, typer.Option(help="For a policy that draws at random.")] = 0,
    out: Annotated[Path | None, typer.Option(help="A folder for the table and a report.")] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Estimate from a log of past choices how another policy would have done."""
    from bandits.logs.columns import Named
    from bandits.logs.job import Job, run_job
    from bandits.logs.method import checked_method
    from bandits.protocol import Player
    from sims.command.names import build
    from sims.command.overwrite import check_replaceable
    from sims.report.numbers import as_texts

    method = checked_method(bounds, cap, interval)
    if out is not None and out.is_file():
        raise InputError(f"--out {out} is a file, and evaluate writes a folder; give another name.")
    for name in _OUTPUTS if out else ():
        check_replaceable(Path(out or "") / name, [log])
    is_built = policy is not None and policy.lower() not in ("uniform", "random")
    player = build(str(policy), Player, "bandits") if is_built else policy
    named = Named(
        arm, reward, probability, features or (), ignore or (), categories or (), arm_features or ()
    )
    table = run_job(
        log,
        Job(named, reading, player, always, target, choice, learn_all, standardise, seed),
        method,
    )

    say("\n".join(table.attrs["verdict"]) + "\n")
    header, rows, _ = as_texts(table.drop(columns="recommended"))
    show_table(header, rows, numeric=header[1:])
    say("\n" + "\n".join(table.attrs["notes"]))
    if out is not None:
        _write(out, f"Evaluation on {log.name}", table)
        say(f"Wrote {' and '.join(_OUTPUTS)} to {out}.")


def _write(out: Path, title: str, table: "pd.DataFrame") -> None:
    from sims.command.overwrite import replacing
    from sims.report.page import write_page
    from sims.tables import write_table

    about = (
        "IPS weighs each reward by how much likelier the target was to choose its arm, and SNIPS "
        "divides by the weights' sum. DM trusts a model of the rewards, so it has no interval. DR "
        "corrects that model with the weights, and SNDR divides by their sum too. The clipped, "
        "switched and shrunk forms damp the heaviest rows."
    )
    sections = {
        "": table.attrs["verdict"],
        "All the estimates": [table.drop(columns="recommended"), about],
        "How the log was read": table.attrs["notes"],
    }
    with replacing(out / _OUTPUTS[0]) as path:
        write_table(table, path)
    with replacing(out / _OUTPUTS[1]) as path:
        write_page(path, title, sections)
