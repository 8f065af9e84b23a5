"""From a table and its labels so far to the rows to label next."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

import active
from active.features.duplicates import group_duplicates
from active.features.inputs import Features
from active.learners.estimator import as_learner
from active.learners.learner import Learner
from active.learners.stability import FEW_LABELS
from active.live import Labeller
from active.protocol import Strategy
from active.strategies.max_herding import herded
from active.strategies.view import View
from sims import Floats, Ints
from sims.command import names

HERD = active.UncertaintyHerding.size  # rows
_DRAWN_FOR_EACH = 10


def build(text: str, base: type) -> Any:
    """One of our classes however it is spelt, ``file.py:Class`` or ``sklearn.Class``."""
    name, positional, named = names.parse(text)
    if base is Learner and name.startswith("sklearn.") and ":" not in name and not positional:
        return as_learner({"sklearn": name.rpartition(".")[2], **named})
    return names.build(text, base, "active")


def opening_strategy(labels: int, count: int) -> tuple[Strategy, str]:
    """What to do while there is no model, and how to say so."""
    if labels == 0:
        typical = active.Subsample(active.MaxHerding(unit_length=False), max(HERD, 4 * count))
        return typical, "as typical of the rest"
    # From a sample, since the farthest rows of all are outliers.
    spread = active.Subsample(active.KCentre(), _DRAWN_FOR_EACH * count)
    return spread, "as far from the labelled rows, which are all alike so far"


def worth_asking(features: Features, answered: Ints, count: int) -> Ints | None:
    """One of each set of equal rows that has no answer yet, or more if those are too few."""
    groups = group_duplicates(features.matrix)
    firsts = np.unique(groups, return_index=True)[1]
    firsts = firsts[~np.isin(groups[firsts], groups[answered])]
    if features.is_text:  # a model is never sure of an empty document, and learns nothing from it
        firsts = firsts[np.diff(features.matrix.indptr)[firsts] > 0]
    rest = np.setdiff1d(np.arange(features.count), answered)
    return next((rows for rows in (firsts, rest) if len(rows) >= count), None)


@dataclass(frozen=True, eq=False)
class GivenScores(Strategy):
    """Picks by scores that were worked out elsewhere: the highest, or by herding."""

    scores: Any
    herds: bool

    needs_model = False
    compilable = False

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        return np.asarray(self.scores[candidates])

    def choose(
        self, state: Any, view: View, candidates: Ints, count: int, rng: np.random.Generator
    ) -> tuple[Ints, Floats]:
        if self.herds:
            return herded(view, candidates, self.scores[candidates], count, rng, HERD)
        return super().choose(state, view, candidates, count, rng)


def stability(labeller: Labeller, batch: int) -> list[str]:
    """Whether the last ``batch`` labels still changed the predictions."""
    if labeller.classes_ is None or not batch:
        return []
    labels, lines = list(labeller.labelled.values()), []
    counts = Counter(labels).most_common()
    earlier = Counter(labels[: len(labels) - batch])
    rarest = min(dict(counts), key=earlier.__getitem__)
    if len(counts) > 1 and earlier[rarest] < FEW_LABELS:
        lines.append(
            f"Before the last batch there were too few labels of {rarest!r} to judge whether "
            "more would help."
        )
    elif kappa := labeller.stability(batch):
        lines.append(
            f"Predictions before and after the last {batch:,} labels agree with kappa {kappa:.3f}; "
            "a few rounds above 0.99 is a sign to stop."
        )
    return lines
