"""The folder that a blend writes, and its record of which files there are its own."""

import hashlib
import json
from pathlib import Path

import pandas as pd

from experts.blending.columns import BLEND
from experts.blending.report import Account, write_report
from sims import InputError
from sims.atomic import write_atomically
from sims.tables import Table, write_table

OUTPUTS = ("forecasts.csv", "weights.csv", "scores.csv", "report.html")
_RECORD, _VERSION = ".regretlab-blend.json", 1
_UNDER_WAY = "being written"  # in place of a digest, so that a killed run does not block the next


def check_outputs(out: Path, file: Path, state: Path | None) -> None:
    """Refuse to replace anything but an earlier blend's files, as it left them."""
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out} is a file, and a blend writes a folder; give another name.")
    if state and state.resolve() == out.resolve():
        raise InputError(f"{out} cannot be both the state file and the output folder.")
    digests = _read_record(out)
    for path in (out / name for name in OUTPUTS):
        for what, given in (("input", file), ("state", state)):
            if given and path.resolve() == given.resolve():
                raise InputError(f"{path} would replace the {what}; choose another --out.")
        ours = digests.get(path.name)
        if path.exists() and ours != _UNDER_WAY and (ours is None or ours != _digest(path)):
            why = "has changed since the last blend" if ours else "is not from an earlier blend"
            raise InputError(f"{path} {why}; move it or choose another --out.")


def write_outputs(out: Path, table: Table, account: Account) -> None:
    roles, entries, cells = account.roles, account.merged.entries, table.frame
    weights = pd.DataFrame(account.weights[entries], columns=roles.experts)
    labels = cells[list(dict.fromkeys([*roles.date, *roles.by, *roles.key]))]
    if BLEND in cells:
        earlier = BLEND
        while earlier in cells:
            earlier = f"earlier {earlier}"
        cells = cells.rename(columns={BLEND: earlier})
    cells[BLEND] = account.predictions[entries]
    frames = cells, pd.concat([labels, weights], axis=1), account.scores
    _write_record(out, dict.fromkeys(OUTPUTS, _UNDER_WAY))
    for name, frame in zip(OUTPUTS, frames, strict=False):
        write_table(frame, out / name, like=table)
    write_report(out / OUTPUTS[-1], account)
    _write_record(out, {name: _digest(out / name) for name in OUTPUTS})


def _digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _read_record(out: Path) -> dict[str, str]:
    try:
        record = json.loads((out / _RECORD).read_bytes())
        return dict(record["sha256"]) if record["version"] == _VERSION else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _write_record(out: Path, digests: dict[str, str | None]) -> None:
    with write_atomically(out / _RECORD) as temporary:
        temporary.write_text(json.dumps({"version": _VERSION, "sha256": digests}, indent=1))
