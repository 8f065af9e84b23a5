"""A k-d tree that rules out most rows as neighbours, without deciding which are.

Nodes are numbered as in a heap. Each halves its rows along their widest column and keeps the box
around them. A leaf holds its rows column by column in single precision, so that one row is compared
with eight at a time. Rounding is allowed for, so no row within the reach given is ever ruled out.

Bentley (1975), Communications of the ACM 18(9).
"""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

import sims
from active.features.rows import Rows
from sims import Floats, Ints
from sims.numerics.selection import first_numbers

Span: TypeAlias = tuple[int, int, int]  # a node, its first leaf, and the leaf after its last

LEAF = 128  # rows
_SLACK = 1e-5  # far more than the rounding of a distance within the unit cube


@dataclass
class Tree(sims.State):
    """Points are rows less ``origin``, times ``scale``, padded to a multiple of four columns."""

    order: Ints  # the rows' places, leaf after leaf
    leaves: Any  # by leaf, column and row
    boxes: Any  # by node: the lowest and the highest corner
    origin: Floats
    scale: float

    def place(self, row: Floats, point: Any) -> None:
        for j in range(len(row)):
            point[j] = (row[j] - self.origin[j]) * self.scale

    def reach(self, squared_distance: float) -> Any:
        """A bound on what ``box_gap`` and ``measure`` give for a row that is so near."""
        return np.float32((math.sqrt(squared_distance) * self.scale * (1 + _SLACK) + _SLACK) ** 2)

    @sims.compile_options(fastmath={"reassoc", "contract"})
    def box_gap(self, node: int, point: Any) -> Any:
        total = np.float32(0)
        for j in range(len(point)):
            gap = point[j] - min(max(point[j], self.boxes[node, 0, j]), self.boxes[node, 1, j])
            total += gap * gap
        return total

    @sims.compile_options(fastmath={"contract", "nnan", "nsz"})
    def box_gaps(self, node: int, columns: Any, gaps: Any) -> None:
        """``box_gap`` for ``LEAF`` points, held column by column."""
        for i in range(LEAF):
            gaps[i] = 0
        for j in range(len(columns)):
            low, high = self.boxes[node, 0, j], self.boxes[node, 1, j]
            for i in range(LEAF):
                gap = columns[j, i] - min(max(columns[j, i], low), high)
                gaps[i] += gap * gap

    def children(self, node: int, first: int, last: int, point: Any) -> tuple[Span, Span]:
        """The node's `halves`, the nearer to the point first."""
        low, high = halves(node, first, last)
        is_high_nearer = self.box_gap(high[0], point) < self.box_gap(low[0], point)
        return (high, low) if is_high_nearer else (low, high)

    def home(self, point: Any) -> int:
        """The leaf that is reached by always taking the nearer child."""
        node, first, last = 1, 0, len(self.leaves)
        while last - first > 1:
            node, first, last = self.children(node, first, last, point)[0]
        return first

    @sims.compile_options(fastmath={"contract"})
    def measure(self, leaf: int, point: Any, gaps: Any) -> None:
        """Fill ``gaps`` with the squared distance to each of the leaf's rows."""
        columns = self.leaves[leaf]
        for i in range(LEAF):
            gaps[i] = 0
        for j in range(0, len(point), 4):
            a, b, c, d = point[j], point[j + 1], point[j + 2], point[j + 3]
            for i in range(LEAF):
                w, x = columns[j, i] - a, columns[j + 1, i] - b
                y, z = columns[j + 2, i] - c, columns[j + 3, i] - d
                gaps[i] = gaps[i] + w * w + x * x + y * y + z * z


def halves(node: int, first: int, last: int) -> tuple[Span, Span]:
    """The children of the node that has the leaves from ``first`` up to ``last``."""
    middle = (first + last) // 2
    return (2 * node, first, middle), (2 * node + 1, middle, last)


@sims.compile_options(inline=False)
def new_tree(rows: Rows, which: Ints) -> Tree:
    rows, count, width = sims.borrowed(rows), len(which), -(-rows.width // 4) * 4
    origin, points, size = np.zeros(rows.width), np.zeros((count, width)), 1e-150
    rows.add(which[0], 1.0, origin, 0)
    for i in range(count):
        rows.add(which[i], 1.0, points, i * width)
        for j in range(rows.width):
            points[i, j] -= origin[j]
            size = max(size, abs(points[i, j]))
    leaves = -(-count // LEAF)
    order, boxes = first_numbers(count), np.empty((4 * leaves, 2, width), np.float32)
    tree = Tree(order, np.zeros((leaves, width, LEAF), np.float32), boxes, origin, 1 / size)
    spans = np.zeros((len(boxes), 2), np.int64)
    spans[1, 1] = leaves
    for node in range(1, len(boxes)):
        first, last = spans[node, 0], spans[node, 1]
        own = order[first * LEAF : last * LEAF]
        widest = _enclose(boxes[node], points, own, tree.scale)
        if last - first > 1:
            for child, low, high in halves(node, first, last):
                spans[child, 0], spans[child, 1] = low, high
            _partition(own, points, widest, (last - first) // 2 * LEAF)
        else:
            for i in range(len(own)):
                for j in range(width):
                    tree.leaves[first, j, i] = points[own[i], j] * tree.scale
    return tree


def _enclose(box: Any, points: Floats, own: Ints, scale: float) -> int:
    """Fit ``box`` to these points, and give its widest column."""
    widest = 0
    for j in range(points.shape[1]):
        low, high = math.inf, -math.inf
        for i in range(len(own)):
            low, high = min(low, points[own[i], j]), max(high, points[own[i], j])
        box[0, j], box[1, j] = low * scale, high * scale
        if box[1, j] - box[0, j] > box[1, widest] - box[0, widest]:
            widest = j
    return widest


def _partition(own: Ints, points: Floats, column: int, count: int) -> None:
    """Bring the ``count`` points that are lowest in a column to the front: Hoare's selection."""
    low, high = 0, len(own) - 1
    while low < high:
        pivot, left, right = points[own[count], column], low, high
        while left <= right:
            while points[own[left], column] < pivot:
                left += 1
            while points[own[right], column] > pivot:
                right -= 1
            if left <= right:
                own[left], own[right] = own[right], own[left]
                left, right = left + 1, right - 1
        low, high = left if right < count else low, right if count < left else high
