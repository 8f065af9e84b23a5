"""Each item's answers, lined up by where its opponents stand, and single-item moves on them.

Items stand at real positions from 0 to n, so a move shifts no other item and takes time in
proportion to the mover's answers alone.
"""

from dataclasses import dataclass

import numpy as np

from active.ranking.answers import Answers
from active.ranking.orders import order_along, space_evenly
from sims import Floats, Ints, State, borrowed, compile_options

_ITEM_BITS = 20  # enough for MOST_ITEMS
_ITEM_MASK = 2**_ITEM_BITS - 1
_ONE = np.uint64(1)
_LONG = 128  # entries in a list
_FEW_DESCENTS = 30  # in a long list: insertion mends so many faster than Shell's sort


@dataclass
class Opponents(State):
    """A list for each item, in one pool. An entry packs an opponent with its net wins."""

    starts: Ints
    sizes: Ints
    entries: Ints
    spots: Floats  # where the opponents of the item last lined up stand
    used: int = 0
    count: int = 0  # answers taken in

    @compile_options(inline=False)
    def take_in(self, answers: Answers, count: int) -> None:
        """Catch up with the first ``count`` answers."""
        entries = borrowed(self).entries
        for end in range(2 * self.count, 2 * count):
            winner, loser = answers.winners[end // 2], answers.losers[end // 2]
            item, opponent, net = (loser, winner, 1) if end % 2 else (winner, loser, -1)
            start, size = self.starts[item], self.sizes[item]
            k = 0 if answers.vary else size
            while k < size and entries[start + k] & _ITEM_MASK != opponent:
                k += 1
            if k == size:
                if size & (size - 1) == 0:  # full: move to twice the room
                    for old in range(size):
                        entries[self.used + old] = entries[start + old]
                    start = self.starts[item] = self.used
                    self.used += max(2 * size, 1)
                entries[start + k] = opponent
                self.sizes[item] += 1
            entries[start + k] += net << _ITEM_BITS
        self.count = count

    def line_up(self, item: int, positions: Floats) -> None:
        """Sort an item's list and fill ``spots``. The list is nearly sorted from last time."""
        start, size, spots = self.starts[item], self.sizes[item], self.spots
        entries = self.entries[start : start + size]
        if size > _LONG:
            _sort_roughly(entries, spots, positions)
        for k in range(size):
            entry = entries[k]
            spot = positions[entry & _ITEM_MASK]
            place = np.uint64(k)  # unsigned, so that no index is checked for counting from the end
            while place > 0 and spots[place - _ONE] > spot:
                spots[place], entries[place] = spots[place - _ONE], entries[place - _ONE]
                place -= _ONE
            spots[place], entries[place] = spot, entry

    def opponent(self, item: int, k: int) -> int:
        return int(self.entries[np.uint64(self.starts[item] + k)] & _ITEM_MASK)

    def gain(self, item: int, k: int) -> int:
        """The answers gained when ``item`` moves back past its k-th opponent."""
        return int(self.entries[np.uint64(self.starts[item] + k)]) >> _ITEM_BITS

    def best_move(
        self, item: int, positions: Floats, low: float, high: float
    ) -> tuple[float, int, int]:
        """The position in a range that agrees with most answers, the gain, and opponents passed."""
        self.line_up(item, positions)
        size, here = self.sizes[item], positions[item]
        target, most, passed, level, ahead = here, 0, 0, 0, 0
        while ahead < size and self.spots[ahead] < here:
            level -= self.gain(item, ahead)
            ahead += 1
        for k in range(size + 1):
            left = max(self.spots[k - 1], low) if k > 0 else low
            right = min(self.spots[k], high) if k < size else high
            if left < right and (level > most or (level == most and abs(k - ahead) < passed)):
                target, most, passed = (left + right) / 2, level, abs(k - ahead)
            if k < size:
                level += self.gain(item, k)
        return target, most, passed


@compile_options(inline=False)
def _sort_roughly(entries: Ints, spots: Floats, positions: Floats) -> None:
    """All but the last pass of Shell's sort. Insertion alone takes n² steps on a pivot's list."""
    descents = 0
    for k in range(len(entries)):
        spots[k] = positions[entries[k] & _ITEM_MASK]
        descents += k > 0 and spots[k] < spots[k - 1]
    gap = len(entries) // 4 | 1
    while gap > 3 and descents > _FEW_DESCENTS:
        for k in range(gap, len(entries)):
            entry, spot, place = entries[k], spots[k], k
            while place >= gap and spots[place - gap] > spot:
                spots[place], entries[place] = spots[place - gap], entries[place - gap]
                place -= gap
            spots[place], entries[place] = spot, entry
        gap = gap * 3 // 10 | 1


def no_opponents(items: int, budget: int) -> Opponents:
    starts, sizes = np.zeros(items, np.int64), np.zeros(items, np.int64)
    pool = np.empty(8 * min(budget, items * (items - 1) // 2), np.int64)
    return Opponents(starts, sizes, pool, np.zeros(items))


def opponents_in(answers: Answers) -> Opponents:
    opponents = no_opponents(answers.items, answers.count)
    opponents.take_in(answers, answers.count)
    return opponents


@compile_options(inline=False)
def after_moves(order: Ints, opponents: Opponents) -> Ints:
    """``order`` once no single item can move so as to agree with more answers."""
    opponents, positions = borrowed(opponents), np.zeros(len(order))
    # An item can gain only after it or an opponent has moved, so late sweeps look at few.
    last_due, sweep = np.zeros(len(order), np.int64), 0
    while True:
        space_evenly(positions, order)
        gained = 0
        for item in range(len(order)):
            if sweep <= last_due[item]:
                target, gain, _ = opponents.best_move(item, positions, 0.0, float(len(order)))
                if gain > 0:
                    positions[item], last_due[item], gained = target, sweep + 1, gained + gain
                    for k in range(opponents.sizes[item]):
                        last_due[opponents.opponent(item, k)] = sweep + 1
        if gained == 0:
            return order
        order, sweep = order_along(positions, len(order)), sweep + 1
