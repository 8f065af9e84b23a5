"""Decide which columns of a table are features, and turn them into numbers."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sims.components import Floats
from sims.errors import InputError
from sims.tables.names import CODE, is_named

if TYPE_CHECKING:
    import pandas as pd

    from sims.tables import Roles, Table

MOST_CATEGORIES = 100  # in a column; rarer ones share the all-zero code
_FEW_CATEGORIES = 20


@dataclass
class Coding:
    """The feature columns: each with its categories, or else with how many numbers it holds."""

    columns: dict[str, list[str] | int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    ready: dict[str, Floats] = field(default_factory=dict)  # converted, for the first matrix

    @property
    def is_measured(self) -> NDArray[np.bool_]:
        """For each feature, whether it is a number and not the mark of a category."""
        widths = [each if isinstance(each, int) else len(each) for each in self.columns.values()]
        return np.repeat([isinstance(each, int) for each in self.columns.values()], widths)

    @property
    def names(self) -> tuple[str, ...]:
        """A name for each feature."""
        names: list[str] = []
        for column, coding in self.columns.items():
            if isinstance(coding, list):
                names += [f"{column} is {category}" for category in coding]
            else:
                names += [column] if coding == 1 else [f"{column} {k + 1}" for k in range(coding)]
        return tuple(names)

    def matrix(self, table: "Table") -> Floats:
        """Numbers, NaN where a cell is empty, and a column of 0 and 1 for each category."""
        import pandas as pd

        matrix, first = np.zeros((len(table), len(self.is_measured))), 0
        for column, coding in self.columns.items():
            if isinstance(coding, list):
                codes = pd.Index(coding).get_indexer(_categories(table, column))
                matrix[codes >= 0, first + codes[codes >= 0]] = 1
            elif column in self.ready:
                matrix[:, first : first + coding] = self.ready.pop(column).reshape(-1, coding)
            elif coding == 1 and table.kind(column) != "embedding":
                matrix[:, first] = table.numbers(column)
            elif (vectors := table.vectors(column)).shape[1] == coding:
                matrix[:, first : first + coding] = vectors
            else:
                raise InputError(f"column {column!r} should hold lists of {coding:,}, as before")
            first += len(coding) if isinstance(coding, list) else coding
        return matrix


def choose_coding(
    roles: "Roles", kept: Any = (), categorical: Any = (), if_none: str | None = ""
) -> Coding:
    """Give every free column a role. Ids, dates and free text are features only if ``kept``.

    ``if_none`` is the advice where no column is a feature; None lets that pass.
    """
    import pandas as pd

    from sims.tables.roles import UNFIT

    table, coding, left_out = roles.table, Coding(), []
    categorical = table.find_all(categorical)
    kept = [*table.find_all(kept), *categorical]
    for column in roles.free():
        kind = "text" if column in categorical else table.kind(column)
        if kind in ("identifier", "date", "empty") and column not in kept:
            left_out.append(f"{column!r} ({roles.setdefault(column, UNFIT[kind])})")
        elif kind == "embedding":
            coding.ready[column] = vectors = table.vectors(column)
            roles[column], coding.columns[column] = UNFIT[kind], vectors.shape[1]
        elif kind != "text" and (numbers := _numbers(table, column)) is not None:
            roles[column], coding.columns[column], coding.ready[column] = "numbers", 1, numbers
        else:
            counts = pd.Series(_categories(table, column)).value_counts().sort_index()
            if column not in kept and _names_rows(counts.drop("", errors="ignore")):
                roles[column] = "a code" if kind == "number" else "names or free text"
                left_out.append(f"{column!r} ({roles[column]})")
                continue
            commonest = counts.sort_values(ascending=False, kind="stable").index[:MOST_CATEGORIES]
            roles[column], coding.columns[column] = "categories", sorted(commonest)
            if len(counts) > MOST_CATEGORIES:
                coding.notes.append(
                    f"Column {column!r} has {len(counts):,} categories; all but the "
                    f"{MOST_CATEGORIES} commonest are treated as one."
                )
    if left_out:
        coding.notes.insert(0, f"Not used as features: {', '.join(left_out)}.")
    if not coding.columns and if_none is not None:
        raise InputError(" ".join(["No column can serve as a feature.", *coding.notes, if_none]))
    return coding


def _categories(table: "Table", column: str) -> NDArray[Any]:
    """An empty cell is a category of its own."""
    return np.where(table.missing(column), "", table.labels(column, asks=False))


def _names_rows(counts: "pd.Series") -> bool:
    return bool(
        2 < len(counts) == counts.sum() or len(counts) > max(_FEW_CATEGORIES, counts.sum() / 2)
    )


def _numbers(table: "Table", column: str) -> Floats | None:
    """None for codes such as 4, 6 and rotary, or 16 and 16a. A word among measurements raises."""
    from sims.tables.cells import matching
    from sims.tables.numbers import looks_numeric

    try:
        return table.numbers(column)
    except InputError as error:
        cells = table.cells(column).filter(~table.missing(column))
        values = cells.unique()
        words = values.filter(~looks_numeric(values))
        is_whole = matching(values, r"\d+(?:\.0)?").sum() + len(words) == len(values)
        is_few = len(values) <= min(_FEW_CATEGORIES, len(cells) / 2)
        is_code = len(words) > 1 or is_few or matching(words, r".*\d.*").sum() > 0.01 * len(values)
        is_code = is_code or is_named(column, CODE)
        if table.kind(column) != "number" or (is_whole and len(words) and is_code):
            return None
        options = f" Or pass --ignore {column!r}, or --categories {column!r}."
        raise InputError(f"{error}{options * table.is_file}") from None
