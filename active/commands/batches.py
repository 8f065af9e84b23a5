"""Gather the labels in a file and in the batches written from it."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active.features.files import LINE, PREFIX
from sims import InputError, Ints
from sims.tables import Table
from sims.tables.classes import labelled_rows, read_labels

_ROUNDING = 1e-4  # a spreadsheet saves numbers as it shows them


@dataclass(frozen=True)
class Annotations:
    """What the annotator has said so far about a table's rows."""

    rows: Ints
    labels: NDArray[Any]
    passed: Ints  # rows answered with "?" or "n/a": no label, and no use in asking again
    sizes: list[int]  # the labels in each batch


def gather_answers(
    table: Table, label: str, batches: Sequence[Table], as_numbers: bool | None
) -> Annotations:
    """The labels of ``table``, then those of the batches."""
    label = table.find(label)
    own = labelled_rows(table, label)
    parts, sources, passed = [(table, own)], [own], [own[:0]]
    for batch in batches:
        texts = batch.text(label)
        filled = np.flatnonzero(texts != "")
        found = origins(table, label, batch, filled)
        # An input's own way to spell "no label" is copied into its batches, and is no answer.
        is_typed = (texts[filled] != table.text(label)[found]) | np.isin(found, own)
        is_pass = np.isin(filled, labelled_rows(batch, label), invert=True)
        is_pass &= np.char.lower(texts[filled].astype(str)) != "none"  # typed, it is a class
        parts.append((batch, filled[is_typed & ~is_pass]))
        sources.append(found[is_typed & ~is_pass])
        passed.append(found[is_typed & is_pass])
    rows, labels = np.concatenate(sources), read_labels(label, parts, as_numbers)
    _, firsts, groups = np.unique(rows, return_index=True, return_inverse=True)
    if (clashes := np.flatnonzero(labels != labels[firsts[groups]])).size:
        places = [(each, row) for each, which in parts for row in which]
        first, second = (places[at] for at in (firsts[groups[clashes[0]]], clashes[0]))
        told = [f"{t.text(label)[row]!r} in {t.place(row)}" for t, row in (first, second)]
        raise InputError(f"One row is labelled {told[0]} and {told[1]}; correct one of them.")
    firsts.sort()
    sizes = [len(which) for _, which in parts[1:]]
    return Annotations(
        rows[firsts], labels[firsts], np.setdiff1d(np.concatenate(passed), rows), sizes
    )


def origins(table: Table, label: str, batch: Table, filled: Ints) -> Ints:
    """The rows of ``table`` that a batch's filled rows came from, checked cell by cell."""
    if (column := batch.first_of(added_name(table, LINE))) is None:
        raise InputError(
            f"{batch.path.name} has no column {added_name(table, LINE)!r}; --labels takes files "
            "that regretlab suggest wrote, with their labels filled in."
        )
    lines = batch.numbers(column)[filled]
    rows = np.searchsorted(table.lines, lines).clip(max=len(table) - 1)
    mismatches = {column: table.lines[rows] != lines}
    for name in table.columns:
        # A spreadsheet respells dates, and an annotator may delete columns.
        if name != label and table.kind(name) != "date" and batch.first_of(name) is not None:
            mismatches[name] = _differ(table, rows, batch, filled, name)
    for name, differs in mismatches.items():
        if differs.any():
            at = differs.argmax()
            raise InputError(
                f"{batch.place(filled[at])} should be the row at line {lines[at]:.0f} of "
                f"{table.path.name}, but its {name!r} does not match; undo any sorting of that "
                "file or editing of either, or copy the labels into that file."
            )
    return rows


def _differ(table: Table, rows: Ints, batch: Table, filled: Ints, name: str) -> NDArray[np.bool_]:
    ours, theirs = table.text(name)[rows], batch.text(name)[filled]
    if (ours == theirs).all():
        return np.zeros(len(rows), bool)
    differs = np.array([_plain(a) != _plain(b) for a, b in zip(ours, theirs, strict=True)])
    differs &= ~(table.missing(name)[rows] & batch.missing(name)[filled])
    with contextlib.suppress(InputError):  # unless the column is text
        differs &= ~np.isclose(table.numbers(name)[rows], batch.numbers(name)[filled], _ROUNDING)
    return differs


def _plain(cell: str) -> list[str]:
    return cell.casefold().split()


def added_name(table: Table, name: str) -> str:
    """``name`` for a new column, made different from those that the table has."""
    while table.first_of(name) is not None:
        name = PREFIX + name
    return name
