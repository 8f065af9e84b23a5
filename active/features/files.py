"""A user's file as features and labels, for ``FilePool`` and ``regretlab suggest`` alike."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active.features.inputs import Features, encode_columns, encode_documents
from active.features.labels import look_continuous
from sims import InputError, Ints
from sims.tables import Table
from sims.tables.cells import as_cells
from sims.tables.labels import unify

# The columns that ``regretlab suggest`` adds. They are never features.
LINE, PREFIX = "file_line", "suggest_"


def read_features(
    table: Table, label: str, text: Sequence[str], ignore: Sequence[str], keep: Sequence[str]
) -> Features:
    """The words of the ``text`` columns or, if there are none, every column fit to be a feature."""
    label, text = table.find(label), [*map(table.find, text)]
    if label in (*text, *map(table.find, keep)):
        raise InputError(f"column {label!r} holds the labels, so it cannot also be a feature")
    if not len(table):
        raise InputError(f"{table.path.name} has no rows")
    skipped = [label, *map(table.find, ignore), *added_columns(table)]
    try:
        if not text:
            return encode_columns(table, skipped, keep)
        cells = [np.where(table.missing(column), "", table.text(column)) for column in text]
        features = encode_documents([" ".join(parts) for parts in zip(*cells, strict=True)])
    except InputError as error:
        if table.path.name in str(error):
            raise
        raise InputError(f"{table.path.name}: {error}") from None
    others = [repr(column) for column in table.columns if column not in (*skipped, *text)]
    notes = (f"Only the text is used, not {', '.join(others)}.",) if others else ()
    return dataclasses.replace(features, notes=notes)


def added_columns(table: Table) -> list[str]:
    """If the table is an output of ``regretlab suggest``, the columns that it added."""
    if table.columns[-1].replace(PREFIX, "") != LINE:
        return []
    ours = ("score", "prediction", "probability", LINE)
    return [column for column in table.columns[-3:] if column.replace(PREFIX, "") in ours]


def labelled_rows(table: Table, label: str) -> Ints:
    """The rows whose label is neither empty nor a question mark."""
    return np.flatnonzero(~table.missing(label) & (table.text(label) != "?"))


def read_labels(
    label: str, parts: Sequence[tuple[Table, Ints]], as_numbers: bool | None
) -> NDArray[Any]:
    """The labels of these rows of each table, end to end.

    They are floats for a regression, which is told from the labels if ``as_numbers`` is None.
    Else they are text, with one spelling for each class: "Spam" is "spam", and "1.0" is "1".
    """
    texts = np.concatenate([table.text(label)[which] for table, which in parts])
    try:
        numbers = np.concatenate([table.numbers(label)[which] for table, which in parts])
    except InputError:
        if as_numbers or any(_are_mostly_measurements(table, label) for table, _ in parts):
            raise
        return unify(as_cells(texts.tolist()))
    are_all_numbers = not np.isnan(numbers).any()  # "None" may be a class
    if as_numbers or (as_numbers is None and look_continuous(numbers[~np.isnan(numbers)])):
        if not are_all_numbers:
            word = texts[np.isnan(numbers).argmax()]
            raise InputError(f"the label {word!r} is not a measurement: leave it empty, or put ?")
        return numbers
    if not are_all_numbers:
        return unify(as_cells(texts.tolist()))
    _, firsts, classes = np.unique(numbers, return_index=True, return_inverse=True)
    spelt: NDArray[Any] = texts[firsts[classes]]
    return spelt


def _are_mostly_measurements(table: Table, label: str) -> bool:
    """Whether a word among these labels is more likely a slip than a class."""
    return table.kind(label) == "number" and len(set(table.text(label))) > 20
