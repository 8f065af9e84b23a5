"""The first labels, which are chosen before there is a model to choose them with."""

from typing import Any

import numpy as np

from active.strategies.view import View
from sims import Ints


def is_cold(strategy: Any, view: View) -> bool:
    """Whether the strategy needs a model and the labels cannot yet give one."""
    variety = view.labelled.classes_seen() if view.classes else view.labelled.count
    return bool(strategy.needs_model) and variety < 2


def first_unlabelled(order: Ints, places: Ints, count: int) -> Ints:
    """The first ``count`` rows of ``order`` that have no label, or as many as there are."""
    rows, found = np.empty(count, np.int64), 0
    for i in range(len(order)):
        if found == count:
            break
        if places[order[i]] >= 0:
            rows[found] = order[i]
            found += 1
    return rows[:found]
