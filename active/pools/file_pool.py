"""A pool from a user's file."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator

from active.pools.problem import PoolProblem
from sims import File, InputError, tables
from sims.tables.options import ReadOptions, keep_notes, listed

Names = Annotated[tuple[str, ...], BeforeValidator(listed)]


@dataclass(frozen=True)
class FilePool(ReadOptions, PoolProblem):
    """A CSV, Excel or Parquet file whose labels are in ``column``.

    Text categories and empty cells are coded as features. Ids, dates and free text are left out,
    with a note, as are rows without a label.

    Parameters: ``text``, the columns of raw text to learn from instead; columns to ``ignore``;
    columns to ``keep`` although they look like ids or dates; columns of ``categories`` although
    they look like numbers; ``regression``, where the labels do not show it; and the options for
    reading a file, such as ``header=False``.

    >>> FilePool("tickets.csv", "topic", text="body").label
    'FilePool(file=tickets.csv, column=topic, text=[body])'
    """

    file: File
    column: str
    text: Names = ()
    ignore: Names = ()
    keep: Names = ()
    categories: Names = ()
    regression: bool | None = None

    def load(self) -> tuple[Any, Any]:
        from active.features import files
        from sims.tables import classes

        asked = files.Asked(self.column, self.text, self.ignore, self.keep, self.categories)
        as_numbers = self.regression if self.learner is None else not self.learner.is_classifier
        with tables.opened(self.file, self) as table:
            features = files.read_features(table, asked)
            if self.regression is None:
                classes.refuse_tags(table, self.column)
            rows = classes.labelled_rows(table, self.column)
            labels = classes.read_labels(self.column, [(table, rows)], as_numbers)
        keep_notes(self, table.notes)
        if len(set(labels)) < 2:
            raise InputError(
                f"column {self.column!r} of {self.file.name} has fewer than two classes, so there "
                "is nothing to simulate: to choose rows to label, use regretlab suggest"
            )
        if len(rows) < len(table):
            note = f"{len(table) - len(rows):,} rows have no label, and are left out."
            matrix, notes = features.matrix[rows], (*features.notes, note)
            raw = None if features.raw is None else features.raw[rows]
            features = dataclasses.replace(features, matrix=matrix, notes=notes, raw=raw)
        return features, labels
