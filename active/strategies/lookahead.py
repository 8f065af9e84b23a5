"""Base of the strategies that refit the model with each label that a candidate might get."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

import sims
from active.protocol import Strategy, StrategySetting
from active.strategies.view import View
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.exponentials import entropy
from sims.numerics.maxima import argmax
from sims.numerics.selection import sample


@dataclass(frozen=True)
class Lookahead(Strategy):
    """A batch costs a fit and a pass over the judged rows, for each candidate and class.

    ``judged`` caps the rows on which the loss is summed: they are drawn anew for each batch.
    """

    judged: sims.Count | None = field(default=None, kw_only=True)

    reads_whole_pool = True

    def thinned(self, rows: Ints, rng: np.random.Generator) -> Ints:
        """At most ``judged`` of the rows, drawn at random."""
        if self.judged is None:
            return rows
        return sample(rows, min(self.judged, len(rows)), rng)

    def bind(self, setting: StrategySetting) -> Self:
        learner = setting.learner
        self.require(learner.is_classifier, "a classifier", learner, "use VarianceReduction")
        need = "a learner with probabilities"
        self.require(learner.gives_probabilities, need, learner, "use Margin or Bagging")
        return self

    def seconds(self, setting: StrategySetting) -> float:
        learner = setting.learner
        rows = min(self.judged or setting.rows, setting.rows)
        judging = rows * (learner.estimate_seconds(setting) + 3e-9 * setting.classes)
        return setting.candidates * setting.classes * (learner.update_seconds(setting) + judging)


def expected_gains(
    view: View,
    candidates: Ints,
    judged: Ints,
    before: float,
    is_log: bool,
    skips_candidate: bool,
    rng: np.random.Generator,
) -> Floats:
    """``before`` less the expected loss on the ``judged`` rows, once each candidate is labelled."""
    learner, labelled, chances = view.learner, view.labelled, view.estimate(candidates)
    gains = np.empty(len(candidates))
    for i in range(len(candidates)):
        gains[i], skipped = before, candidates[i] if skips_candidate else -1
        for k in range(view.classes):
            if chances[i, k] > 0:
                labelled.append(candidates[i], float(k), 1.0)
                imagined = learner.imagine(view.model, view.rows, labelled, rng)
                labelled.pop()
                estimates = learner.ask(imagined, view.rows, judged)
                gains[i] -= chances[i, k] * summed_loss(estimates, judged, skipped, is_log)
        view.tick()
    return gains


@accelerated
def summed_loss(estimates: Floats, rows: Ints, skipped: int, is_log: bool) -> float:
    """The loss that a model expects of itself: its entropy, or its chance of being wrong."""
    estimates, total = sims.borrowed(estimates), 0.0
    for i in range(len(rows)):
        if rows[i] != skipped:
            total += entropy(estimates[i]) if is_log else 1 - estimates[i, argmax(estimates[i])]
    return total
