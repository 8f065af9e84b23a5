"""The labels bought so far."""

from dataclasses import dataclass

import numpy as np

import sims
from sims import Floats, Ints


@dataclass
class Labelled(sims.State):
    """Rows with their labels, in the order of asking. Only the first ``count`` entries hold.

    A class is its number, from 0. ``totals`` has the weight of each class, and is empty where
    the labels are real numbers. A weight is a whole number of copies, except in ``fit``.
    """

    rows: Ints
    labels: Floats
    weights: Floats
    totals: Floats
    count: int

    def append(self, row: int, label: float, weight: float = 1.0) -> None:
        self.rows[self.count], self.labels[self.count] = row, label
        self.weights[self.count] = weight
        self.count += 1
        if len(self.totals):
            self.totals[int(label)] += weight

    def pop(self) -> None:
        """Forget the last entry."""
        self.count -= 1
        if len(self.totals):
            self.totals[int(self.labels[self.count])] -= self.weights[self.count]

    def since(self, first: int) -> tuple[Ints, Floats, Floats]:
        """The rows, labels and weights from entry ``first`` on."""
        last = self.count
        return self.rows[first:last], self.labels[first:last], self.weights[first:last]

    def classes_seen(self) -> int:
        seen = 0
        for k in range(len(self.totals)):
            seen += int(self.totals[k] > 0)
        return seen


@sims.compile_options(inline=False)
def no_labels(capacity: int, classes: int) -> Labelled:
    rows = np.empty(capacity, np.int64)
    return Labelled(rows, np.empty(capacity), np.empty(capacity), np.zeros(classes), 0)
