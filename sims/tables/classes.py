"""Labels as users have them, turned into class numbers or real targets."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sims.components import Floats, Ints, shown
from sims.errors import InputError
from sims.tables.table import Table, shared_labels

MOST_CLASSES = 1000
_FEW_CLASSES = 20


def as_labels(y: Any, count: int) -> NDArray[Any]:
    """One present, finite label for each of ``count`` rows."""
    import pandas as pd

    # As objects at first, so that numpy does not turn a gap among words into the word "nan".
    labels = np.atleast_1d(y) if hasattr(y, "dtype") else np.array(y, dtype=object, ndmin=1)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (count,):
        raise InputError(f"there are {count:,} rows but the labels have shape {labels.shape}")
    is_missing = pd.isna(labels)
    if labels.dtype.kind in "OUT" and not is_missing.any():
        is_missing = labels == ""
    if is_missing.any():
        raise InputError(f"the label of row {is_missing.argmax()} is missing")
    if labels.dtype == object and pd.api.types.infer_dtype(labels) not in ("string", "empty"):
        if pd.api.types.infer_dtype(labels) in ("mixed", "mixed-integer"):
            raise InputError("the labels should be all numbers or all text")
        labels = np.array(labels.tolist())
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise InputError(f"the label of row {np.isinf(labels).argmax()} is infinite")
    return labels


def look_continuous(labels: NDArray[Any]) -> bool:
    """Whether the labels are measurements: many different numbers, not all of them whole."""
    if labels.dtype.kind != "f" or not (labels % 1).any():
        return False
    return len(np.unique(labels)) > min(_FEW_CLASSES, max(len(labels) / 2, 2))


def doubt_about(labels: NDArray[Any]) -> str:
    """Why these labels could as well be measurements as classes, if they could: ages, say."""
    values = len(distinct := set(labels.tolist()))
    is_many = values > max(_FEW_CLASSES, len(labels) / 10) or values > max(10, 0.8 * len(labels))
    if not is_many or look_continuous(labels):
        return ""
    if not all(str(value).lstrip("-").replace(".", "", 1).isdigit() for value in distinct):
        return ""
    return f"the {len(labels):,} labels are {values:,} different whole numbers"


def code_labels(
    y: Any, count: int, are_classes: bool, are_few: bool = False
) -> tuple[Floats, NDArray[Any] | None]:
    """Class numbers with the sorted classes, or real targets with None.

    Labels that ``are_few`` are the first of many, and may well all differ.
    """
    labels = as_labels(y, count)
    if not are_classes:
        if labels.size and labels.dtype.kind not in "biuf":
            raise InputError(
                f"a regression learner needs numbers, not labels such as {shown(labels[0])}: "
                "use a classifier such as Logistic"
            )
        return labels.astype(float), None
    classes, codes = np.unique(labels, return_inverse=True)
    is_doubtful = not are_few or look_continuous(labels)
    if len(classes) > min(MOST_CLASSES, max(_FEW_CLASSES, count / 2) if is_doubtful else count):
        raise InputError(
            f"{count:,} labels hold {len(classes):,} different values, too many to be classes: "
            "if they are measurements, use a regression learner such as Ridge"
        )
    return codes.astype(float), classes


def class_number(label: Any, classes: NDArray[Any] | None) -> int:
    """Which class ``label`` is, even in another case, or as the spelling of a number."""
    known = [] if classes is None else classes.tolist()
    for number, each in enumerate(known):
        if each == label or shown(each) == shown(label):
            return number
    if (folded := [shown(each).casefold() for each in known]).count(shown(label).casefold()) == 1:
        return folded.index(shown(label).casefold())
    raise InputError(f"relevant={label!r} is not one of the classes, {shown(known)}")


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


def tags_in(label: str) -> list[str]:
    """The parts of "war|love" or "['war', 'love']"."""
    return [tag.strip(" '\"") for tag in re.split(r"[|;,+]", label.strip("[]{}"))]


def tag_lists(values: Sequence[str]) -> list[str]:
    """Those of these different labels that look like lists of tags."""
    values = values[:10_000]
    lists = [tags_in(value) for value in values]
    places: dict[str, set[tuple[int, bool]]] = defaultdict(set)
    for tags in lists:
        for place, tag in enumerate(tags):
            places[tag].add((min(place, 1), len(tags) > 1))
    # A tag turns up alone and in company, or first and later. A part of a name keeps its place.
    return [
        value
        for value, tags in zip(values, lists, strict=True)
        if len(tags) > 1
        and all(tags)
        and (value[0] in "[{" or any(len(places[t]) > 1 for t in tags))
    ]


def refuse_tags(table: Table, label: str) -> None:
    """Lists of tags would make a class of each combination."""
    found = tag_lists(table.cells(label).unique().to_pylist())
    if found and table.kind(label) != "number":
        complaint = "looks like a list of tags, and a row can have only one class. Give each tag "
        complaint += "a column of yes and no; or pass --classes if each list is a class of its own"
        table.refuse(table.text(label) == found[0], complaint, label)


def _are_mostly_measurements(table: Table, label: str) -> bool:
    """Whether a word among these labels is more likely a typo than a class."""
    return table.kind(label) == "number" and len(set(table.text(label))) > _FEW_CLASSES
