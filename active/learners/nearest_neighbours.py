"""Nearest neighbours."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

import sims
from active.features.rows import Rows, check_rows
from active.learners.labelled import Labelled, no_labels
from active.learners.learner import Learner
from active.learners.neighbours import Neighbours, NeighboursModel, no_neighbours
from active.learners.tree_search import search_if_many
from active.setting import Setting
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated

_BLOCK = 256  # rows compared with each labelled row while they are in the cache
_WIDEST_FOR_A_TREE = 64
_LARGE_POOL = 4000  # rows: below this, a tree saves less time than it takes to compile


@dataclass(frozen=True)
class NearestNeighbours(Learner):
    """The ``k`` nearest labelled rows vote, as in scikit-learn's ``KNeighborsClassifier``.

    Distance is Euclidean, and all labelled rows vote while there are fewer than ``k``. Each row of
    a run remembers its neighbours, so a new label costs it one distance. In a large pool of up to
    64 columns, many labels at once are searched through a k-d tree.

    Parameters: ``k``; ``by_distance`` weights each vote by 1 / distance, which gives uncertainty
    sampling finer scores than a count of votes does.

    >>> NearestNeighbours(k=1).fit([[0.0], [9.0]], ["a", "b"]).predict([[6.0]]).tolist()
    ['b']

    Cover and Hart (1967), IEEE Transactions on Information Theory 13(1).
    """

    k: sims.Count = 5
    by_distance: bool = False
    is_large: bool = sims.derived(False)

    ignores_origin = True
    remembers_rows = True

    def start(self, rows: Rows, classes: int, rng: np.random.Generator) -> NeighboursModel:
        neighbours = no_neighbours(rows.places, min(self.k, rows.count))
        return NeighboursModel(rows, no_labels(rows.count + 1, classes), neighbours)

    def update(self, model: NeighboursModel, rows: Rows, labelled: Labelled, first: int) -> None:
        for i in range(first, labelled.count):
            model.known.append(labelled.rows[i], labelled.labels[i], labelled.weights[i])

    def estimate(self, model: NeighboursModel, rows: Rows, which: Ints) -> Floats:
        check_rows(rows.count, which)
        found = model.neighbours
        if rows.place < 0:
            found = no_neighbours(rows.count, found.entries.shape[1])
        if self.is_large:
            search_if_many(found, model, rows, which)
        return _vote(found, model, rows, which, self.by_distance)

    def imagine(
        self, model: NeighboursModel, rows: Rows, labelled: Labelled, rng: np.random.Generator
    ) -> NeighboursModel:
        old, known = model.neighbours, no_labels(labelled.count, len(labelled.totals))
        copied = Neighbours(old.compared.copy(), old.entries.copy(), old.distances.copy())
        imagined = NeighboursModel(rows, known, copied)
        self.update(imagined, rows, labelled, 0)
        return imagined

    def bind(self, setting: Setting) -> Self:
        is_narrow = setting.features <= _WIDEST_FOR_A_TREE
        return self.having(is_large=is_narrow and setting.rows >= _LARGE_POOL)

    def update_seconds(self, setting: Setting) -> float:
        return setting.batch * 1e-8

    def estimate_seconds(self, setting: Setting) -> float:
        return setting.batch * setting.row_seconds + self.k * 3e-9


@accelerated
def _vote(
    found: Neighbours, model: NeighboursModel, rows: Rows, which: Ints, by_distance: bool
) -> Floats:
    found, model, rows = sims.borrowed(found), sims.borrowed(model), sims.borrowed(rows)
    known, k = model.known, found.entries.shape[1]
    place, classes = max(rows.place, 0), len(known.totals)
    _catch_up(found, place, model, rows, which)
    votes = np.zeros((len(which), classes))
    for i in range(len(which)):
        at, total = place + which[i], 0.0
        for rank in range(min(k, known.count)):
            entry, distance = found.entries[at, rank], found.distances[at, rank]
            weight = known.weights[entry]
            if by_distance and distance > 0:  # exact matches, if any, share the whole vote
                weight *= (found.distances[at, 0] > 0) / math.sqrt(distance)
            votes[i, int(known.labels[entry])] += weight
            total += weight
        for label in range(classes):
            votes[i, label] = votes[i, label] / total if total > 0 else 1 / classes
    return votes


@sims.compile_options(inline=False)
def _catch_up(
    found: Neighbours, place: int, model: NeighboursModel, rows: Rows, which: Ints
) -> None:
    """Compare these rows with the labelled entries that they have not met."""
    found, model, rows = sims.borrowed(found), sims.borrowed(model), sims.borrowed(rows)
    known, other, lengths = model.known, np.zeros(rows.width), np.empty(_BLOCK)
    for first in range(0, len(which), _BLOCK):
        block, oldest = which[first : first + _BLOCK], known.count
        for i in range(len(block)):
            oldest = min(oldest, found.compared[place + block[i]])
            lengths[i] = rows.squared_length(block[i])
        for entry in range(oldest, known.count):
            model.pool.add(known.rows[entry], 1.0, other, 0)
            length = model.pool.squared_length(known.rows[entry])
            for i in range(len(block)):
                at = place + block[i]
                if found.compared[at] == entry:
                    found.offer(at, entry, lengths[i] + length - 2 * rows.dot(block[i], other, 0))
            model.pool.add(known.rows[entry], -1.0, other, 0)
