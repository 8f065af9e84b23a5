"""The pairs asked so far, their answers, and the pairs waiting for one."""

from dataclasses import dataclass

import numpy as np

from sims import InputError, Ints, PluginError, State
from sims.compiling.primitives import read_only

MOST_ITEMS = 1_000_000
MOST_QUERIES = 20_000_000


@dataclass
class Answers(State):
    """All that a ranker knows. ``winners[k]`` came before ``losers[k]``, for k below ``count``."""

    items: int
    budget: int
    vary: bool  # asking again may give another answer, and is paid for again
    winners: Ints  # read-only views of ``pairs``
    losers: Ints
    pairs: Ints
    table: Ints  # open addressing: one more than each pair's latest row, or 0
    count: int = 0
    requested: int = 0  # rows from ``count`` to here wait for their answers
    calls: int = 0  # of ``request``, whether or not they were new

    def request(self, first: int, second: int) -> bool:
        """Ask about a pair in this round. False if that is free or the budget is spent."""
        if first == second or min(first, second) < 0 or max(first, second) >= self.items:
            raise PluginError(
                "the ranker asked about items {} and {}: give two different ones from 0 to {}",
                first,
                second,
                self.items - 1,
            )
        self.calls += 1
        slot, row = self._slot(first, second), self.requested
        if row == self.budget or (self.table[slot] > 0 and not self.vary):
            return False
        self.pairs[0, row], self.pairs[1, row] = first, second
        self.requested += 1
        if self.table[slot] == 0:
            self.table[slot] = self.requested
        return True

    def verdict(self, first: int, second: int) -> int:
        """1 if ``first`` came before ``second`` when last asked, -1 if after, 0 if unanswered."""
        row = self.table[self._slot(first, second)] - 1
        if row < 0 or row >= self.count:
            return 0
        return 1 if self.winners[row] == first else -1

    def record(self, is_first_ahead: bool) -> None:
        """Answer the request that has waited longest."""
        row = self.count
        first, second = self.winners[row], self.losers[row]
        if not is_first_ahead:
            self.pairs[0, row], self.pairs[1, row] = second, first
        self.count += 1
        if self.vary:
            self.table[self._slot(first, second)] = self.count

    def _slot(self, first: int, second: int) -> int:
        low, high, mask = min(first, second), max(first, second), len(self.table) - 1
        slot = (low * 734_294_471_743 + high * 1_359_067_296_217) >> 14 & mask
        while self.table[slot] > 0:
            winner, loser = self.winners[self.table[slot] - 1], self.losers[self.table[slot] - 1]
            if min(winner, loser) == low and max(winner, loser) == high:
                break
            slot = (slot + 1) & mask
        return slot


def no_answers(items: int, budget: int, vary: bool) -> Answers:
    every = items * (items - 1) // 2
    budget = budget if vary else min(budget, every)
    slots = 2
    while slots < 2 * min(budget, every):
        slots *= 2
    pairs = np.zeros((2, budget), np.int64)
    winners, losers = read_only(pairs[0]), read_only(pairs[1])
    return Answers(items, budget, vary, winners, losers, pairs, np.zeros(slots, np.int64))


def check_budget(items: int, budget: int, vary: bool) -> None:
    if (budget if vary else min(budget, items * (items - 1) // 2)) > MOST_QUERIES:
        raise InputError(f"a ranking can ask at most {MOST_QUERIES:,} queries, not {budget:,}")
