"""Many arms tied for the lead, as a Fenwick tree: the k-th is found and removed in log time."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from sims import Floats, Ints, State
from sims.numerics.draws import draw_below
from sims.numerics.maxima import LANES, at_least, lowest_bit


@dataclass
class Ties(State):
    places: Ints  # from slot 1, rising
    counts: Ints  # the tree
    slots: int = 0
    left: int = 0
    taken: int = 0  # the slot last taken

    def collect(self, values: Floats, count: int, best: float) -> None:
        self.slots = 0
        for start in range(0, count, LANES):
            mask = at_least(values, start, count, best)
            while mask:
                self.slots += 1
                self.places[self.slots] = start + lowest_bit(mask)
                self.counts[self.slots] = self.slots & -self.slots
                mask &= mask - 1
        self.left = self.slots

    def take(self, rng: Generator) -> int:
        """Remove and give a place, by the same rule as ``maxima.pick``."""
        passed = draw_below(self.left, rng) if self.left > 1 else 0
        slot, stride = 0, 1
        while 2 * stride <= self.slots:
            stride *= 2
        while stride:
            if slot + stride <= self.slots:
                before = self.counts[slot + stride]
                is_passed = int(before <= passed)
                slot, passed = slot + stride * is_passed, passed - before * is_passed
            stride //= 2
        self.taken = slot + 1
        self._add(-1)
        return int(self.places[self.taken])

    def put_back(self) -> None:
        self._add(1)

    def _add(self, change: int) -> None:
        slot = self.taken
        self.left += change
        while slot <= self.slots:
            self.counts[slot] += change
            slot += slot & -slot


def new_ties(arms: int) -> Ties:
    return Ties(np.zeros(arms + 1, np.int64), np.zeros(arms + 1, np.int64))
