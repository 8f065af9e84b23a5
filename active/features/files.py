"""A user's file as features and labels, for ``FilePool`` and ``regretlab suggest`` alike."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active.features.inputs import Features, encode_columns, encode_documents
from active.features.labels import look_continuous
from sims import InputError, Ints
from sims.tables import Roles, Table
from sims.tables.options import listed
from sims.tables.table import shared_labels

# The columns that ``regretlab suggest`` adds. They are never features.
LINE, PREFIX = "file_line", "suggest_"


@dataclasses.dataclass(frozen=True)
class Asked:
    """The columns that the user named."""

    label: str
    text: Any = ()
    ignore: Any = ()
    keep: Any = ()
    categories: Any = ()


def read_features(table: Table, asked: Asked) -> Features:
    """The words of the ``text`` columns or, if there are none, every column fit to be a feature."""
    roles = Roles(table, asked.ignore)
    label = str(roles.one("the label", asked.label))
    if label in table.find_all(
        [*listed(asked.text), *listed(asked.keep), *listed(asked.categories)]
    ):
        raise InputError(f"column {label!r} holds the labels, so it cannot also be a feature")
    if not len(table):
        raise InputError(f"{table.name} has no rows")
    roles.update(dict.fromkeys(added_columns(table), "added by suggest"))
    try:
        if text := roles.give("the text", asked.text):
            cells = [np.where(table.missing(column), "", table.text(column)) for column in text]
            features = encode_documents([" ".join(parts) for parts in zip(*cells, strict=True)])
        else:
            features = encode_columns(roles, asked.keep, asked.categories)
    except InputError as error:
        if table.name in str(error):
            raise
        raise InputError(f"{table.name}: {error}") from None
    return dataclasses.replace(features, notes=(*features.notes, roles.notes()[0]))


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
        return shared_labels([(table, [label], which) for table, which in parts])
    are_all_numbers = not np.isnan(numbers).any()  # "None" may be a class
    if as_numbers or (as_numbers is None and look_continuous(numbers[~np.isnan(numbers)])):
        if not are_all_numbers:
            word = texts[np.isnan(numbers).argmax()]
            raise InputError(f"the label {word!r} is not a measurement: leave it empty, or put ?")
        return numbers
    if not are_all_numbers:
        return shared_labels([(table, [label], which) for table, which in parts])
    _, firsts, classes = np.unique(numbers, return_index=True, return_inverse=True)
    spelt: NDArray[Any] = texts[firsts[classes]]
    return spelt


def refuse_tags(table: Table, label: str) -> None:
    """Lists of tags would make a class of each combination."""
    values = table.cells(label).unique().to_pylist()[:10_000]
    lists = [[tag.strip(" '\"") for tag in re.split(r"[|;,+]", v.strip("[]{}"))] for v in values]
    places: dict[str, set[tuple[int, bool]]] = defaultdict(set)
    for tags in lists:
        for place, tag in enumerate(tags):
            places[tag].add((min(place, 1), len(tags) > 1))
    # A tag turns up alone and in company, or first and later. A part of a name keeps its place.
    found = [
        value
        for value, tags in zip(values, lists, strict=True)
        if len(tags) > 1
        and all(tags)
        and (value[0] in "[{" or any(len(places[t]) > 1 for t in tags))
    ]
    if found and table.kind(label) != "number":
        complaint = "looks like a list of tags, and a row can have only one class. Give each tag "
        complaint += "a column of yes and no; or pass --classes if each list is a class of its own"
        table.refuse(table.text(label) == found[0], complaint, label)


def _are_mostly_measurements(table: Table, label: str) -> bool:
    """Whether a word among these labels is more likely a typo than a class."""
    return table.kind(label) == "number" and len(set(table.text(label))) > 20
