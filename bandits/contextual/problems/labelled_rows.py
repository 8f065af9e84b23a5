"""A classification table as a bandit."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

import sims
from bandits.contextual.pending import Timing
from bandits.contextual.problems.base import ContextualProblem
from bandits.contextual.protocol import Context
from bandits.contextual.scaling import prepared
from bandits.problems.rewards import Bernoulli, Rewards
from sims import File, Floats, InputError, Ints, Match, derived, tables
from sims.numerics.draws import shuffle
from sims.numerics.memory import prefetch, read_row
from sims.numerics.selection import first_numbers
from sims.tables import classes
from sims.tables.features import choose_coding
from sims.tables.options import ReadOptions, keep_notes


@dataclass(frozen=True)
class LabelledRows(ReadOptions, ContextualProblem):
    """Each row of ``X`` is a context. The arms are the classes of ``y``; the right one pays 1.

    Or give a ``file`` and its ``column`` of classes. Regret counts mistakes. A run takes each row
    once, in a new order unless ``shuffle`` is False; the horizon may be left out. Numbers are
    standardised, categories become columns of 0 and 1, and an ``intercept`` is added. Ids, dates
    and columns to ``ignore`` are left out; name numbers that are ``categories``.

    Riquelme, Tucker and Snoek (2018), International Conference on Learning Representations.
    """

    X: Any = None
    y: Any = field(default=None, repr=False)
    file: File | None = None
    column: str | None = None
    ignore: list[str] | str | None = None
    categories: list[str] | str | None = field(default=None, repr=False)
    standardise: bool = field(default=True, repr=False)
    intercept: bool = field(default=True, repr=False)
    shuffle: bool = field(default=True, repr=False)
    rewards: Rewards = field(default=Bernoulli(), init=False, repr=False, kw_only=True)
    contexts: Floats = derived()
    answers: Ints = derived()
    names: tuple[str, ...] = derived()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.file is not None and self.column is not None and self.X is None:
            with tables.opened(self.file, self) as table:
                features, labels = self._from_table(table, self.column)
        elif self.file is None and self.X is not None and self.y is not None:
            features, labels = self._from_memory(), self.y
        else:
            raise InputError("LabelledRows: give X and y, or a file and its column of classes")
        labels = classes.as_labels(labels, len(features))
        if classes.look_continuous(labels):
            raise InputError("LabelledRows: the labels look like measurements, not classes")
        answers, names = classes.code_labels(labels, len(features), are_classes=True)
        if names is None or len(names) < 2:
            raise InputError("LabelledRows needs rows of at least two classes")
        object.__setattr__(self, "contexts", prepared(features, self.standardise, self.intercept))
        object.__setattr__(self, "answers", answers.astype(np.int64))
        object.__setattr__(self, "names", tuple(map(str, names)))

    def measures(self) -> tuple[int, int, int]:
        return len(self.names), self.contexts.shape[1], 0

    def bind_with(self, timing: Timing, policy: sims.Policy, horizon: int | None) -> Match:
        rows = len(self.contexts)
        if (horizon or rows) > rows:
            raise InputError(f"the horizon is {horizon:,}, but the table has {rows:,} rows")
        return super().bind_with(timing, policy, horizon or rows)

    def start(self, rng: Generator) -> Ints:
        order = first_numbers(len(self.answers))
        if self.shuffle:
            shuffle(order, 0, len(order), rng)
        return order

    def draw(self, hidden: Ints, t: int, context: Context, means: Floats, rng: Generator) -> None:
        soon, width = hidden[min(t + 4, len(hidden) - 1)], len(context.features)
        for place in range(0, width + 7, 8):
            prefetch(self.contexts, soon * width + place)
        prefetch(self.answers, soon)
        read_row(context.features, self.contexts, hidden[t])
        answer = self.answers[hidden[t]]
        for arm in range(len(means)):
            means[arm] = arm == answer

    def _from_table(self, table: tables.Table, column: str) -> tuple[Floats, Any]:
        roles = tables.Roles(table, self.ignore)
        roles.one("the classes", column)
        classes.refuse_tags(table, column)
        features, rows = self._coded(roles), classes.labelled_rows(table, column)
        if len(rows) < len(table):
            table.notes.append(f"{len(table) - len(rows):,} rows have no class, and are left out.")
        labels = classes.read_labels(column, [(table, rows)], None)
        keep_notes(self, roles.notes())
        return features[rows], labels

    def _from_memory(self) -> Floats:
        if isinstance(self.X, pd.DataFrame):
            features = self._coded(roles := tables.Roles(tables.as_table(self.X), self.ignore))
            keep_notes(self, roles.table.notes)
            return features
        try:
            features = np.asarray(self.X.toarray() if hasattr(self.X, "toarray") else self.X, float)
        except (TypeError, ValueError):
            raise InputError("LabelledRows: X should be numbers, or a DataFrame") from None
        if features.ndim != 2:
            raise InputError(f"LabelledRows: X should be rows by features, not {features.shape}")
        return features

    def _coded(self, roles: tables.Roles) -> Floats:
        coding = choose_coding(roles, categorical=self.categories)
        roles.table.notes += coding.notes
        return coding.matrix(roles.table)
