"""Find many rows' nearest neighbours through a k-d tree.

Rows that lie close together walk the tree as a group, so that a leaf is fetched from memory once
for all of them. A row passes over a leaf only if the leaf's box is beyond its reach, which covers
its k-th nearest entry so far. So the order of the walk changes the time and not the neighbours.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from active.features.rows import Rows
from active.learners.kd_tree import LEAF, Tree, new_tree
from active.learners.neighbours import Neighbours, NeighboursModel
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.selection import take

_FEWEST_FOR_A_TREE = 256
_DEEPEST = 64  # of any tree


@dataclass
class Group(sims.State):
    """Up to ``LEAF`` rows whose neighbours are sought."""

    places: Ints  # where their neighbours are filed
    values: Floats
    lengths: Floats  # squared
    points: Any  # the rows as the tree places them
    columns: Any  # the transpose of ``points``
    centre: Any
    reaches: Any


@accelerated
def search_if_many(found: Neighbours, model: NeighboursModel, rows: Rows, which: Ints) -> None:
    """Find the neighbours of those rows that have met no entry yet, if that is worth a tree."""
    place, known = max(rows.place, 0), model.known
    if known.count < _FEWEST_FOR_A_TREE:
        return
    fresh, count = np.empty(len(which), np.int64), 0
    for i in range(len(which)):
        if found.compared[place + which[i]] == 0:
            found.compared[place + which[i]] = -1  # so that a row named twice is taken once
            fresh[count] = which[i]
            count += 1
    for i in range(count):
        found.compared[place + fresh[i]] = 0
    if count >= _FEWEST_FOR_A_TREE:
        tree = new_tree(model.pool, known.rows[: known.count])
        fresh = take(fresh, new_tree(rows, fresh[:count]).order)
        for first in range(0, count, LEAF):
            _search(tree, _group(tree, rows, fresh[first : first + LEAF]), found, model)


def _group(tree: Tree, rows: Rows, which: Ints) -> Group:
    count, width = len(which), tree.leaves.shape[1]
    places, values, lengths = which.copy(), np.zeros((count, rows.width)), np.empty(count)
    points, columns = np.zeros((count, width), np.float32), np.zeros((width, LEAF), np.float32)
    centre, reaches = np.zeros(width, np.float32), np.empty(count, np.float32)
    for i in range(count):
        places[i] += max(rows.place, 0)
        lengths[i], reaches[i] = rows.squared_length(which[i]), math.inf
        rows.add(which[i], 1.0, values, i * rows.width)
        tree.place(values[i], points[i])
        for j in range(width):
            columns[j, i] = points[i, j]
            centre[j] += points[i, j] / count
    return Group(places, values, lengths, points, columns, centre, reaches)


@sims.compile_options(inline=False)
def _search(tree: Tree, group: Group, found: Neighbours, model: NeighboursModel) -> None:
    tree, group = sims.borrowed(tree), sims.borrowed(group)
    found, model, count = sims.borrowed(found), sims.borrowed(model), len(group.places)
    gaps, bounds = np.empty(LEAF, np.float32), np.empty(LEAF, np.float32)
    homes = np.empty(count, np.int64)
    for i in range(count):  # its own leaf gives each row a short reach to start from
        homes[i] = tree.home(group.points[i])
        tree.measure(homes[i], group.points[i], gaps)
        _offer_leaf(tree, homes[i], gaps, group, i, found, model)
    stack, depth = np.empty((_DEEPEST, 3), np.int64), 1
    stack[0, 0], stack[0, 1], stack[0, 2] = 1, 0, len(tree.leaves)
    while depth > 0:
        depth -= 1
        node, first, last = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        tree.box_gaps(node, group.columns, bounds)
        if last - first == 1:
            for i in range(count):
                if bounds[i] <= group.reaches[i] and homes[i] != first:
                    tree.measure(first, group.points[i], gaps)
                    if _any_within(gaps, group.reaches[i]):
                        _offer_leaf(tree, first, gaps, group, i, found, model)
        elif _any_reaches(group, bounds):
            near, far = tree.children(node, first, last, group.centre)
            for child in far, near:
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = child
                depth += 1
    for i in range(count):
        found.compared[group.places[i]] = model.known.count


@sims.compile_options(inline=False)
def _offer_leaf(
    tree: Tree,
    leaf: int,
    gaps: Any,
    group: Group,
    i: int,
    found: Neighbours,
    model: NeighboursModel,
) -> None:
    """Offer row ``i`` the leaf's entries that are within its reach, at their exact distances."""
    tree, group = sims.borrowed(tree), sims.borrowed(group)
    found, model = sims.borrowed(found), sims.borrowed(model)
    known, k, at, length = model.known, found.entries.shape[1], group.places[i], group.lengths[i]
    for j in range(min(LEAF, known.count - leaf * LEAF)):
        if gaps[j] <= group.reaches[i]:
            entry = tree.order[leaf * LEAF + j]
            other = known.rows[entry]
            product = model.pool.dot(other, group.values, i * model.pool.width)
            found.offer(at, entry, length + model.pool.squared_length(other) - 2 * product)
            if found.compared[at] >= k:
                group.reaches[i] = tree.reach(found.distances[at, k - 1] + 1e-13 * length)


def _any_within(gaps: Any, reach: Any) -> bool:
    is_within = False
    for i in range(LEAF):
        is_within |= gaps[i] <= reach
    return is_within


def _any_reaches(group: Group, bounds: Any) -> bool:
    does_reach = False
    for i in range(len(group.reaches)):
        does_reach |= bounds[i] <= group.reaches[i]
    return does_reach
