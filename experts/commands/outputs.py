"""The folder that a blend writes."""

from pathlib import Path

import pandas as pd

from experts.commands.columns import BLEND
from experts.commands.report import Account, write_report
from sims import InputError
from sims.command.overwrite import check_replaceable, replacing
from sims.tables import write_table

OUTPUTS = ("forecasts.csv", "weights.csv", "scores.csv", "report.html")


def check_outputs(out: Path, file: Path, state: Path | None) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out} is a file, and a blend writes a folder; give another name.")
    if state and state.resolve() == out.resolve():
        raise InputError(f"{out} cannot be both the state file and the output folder.")
    for name in OUTPUTS:
        check_replaceable(out / name, [file, state])


def write_outputs(out: Path, account: Account) -> None:
    columns, entries = account.columns, account.merged.entries
    cells = columns.table.frame.drop(columns=list(columns.added))
    weights = pd.DataFrame(account.weights[entries], columns=columns.experts)
    naming = dict.fromkeys([*columns.clock.columns, *columns.by, *columns.key])
    labels = cells[[column for column in naming if column in cells]]
    if BLEND in cells:
        earlier = BLEND
        while earlier in cells:
            earlier = f"earlier {earlier}"
        cells = cells.rename(columns={BLEND: earlier})
    if columns.long:  # as numbers, which take the file's decimal mark
        cells = cells.assign(**{k: columns.table.numbers(k) for k in columns.experts if k in cells})
    cells[BLEND] = account.predictions[entries]
    frames = cells, pd.concat([labels, weights], axis=1), account.scores
    for name, frame in zip(OUTPUTS, frames, strict=False):
        with replacing(out / name) as path:
            write_table(frame, path, like=columns.table)
    with replacing(out / OUTPUTS[-1]) as path:
        write_report(path, account)
