"""The folder that a blend writes, and its history."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experts.commands.columns import BLEND
from experts.commands.intake import split_labels
from experts.commands.ledger import POINT
from experts.commands.levels import bound_name
from experts.commands.report import Account, write_report
from experts.commands.times import dates_of
from sims import Floats, InputError
from sims.command.overwrite import check_replaceable, replacing
from sims.tables import write_table

OUTPUTS = ("forecasts.csv", "weights.csv", "scores.csv", "comparison.csv", "report.html")


def check_outputs(
    out: Path, history: Path | None, state: Path | None, inputs: Sequence[Path | None]
) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out} is a file, and a blend writes a folder; give another name.")
    if state and state.resolve() == out.resolve():
        raise InputError(f"{out} cannot be both the state file and the output folder.")
    paths = [out / name for name in OUTPUTS]
    for path in paths:
        check_replaceable(path, [*inputs, state])
    if history and history.suffix.lower() not in (".csv", ".tsv", ".parquet"):
        raise InputError(f"--history {history} should end in .csv, .tsv or .parquet.")
    if history:
        check_replaceable(history, [*inputs, state, out, *paths])


def write_outputs(out: Path, history: Path | None, account: Account) -> None:
    columns, blend = account.columns, account.blend
    entries, levels = account.merged.entries[account.fed.tasks.of_row], account.fed.level_of_row
    cells = columns.table.frame.drop(columns=list(columns.added))
    weights = pd.DataFrame(blend.ledger.weights[entries, levels], columns=columns.experts)
    for column, (k, level) in columns.bounds.items():
        weights[column] = blend.ledger.weights[entries, blend.levels.searchsorted(level), k]
    naming = dict.fromkeys([*columns.clock.columns, *columns.by, *columns.key, columns.level])
    labels = cells[[column for column in naming if column in cells]]
    blends = {BLEND: blend.predictions[entries, levels]} | _bounds(account, entries)
    for name in [name for name in blends if name in cells]:
        earlier = name
        while earlier in cells:
            earlier = f"earlier {earlier}"
        cells = cells.rename(columns={name: earlier})
    # As numbers, which take the file's decimal mark.
    made = [*columns.experts * bool(columns.long), *[str(columns.target)] * account.has_truth]
    cells = cells.assign(**{k: columns.table.numbers(k) for k in made if k in cells}, **blends)
    frames = cells, pd.concat([labels, weights], axis=1), blend.scores, blend.comparison
    tables = dict(zip([out / name for name in OUTPUTS], frames, strict=False))
    tables |= {history: _history(account)} if history else {}

    def write_tables() -> None:
        for path, frame in tables.items():
            with replacing(path):
                write_table(frame, path, like=columns.table)

    with ThreadPoolExecutor(1) as pool:  # Arrow writes while Python draws
        writing = pool.submit(write_tables)
        with replacing(out / OUTPUTS[-1]) as path:
            write_report(path, account)
        writing.result()


def _bounds(account: Account, entries: Any) -> dict[str, Floats]:
    """The columns that stand beside a point blend."""
    blend = account.blend
    if POINT not in blend.levels:
        return {}
    centres, *bounds = blend.predictions[entries].T
    levels = blend.levels[1:].tolist()
    if blend.interval:
        radii = blend.ledger.radii[entries]
        bounds = [centres - radii, centres + radii]
        levels = [0.5 - blend.interval / 200, 0.5 + blend.interval / 200]
    return {bound_name(BLEND, level): each for level, each in zip(levels, bounds, strict=True)}


def _history(account: Account) -> pd.DataFrame:
    """Every row of every run, as it was issued."""
    columns, blend, ledger = account.columns, account.blend, account.blend.ledger
    has_points, clock = POINT in blend.levels, columns.clock
    shown = np.zeros(ledger.issued.shape, bool) if has_points else ~np.isnan(ledger.issued)
    shown[:, 0] |= has_points
    rows, levels = np.nonzero(shown)
    parts: list[tuple[str, Any]] = [
        (name, labels[rows]) for name, labels in split_labels(ledger, columns).items()
    ]
    times = [(" ".join(clock.date) or "row", ledger.times), (clock.issued, ledger.issued_at)]
    for name, values in times:
        moments = dates_of(values[rows])
        parts += [(name, moments if account.fed.is_date else values[rows].round(9))] if name else []
    parts += [] if has_points else [(str(columns.level or "level"), blend.levels[levels])]
    parts += [(str(columns.target), ledger.outcomes[rows])]
    parts += [(f"first {columns.target}", ledger.first_outcomes[rows])]
    parts += zip(columns.experts, ledger.forecasts[rows, levels].T, strict=True)
    for place in range(1, len(blend.levels) * has_points):
        names = [bound_name(name, blend.levels[place]) for name in columns.experts]
        parts += zip(names, ledger.forecasts[rows, place].T, strict=True)
    parts += [(BLEND, blend.predictions[rows, levels]), *_bounds(account, rows).items()]
    names = [f"weight of {name}" for name in columns.experts]
    parts += zip(names, ledger.weights[rows, levels].T, strict=True)
    parts += [("issued in run", ledger.fed_in[rows])]
    return pd.concat([pd.Series(values, name=name) for name, values in parts], axis=1)
