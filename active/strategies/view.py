"""All that a strategy may see: the pool's features, the labels bought, and the model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from active.features.rows import Rows
from active.learners.labelled import Labelled, no_labels
from active.learners.learner import Learner
from sims import Floats, Ints
from sims.compiling.primitives import trade_signals
from sims.errors import Stopped
from sims.numerics.selection import first_numbers


@dataclass
class View(sims.State):
    """A pool part-way through its labelling. It holds no test row and no label not yet bought."""

    learner: Learner
    model: Any
    rows: Rows
    labelled: Labelled
    waiting: Ints  # the unlabelled rows come first
    places: Ints  # each row's place in ``waiting``, or -1 once it is labelled
    signals: Ints
    classes: int  # 0 where the labels are real numbers
    progress: int

    def unlabelled(self) -> Ints:
        """The rows still without a label, in no special order. Do not write into it."""
        return self.waiting[: self.rows.count - self.labelled.count]

    @sims.compile_options(checks_itself=True)
    def estimate(self, which: Ints) -> Floats:
        """For each of these rows, the model's class probabilities, or its one prediction."""
        estimates: Floats = self.learner.ask(self.model, self.rows, which)
        return estimates

    def tick(self) -> None:
        """Let Ctrl-C in. Call it from any loop that can take more than a moment."""
        if trade_signals(self.signals, self.progress):
            raise Stopped

    def reveal(self, row: int, labels: Floats) -> None:
        """Buy a row's label. For the loop, not for strategies."""
        if not 0 <= row < self.rows.count or self.places[row] < 0:
            raise sims.PluginError("a strategy chose row {}, which is no unlabelled row", row)
        self.labelled.append(row, labels[row])
        moved = self.waiting[self.rows.count - self.labelled.count]
        self.waiting[self.places[row]], self.places[moved] = moved, self.places[row]
        self.places[row] = -1


def new_view(
    learner: Learner, rows: Rows, classes: int, budget: int, signals: Ints, rng: np.random.Generator
) -> View:
    """A view with no labels, and room for ``budget`` of them and an imagined one."""
    model, labelled = learner.start(rows, classes, rng), no_labels(budget + 1, classes)
    waiting, places = first_numbers(rows.count), first_numbers(rows.count)
    return View(learner, model, rows, labelled, waiting, places, signals, classes, 0)
