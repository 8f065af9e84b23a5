"""How much the last labels changed a model's predictions."""

import dataclasses

import numpy as np

from active.strategies.view import View
from sims import Ints

# A model that has met only a few rows of a class stands still, however many are left to find.
FEW_LABELS, _MOST_WITH_FEW = 10, 0.9


def agreement(view: View, last: int, rows: Ints) -> float:
    """Cohen's kappa on ``rows`` with and without the ``last`` labels, or 0 if there is no model."""
    if view.labelled.count <= last:
        return 0.0
    earlier = dataclasses.replace(view.labelled, totals=view.labelled.totals.copy())
    for _ in range(last):
        earlier.pop()
    if earlier.classes_seen() < 2:
        return 0.0
    model = view.learner.start(view.rows, view.classes, np.random.default_rng(0))
    view.learner.teach(model, view.rows, earlier, 0)
    then = view.learner.ask(model, view.rows, rows).argmax(axis=1)
    now = view.estimate(rows).argmax(axis=1)
    shares = [np.bincount(each, minlength=view.classes) / len(rows) for each in (then, now)]
    chance = shares[0] @ shares[1]
    kappa = float((np.mean(then == now) - chance) / (1 - chance)) if chance < 1 else 0.0
    return min(kappa, _MOST_WITH_FEW) if earlier.totals.min() < FEW_LABELS else kappa
