"""Score a run's model on its test rows, and keep the curves."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from active.features.rows import Rows
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated

METRICS = ("regret", "error", "balanced_error", "area", "whole_pool_error", "recall", "labels")


@dataclass
class Examiner(sims.State):
    """Holds what a strategy may not see. Scores stand from one change of model to the next."""

    rows: Rows
    which: Ints
    truths: Floats
    is_relevant: Floats  # for each row of the pool: its share of the relevant rows
    shown: Ints  # the places in METRICS of those to record
    classes: int
    reference: float = 0.0
    error: float = 0.0
    balanced_error: float = 0.0
    summed_error: float = 0.0
    recall: float = 0.0
    spent: int = 0
    step: int = 0
    point: int = 0

    def examine(self, learner: Any, model: Any) -> None:
        estimates = learner.ask(model, self.rows, self.which)
        if len(estimates) != len(self.which) or estimates.shape[1] != max(self.classes, 1):
            raise sims.PluginError("estimate should give a line a row and a column a class")
        self.error, self.balanced_error = errors(estimates, self.truths)

    def count_in(self, row: int) -> None:
        """Note that a row's label has been bought."""
        self.spent += 1
        self.recall += self.is_relevant[row]

    def record(self, until: int, steps: Ints, scores: Floats) -> None:
        """Let the present scores stand for every step up to ``until``."""
        while self.point < len(steps) and steps[self.point] <= until:
            step = steps[self.point]
            summed = self.summed_error + self.error * (step - self.step)
            values = (
                summed - self.reference * step,
                self.error,
                self.balanced_error,
                summed / step,
                self.reference,
                min(self.recall, 1.0),
                float(self.spent),
            )
            for metric in range(len(self.shown)):
                scores[metric, self.point] = values[self.shown[metric]]
            self.point += 1
        self.summed_error += self.error * (until - self.step)
        self.step = until


@accelerated
def errors(estimates: Floats, truths: Floats) -> tuple[float, float]:
    """The error rate and its mean over the classes present; for regression, the squared error.

    A tie between classes counts as the chance that a random pick among them is wrong.
    """
    estimates, truths = sims.borrowed(estimates), sims.borrowed(truths)
    count, classes = estimates.shape
    missed, sizes, total = np.zeros(classes), np.zeros(classes), 0.0
    if classes == 1:
        for i in range(count):
            total += (estimates[i, 0] - truths[i]) ** 2
        return total / count, total / count
    for i in range(count):
        truth = int(truths[i])
        if classes == 2:  # the same as below, and faster
            own, other = estimates[i, truth], estimates[i, 1 - truth]
            miss = (other > own) + 0.5 * (other == own) if own == own else math.nan
        else:
            level = beaten = 0
            for k in range(classes):
                level += estimates[i, k] == estimates[i, truth]
                beaten += estimates[i, k] > estimates[i, truth]
            miss = 1 - (beaten == 0) / level if level else math.nan
        if math.isnan(miss):
            raise sims.PluginError("a learner estimated a probability as NaN")
        sizes[truth] += 1
        missed[truth] += miss
    balanced = present = 0.0
    for k in range(classes):
        total += missed[k]
        balanced += missed[k] / max(sizes[k], 1.0)
        present += sizes[k] > 0
    return total / count, balanced / present
