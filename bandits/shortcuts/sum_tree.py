"""Weights in a binary tree of sums: change one, or draw one in proportion, in log time."""

import math
from dataclasses import dataclass

import numpy as np

from sims import Floats, State, compile_options


@dataclass
class SumTree(State):
    """Each sum is recomputed from its two parts, so rounding errors never pile up."""

    sums: Floats  # the root is 1; the leaves are the second half

    def total(self) -> float:
        return float(self.sums[1])

    def weight(self, arm: int) -> float:
        return float(self.sums[len(self.sums) // 2 + arm])

    def put(self, arm: int, weight: float) -> None:
        """Set a weight and leave the sums stale, until ``add_up``."""
        self.sums[len(self.sums) // 2 + arm] = weight

    def add_up(self) -> None:
        for node in range(len(self.sums) // 2 - 1, 0, -1):
            self.sums[node] = self.sums[2 * node] + self.sums[2 * node + 1]

    def set(self, arm: int, weight: float) -> None:
        node = len(self.sums) // 2 + arm
        self.sums[node] = weight
        while node > 1:
            weight += self.sums[node ^ 1]
            node >>= 1
            self.sums[node] = weight

    def find(self, mass: float) -> int:
        """The arm at ``mass`` along the weights laid end to end; never one with no weight."""
        node, leaves = 1, len(self.sums) // 2
        while node < leaves:
            left = self.sums[2 * node]
            node *= 2
            if mass >= left and self.sums[node + 1] > 0:
                mass, node = mass - left, node + 1
        return node - leaves


def new_sum_tree(arms: int) -> SumTree:
    leaves = 1
    while leaves < arms:
        leaves *= 2
    return SumTree(np.zeros(2 * leaves))


@dataclass
class ExponentialTree(State):
    """Weights ``exp(score)``. Scores are kept too, so no weight overflows or is lost to zero."""

    scores: Floats
    tree: SumTree
    shift: float = 0.0

    def chance(self, arm: int) -> float:
        return self.tree.weight(arm) / self.tree.total()

    def find(self, uniform: float) -> int:
        return self.tree.find(uniform * self.tree.total())

    def set(self, arm: int, score: float) -> None:
        self.scores[arm] = score
        self.tree.set(arm, math.exp(min(score - self.shift, 700.0)))
        if not 1e-100 < self.tree.total() < 1e100:
            self.recentre()

    def take_over(self, scores: Floats) -> None:
        """Give the first arms these scores, and any others their mean weight."""
        self.scores[:] = np.logaddexp.reduce(scores) - math.log(len(scores))
        self.scores[: len(scores)] = scores
        self.recentre()

    @compile_options(inline=False)
    def recentre(self) -> None:
        self.shift = -math.inf
        for score in self.scores:
            self.shift = max(self.shift, score)
        for arm in range(len(self.scores)):
            self.tree.put(arm, math.exp(self.scores[arm] - self.shift))
        self.tree.add_up()


def new_exponential_tree(arms: int, score: float) -> ExponentialTree:
    """Every arm starts at ``score``: 0 for equal weights, or -inf for none."""
    softmax = ExponentialTree(np.zeros(arms), new_sum_tree(arms))
    for arm in range(arms):
        softmax.scores[arm] = score
        softmax.tree.put(arm, math.exp(score))
    softmax.tree.add_up()
    return softmax
