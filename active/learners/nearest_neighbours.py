"""Nearest neighbours."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.features.rows import Rows, check_rows
from active.learners.kd_tree import LEAF, Tree, halves, new_tree
from active.learners.labelled import Labelled, no_labels
from active.learners.learner import Learner
from active.setting import Setting
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated

_BLOCK = 256  # rows compared with each labelled row while they are in the cache
_FEWEST_FOR_A_TREE, _WIDEST_FOR_A_TREE = 256, 64
_LARGE_POOL = 4000  # rows: below this, a tree saves less time than it takes to compile
_DEEPEST = 64  # of any tree


@dataclass
class Neighbours(sims.State):
    """Each row's nearest labelled entries so far, nearest first."""

    compared: Ints  # with how many entries
    entries: Ints
    distances: Floats  # squared


@dataclass
class NeighboursModel(sims.State):
    pool: Rows
    known: Labelled
    neighbours: Neighbours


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
        neighbours = _no_neighbours(rows.places, min(self.k, rows.count))
        return NeighboursModel(rows, no_labels(rows.count + 1, classes), neighbours)

    def update(self, model: NeighboursModel, rows: Rows, labelled: Labelled, first: int) -> None:
        for i in range(first, labelled.count):
            model.known.append(labelled.rows[i], labelled.labels[i], labelled.weights[i])

    def estimate(self, model: NeighboursModel, rows: Rows, which: Ints) -> Floats:
        check_rows(rows.count, which)
        found = model.neighbours
        if rows.place < 0:
            found = _no_neighbours(rows.count, found.entries.shape[1])
        if self.is_large:
            _search_if_many(found, model, rows, which)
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


def _no_neighbours(places: int, k: int) -> Neighbours:
    entries = np.empty((places, k), np.int64)
    return Neighbours(np.zeros(places, np.int64), entries, np.empty((places, k)))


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
                    _offer(found, at, entry, lengths[i] + length - 2 * rows.dot(block[i], other, 0))
            model.pool.add(known.rows[entry], -1.0, other, 0)


@accelerated
def _search_if_many(found: Neighbours, model: NeighboursModel, rows: Rows, which: Ints) -> None:
    place, known, fresh = max(rows.place, 0), model.known, 0
    for i in range(len(which)):
        fresh += found.compared[place + which[i]] == 0
    if min(fresh, known.count) >= _FEWEST_FOR_A_TREE:
        _search(new_tree(model.pool, known.rows[: known.count]), found, place, model, rows, which)


@sims.compile_options(inline=False)
def _search(
    tree: Tree, found: Neighbours, place: int, model: NeighboursModel, rows: Rows, which: Ints
) -> None:
    """Find the neighbours of those rows that have met no entry yet, nearer branch first."""
    found, model, rows = sims.borrowed(found), sims.borrowed(model), sims.borrowed(rows)
    tree, known, k = sims.borrowed(tree), model.known, found.entries.shape[1]
    stack = np.empty((_DEEPEST, 3), np.int64)
    row, point = np.zeros(rows.width), np.zeros(tree.leaves.shape[1], np.float32)
    gaps, bounds = np.empty(LEAF, np.float32), np.zeros(_DEEPEST, np.float32)
    for i in range(len(which)):
        at = place + which[i]
        if found.compared[at] > 0:
            continue
        rows.add(which[i], 1.0, row, 0)
        tree.place(row, point)
        length, reach, depth = rows.squared_length(which[i]), np.float32(math.inf), 1
        stack[0, 0], stack[0, 1], stack[0, 2], bounds[0] = 1, 0, len(tree.leaves), 0
        while depth > 0:
            depth -= 1
            node, first, last = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            if bounds[depth] > reach:
                continue
            if last - first > 1:
                near, far = halves(node, first, last)
                least, most = tree.box_gap(near[0], point), tree.box_gap(far[0], point)
                for child in (near, far) if most < least else (far, near):
                    stack[depth, 0], stack[depth, 1], stack[depth, 2] = child
                    depth += 1
                bounds[depth - 2], bounds[depth - 1] = max(least, most), min(least, most)
                continue
            tree.measure(first, point, gaps)
            if not _any_within(gaps, reach):
                continue
            for j in range(min(LEAF, known.count - first * LEAF)):
                if gaps[j] <= reach:  # then its distance is worked out as `_catch_up` does
                    entry = tree.order[first * LEAF + j]
                    other = known.rows[entry]
                    lengths = length + model.pool.squared_length(other)
                    _offer(found, at, entry, lengths - 2 * model.pool.dot(other, row, 0))
                    if found.compared[at] >= k:
                        reach = tree.reach(found.distances[at, k - 1] + 1e-13 * length)
        found.compared[at] = known.count
        rows.add(which[i], -1.0, row, 0)


def _any_within(gaps: Any, reach: Any) -> bool:
    is_within = False
    for i in range(LEAF):
        is_within |= gaps[i] <= reach
    return is_within


def _offer(found: Neighbours, at: int, entry: int, distance: float) -> None:
    """Put an entry in its place among a row's neighbours. Of equals, the earliest comes first."""
    k, distance = found.entries.shape[1], max(distance, 0.0)
    rank = min(found.compared[at], k)
    while rank > 0:
        other, its_distance = found.entries[at, rank - 1], found.distances[at, rank - 1]
        if distance > its_distance or (distance == its_distance and entry > other):
            break
        if rank < k:
            found.entries[at, rank], found.distances[at, rank] = other, its_distance
        rank -= 1
    if rank < k:
        found.entries[at, rank], found.distances[at, rank] = entry, distance
    found.compared[at] += 1
