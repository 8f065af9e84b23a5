"""Arms from a user's table: a column of means, or of successes and of trials."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sims import Floats, InputError

if TYPE_CHECKING:
    from sims.tables import Table

_MEANS = ("mean", "means", "rate", "probability", "p", "ctr", "conversion rate")
_SUCCESSES = ("successes", "success", "wins", "clicks", "conversions", "likes")
_TRIALS = ("trials", "pulls", "impressions", "views", "visits", "visitors", "votes", "n")


@dataclass(frozen=True)
class ArmTable:
    means: Floats
    names: list[str]


def read_arms(
    file: Path,
    column: str | None,
    successes: str | None,
    trials: str | None,
    bounds: tuple[float, float] = (0.0, 1.0),
) -> ArmTable:
    """Columns left as None are found by their usual names."""
    from sims.tables import read_table

    table = read_table(file)
    if len(table) == 0:
        raise InputError(f"{file} has no rows: it needs one for each arm")
    if column is not None and (successes or trials):
        raise InputError(f"{file}: give column, or successes and trials, not both")
    if not (column or successes or trials):
        column = table.first_of(*_MEANS)
    if column is None:
        successes = successes or table.first_of(*_SUCCESSES)
        trials = trials or table.first_of(*_TRIALS)
    if successes and trials:
        used = [table.find(successes), table.find(trials)]
        means = _rates(table, *used)
    else:
        used = [table.find(column or _only_numbers(table, successes or trials))]
        means = _filled(table, used[0])
        outside = (means < bounds[0]) | (means > bounds[1])
        _refuse(table, outside, f"{used[0]} is outside [{bounds[0]:g}, {bounds[1]:g}]")
    naming = [c for c in table.columns if c not in used and table.kind(c) in ("text", "identifier")]
    naming.sort(key=lambda name: table.kind(name) != "text")
    names = table.text(naming[0]) if naming else range(len(table))
    return ArmTable(means, [str(name) for name in names])


def _only_numbers(table: "Table", half_a_pair: str | None) -> str:
    numeric = [name for name in table.columns if table.kind(name) == "number"]
    if len(numeric) != 1 or half_a_pair:
        raise InputError(
            f"{table.path}: say which of its columns ({', '.join(table.columns)}) holds the means, "
            "with column=, or the counts, with successes= and trials="
        )
    if _is_number(numeric[0]):
        raise InputError(f"{table.path} starts with a number: add a header line, such as 'mean'")
    return numeric[0]


def _is_number(text: str) -> bool:
    return text.replace(",", "").replace(".", "").lstrip("-").isdigit()


def _rates(table: "Table", successes: str, trials: str) -> Floats:
    won, tried = _filled(table, successes), _filled(table, trials)
    _refuse(table, tried <= 0, f"{trials} must be above 0")
    _refuse(table, (won < 0) | (won > tried), f"{successes} must be from 0 to {trials}")
    return won / tried


def _filled(table: "Table", column: str) -> Floats:
    values = table.numbers(column)
    _refuse(table, np.isnan(values), f"{column} has no value; give one, or remove the row")
    return values


def _refuse(table: "Table", wrong: np.ndarray, reason: str) -> None:
    if wrong.any():
        raise InputError(f"{table.place(int(wrong.argmax()))}: {reason}")
