"""A pool from a user's file."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator

from active.pools.problem import PoolProblem
from sims import File, InputError

Names = Annotated[tuple[str, ...], BeforeValidator(lambda x: (x,) if isinstance(x, str) else x)]


@dataclass(frozen=True)
class FilePool(PoolProblem):
    """A CSV, Excel or Parquet file whose labels are in ``column``.

    Text categories and empty cells are coded as features. Ids, dates and free text are left out,
    with a note, as are rows without a label.

    Parameters: ``text``, the columns of raw text to learn from instead; columns to ``ignore``;
    columns to ``keep`` although they look like ids or dates; ``header=False`` for a file whose
    columns are to be called "1", "2" and so on.

    >>> FilePool("tickets.csv", "topic", text="body").label
    'FilePool(file=tickets.csv, column=topic, text=[body])'
    """

    file: File
    column: str
    text: Names = ()
    ignore: Names = ()
    keep: Names = ()
    header: bool = True

    def load(self) -> tuple[Any, Any]:
        from active.features.files import labelled_rows, read_features, read_labels
        from sims.tables import read_table

        table = read_table(self.file, header=self.header)
        features = read_features(table, self.column, self.text, self.ignore, self.keep)
        rows = labelled_rows(table, self.column)
        as_numbers = None if self.learner is None else not self.learner.is_classifier
        labels = read_labels(self.column, [(table, rows)], as_numbers)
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
