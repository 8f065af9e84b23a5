"""From a row for each model to a column for each model."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from experts.panels.time_order import codes_of, first_rows
from sims import Floats, InputError, Ints
from sims.tables import Roles, Table
from sims.tables.cells import some
from sims.tables.limits import check_shape


def widened(
    roles: Roles, model: str, value: str, fixed: Sequence[str], target: str | None
) -> tuple[Table, list[str]]:
    """A row for each task, and the models' columns.

    Rows are one task if they agree in the ``fixed`` columns, and in as many others, such as the
    place or the horizon, as it takes to give each task one outcome and each model one forecast.
    """
    table = roles.table
    who, names = table.label_codes(model)
    table.refuse((names == "")[who], f"{model} is empty; name the model")
    outcomes = table.numbers(target) if target else np.zeros(len(table))
    codes = {column: _codes(table, column) for column in (*fixed, *roles.free())}
    tasks = codes_of(np.zeros(len(table), np.int64), *(codes[column] for column in fixed))
    clashes = clashing_rows(tasks, who, outcomes)
    for column in sorted(roles.free(), key=lambda column: codes[column].max(initial=0)):
        if clashes.any() and 0 < 2 * codes[column].max() < len(table):
            finer = codes_of(tasks, codes[column])
            if (fewer := clashing_rows(finer, who, outcomes)).sum() < clashes.sum():
                tasks, clashes = finer, fewer
    table.refuse(
        clashes,
        "an earlier row of this date has the same model or another outcome. Name the columns that "
        "tell such rows apart with --by or --key, or remove one",
    )
    firsts = first_rows(tasks, ~np.isnan(outcomes))
    if len(firsts) == len(table) and len(names) > 1 and len(table) > len(names):
        raise InputError(
            f"{table.name}: no two rows of {model!r} share a task, so there is nothing to blend. "
            "Name the date of the outcome with --date, or the experts' columns with --experts."
        )
    check_shape(table.path, len(firsts), len(names))
    forecasts = np.full((len(names), len(firsts)), np.nan)
    forecasts[who, tasks] = table.numbers(value)
    shared = {c for c in codes if (codes[c] == codes[c][firsts[tasks]]).all()} | {target}
    kept = [column for column in table.columns if column in shared]
    models = [f"{name} ({model})" if name in kept else name for name in names]
    dropped = [repr(column) for column in table.columns if column not in (*kept, model, value)]
    table.notes.append(
        f"{table.name} has a row for each model: {model!r} names it (--model), and {value!r} is "
        "its forecast (--value)." + f" Not used: {some(dropped)}." * bool(dropped)
    )
    added = {name: pa.array(values) for name, values in zip(models, forecasts, strict=True)}
    return table.part(firsts, kept, added), models


def _codes(table: Table, column: str) -> Ints:
    """A place is the same however it is typed."""
    is_text = table.kind(column) == "text"
    return (table.label_codes(column, asks=False) if is_text else table.codes(column))[0]


def clashing_rows(tasks: Ints, who: Ints, outcomes: Floats) -> np.ndarray:
    """Which rows repeat a ``who`` of their task, or give the task another outcome."""
    cells = tasks * (who.max(initial=0) + 1) + who
    cells = cells if cells.max(initial=0) < 10 * len(cells) else codes_of(cells)
    is_repeat = first_rows(cells, np.ones(len(cells), bool))[cells] != np.arange(len(cells))
    first = outcomes[first_rows(tasks, ~np.isnan(outcomes))[tasks]]
    return np.asarray(is_repeat | (np.abs(outcomes - first) > 0))
