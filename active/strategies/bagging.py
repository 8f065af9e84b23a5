"""Query by bagging."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from active.learners.labelled import no_labels
from active.strategies.disagreement import Voting
from active.strategies.view import View
from sims import Floats, Ints


@dataclass(frozen=True)
class Bagging(Voting):
    """Asks where ``size`` models, each fitted to a bootstrap sample of the labels, disagree.

    It takes any learner. The bootstrap is online: each member gets a Poisson(1) number of copies
    of each new label, and keeps its earlier ones, so that it is updated and not fitted anew. The
    parameters are those of ``Voting``.

    >>> import active
    >>> labeller = active.Labeller([[-2.0], [-1.0], [1.0], [2.0], [0.0], [9.0]], Bagging(size=50))
    >>> labeller.teach([0, 1, 2, 3], list("aabb")).suggest().tolist()
    [4]

    Abe and Mamitsuka (1998), ICML; Oza and Russell (2001), AISTATS.
    """

    def start(self, view: View, rng: np.random.Generator) -> Any:
        capacity, members = len(view.labelled.rows), []
        for _ in range(self.size):
            model = view.learner.start(view.rows, view.classes, rng)
            members.append((model, no_labels(capacity, view.classes)))
        return members

    def update(self, state: Any, view: View, first: int, rng: np.random.Generator) -> None:
        labelled = view.labelled
        for member in range(self.size):
            model, sample = state[member]
            before = sample.count
            for i in range(first, labelled.count):
                copies = _poisson(rng.random())
                if copies:
                    sample.append(labelled.rows[i], labelled.labels[i], float(copies))
            if sample.count > before:
                view.learner.teach(model, view.rows, sample, before)
            view.tick()

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        ballot = self.ballot(len(candidates), view.classes)
        for member in range(self.size):
            ballot.hear(view.learner.ask(state[member][0], view.rows, candidates), 1.0)
            view.tick()
        return ballot.disagreements()


def _poisson(uniform: float) -> int:
    """The Poisson(1) quantile, which compiles much faster than ``rng.poisson``."""
    count, mass = 0, math.exp(-1)
    while uniform > mass > 0:
        count += 1
        uniform, mass = uniform - mass, mass / count
    return count
