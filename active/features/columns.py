"""Decide which columns of a table are features, and turn them into numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sims import Floats, InputError

if TYPE_CHECKING:
    import pandas as pd

MOST_CATEGORIES = 100  # in a column; rarer ones share the all-zero code
_FEW_CATEGORIES = 20
_JUDGED_ROWS = 2000
_UNFIT = {"identifier": "an id or index", "date": "a date", "empty": "empty"}


class Columns(Protocol):
    """The part of a ``sims.tables.Table`` that encoding needs."""

    columns: list[str]

    def __len__(self) -> int: ...
    def find(self, name: str) -> str: ...
    def kind(self, column: str) -> str: ...
    def numbers(self, column: str) -> Floats: ...
    def labels(self, column: str) -> NDArray[np.object_]: ...
    def missing(self, column: str) -> NDArray[np.bool_]: ...


class FrameColumns:
    """A DataFrame, judged by the same rules as a file."""

    def __init__(self, frame: "pd.DataFrame") -> None:
        self._series = {str(name): series for name, series in frame.items()}
        self.columns, self._count = list(self._series), len(frame)
        if len(self.columns) < frame.shape[1]:
            raise InputError("X has two columns with the same name")

    def __len__(self) -> int:
        return self._count

    def find(self, name: str) -> str:
        if name not in self._series:
            raise InputError(f"X has no column {name!r}")
        return name

    def kind(self, column: str) -> str:
        from sims.tables.cells import as_cells
        from sims.tables.kinds import kind_of

        series = self._series[column]
        if series.dtype.kind == "M" or str(series.dtype).startswith("period"):
            return "date"
        cells = as_cells([str(value) for value in series.dropna().iloc[:_JUDGED_ROWS]])
        kind = kind_of(column, cells, column == self.columns[0])
        if kind in _UNFIT:
            return kind
        if series.dtype.kind in "biuf":
            return "number"
        return "text" if series.dtype == "category" else kind

    def numbers(self, column: str) -> Floats:
        import pandas as pd

        series = self._series[self.find(column)]
        if series.dtype.kind not in "biuf":
            series = series.mask(self.missing(column))
        try:
            values: Floats = pd.to_numeric(series).to_numpy(dtype=float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"column {column!r} of X should hold numbers: {error}") from None
        return values

    def labels(self, column: str) -> NDArray[np.object_]:
        series = self._series[self.find(column)]
        texts: NDArray[np.object_] = series.astype(object).fillna("").map(str).str.strip()
        return np.asarray(texts, object)

    def missing(self, column: str) -> NDArray[np.bool_]:
        return np.asarray(self.labels(column) == "")


@dataclass
class Coding:
    """The feature columns: each with its categories, or None where it holds numbers."""

    categories: dict[str, list[str] | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def is_measured(self) -> NDArray[np.bool_]:
        """For each feature, whether it is a number and not the mark of a category."""
        widths = [1 if each is None else len(each) for each in self.categories.values()]
        return np.repeat([each is None for each in self.categories.values()], widths)

    @property
    def names(self) -> tuple[str, ...]:
        """A name for each feature."""
        return tuple(
            column if categories is None else f"{column} is {category}"
            for column, categories in self.categories.items()
            for category in categories or [""]
        )

    def matrix(self, table: Columns) -> Floats:
        """Numbers, NaN where a cell is empty, and a column of 0 and 1 for each category."""
        import pandas as pd

        matrix, first = np.zeros((len(table), len(self.is_measured))), 0
        for column, categories in self.categories.items():
            if categories is None:
                matrix[:, first] = table.numbers(column)
                if np.isinf(matrix[:, first]).any():
                    row = np.isinf(matrix[:, first]).argmax()
                    raise InputError(f"column {column!r} is infinite in row {row}")
                first += 1
            else:
                codes = pd.Index(categories).get_indexer(_categories(table, column))
                matrix[codes >= 0, first + codes[codes >= 0]] = 1
                first += len(categories)
        return matrix


def choose_coding(table: Columns, skipped: Sequence[str] = (), kept: Sequence[str] = ()) -> Coding:
    """Use every column but the ``skipped``; ids, dates and free text only if they are ``kept``."""
    import pandas as pd

    coding, left_out = Coding(), []
    skipped, kept = [*map(table.find, skipped)], [*map(table.find, kept)]
    for column in table.columns:
        if column in skipped:
            continue
        kind = table.kind(column)
        if kind in _UNFIT and column not in kept:
            left_out.append(f"{column!r} ({_UNFIT[kind]})")
        elif kind == "number" or (kind != "text" and _holds_numbers(table, column)):
            coding.categories[column] = None
        else:
            counts = pd.Series(_categories(table, column)).value_counts().sort_index()
            if column not in kept and _names_rows(counts.drop("", errors="ignore")):
                left_out.append(f"{column!r} (names or free text)")
                continue
            commonest = counts.sort_values(ascending=False, kind="stable").index[:MOST_CATEGORIES]
            coding.categories[column] = sorted(commonest)
            if len(counts) > MOST_CATEGORIES:
                coding.notes.append(
                    f"Column {column!r} has {len(counts):,} categories; all but the "
                    f"{MOST_CATEGORIES} commonest are treated as one."
                )
    if left_out:
        coding.notes.insert(0, f"Not used as features: {', '.join(left_out)}.")
    if not coding.categories:
        raise InputError(
            " ".join(["No column can serve as a feature.", *coding.notes])
            + " To learn from raw text, name its column with --text or text=, or pass it as X."
        )
    return coding


def _categories(table: Columns, column: str) -> NDArray[Any]:
    """An empty cell is a category of its own."""
    return np.where(table.missing(column), "", table.labels(column))


def _names_rows(counts: "pd.Series") -> bool:
    return bool(
        2 < len(counts) == counts.sum() or len(counts) > max(_FEW_CATEGORIES, counts.sum() / 2)
    )


def _holds_numbers(table: Columns, column: str) -> bool:
    try:
        table.numbers(column)
    except InputError:
        return False
    return True
