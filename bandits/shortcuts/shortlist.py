"""Find the highest index among many arms by scanning a few.

An index that never falls as t grows has an upper bound until any later time: its value then.
Each list holds the members of the list around it whose bounds are highest, and a floor: the
highest bound of any arm outside it. Until the list expires, an index above its floor beats every
outsider, so scanning the innermost list finds what a full scan would. Sizes, margins and windows
decide only how often lists are refilled. Members stay in order of number, so ties fall the same
way too. Each list has its own copy of its members' statistics, so that the scan vectorises.
"""

import math
from dataclasses import dataclass

import numpy as np

from bandits.shortcuts.formulas import Index
from sims import Floats, Ints, State
from sims.compiling.primitives import is_compiled
from sims.numerics.maxima import LANES, at_least, count_at_least, largest, lowest_bit, with_padding

FOREVER = 2**61
PULLS, MEAN, VARIANCE, VALUE = range(4)
_ARM, _OUTER_PLACE = range(2)
_SIZE, _COUNT, _FILLED_AT, _EXPIRY, _WINDOW = range(5)
_FLOOR, _MARGIN = range(2)

_GROWTH = 8
_VECTOR = 8
_PADDED = 32  # lists up to this long are evaluated in whole vectors


@dataclass
class Shortlist(State):
    """List 0 holds every open arm, and list ``inner`` is the innermost."""

    copies: Floats  # by list, statistic and place
    links: Ints  # by list, link and place
    marks: Ints  # by list and mark
    levels: Floats  # by list and level
    inner: int

    def count(self) -> int:
        return int(self.marks[self.inner, _COUNT])

    def values(self) -> Floats:
        values: Floats = self.copies[self.inner, VALUE]
        return values

    def columns(self) -> tuple[Floats, Floats, Floats]:
        """Every arm's pulls, mean and variance."""
        return self.copies[0, PULLS], self.copies[0, MEAN], self.copies[0, VARIANCE]

    def arm(self, place: int) -> int:
        return int(self.links[self.inner, _ARM, place])

    def floor(self) -> float:
        return float(self.levels[self.inner, _FLOOR])

    def expiry(self) -> int:
        return int(self.marks[self.inner, _EXPIRY])

    def statistics(self, place: int) -> tuple[float, float, float]:
        row = self.copies[self.inner]
        return row[PULLS, place], row[MEAN, place], row[VARIANCE, place]

    def index_at(self, policy: Index, place: int, t: int) -> float:
        if policy.ignores_t:
            return float(self.copies[self.inner, VALUE, place])
        pulls, mean, variance = self.statistics(place)
        return float(policy.index(pulls, mean, variance, float(t)))

    def open(self, arms: int) -> None:
        """Put any new arms in every list in use. They must be pulled before the next search."""
        for arm in range(self.marks[0, _COUNT], arms):
            for level in range(self.inner + 1):
                if self.marks[level, _EXPIRY] >= 0:
                    place = self.marks[level, _COUNT]
                    self.links[level, _ARM, place] = arm
                    self.links[level, _OUTER_PLACE, place] = self.marks[level - 1, _COUNT] - 1
                    self.marks[level, _COUNT] += 1

    def write(
        self, policy: Index, arm: int, place: int, pulls: float, mean: float, variance: float
    ) -> bool:
        """Record an arm's statistics. Says whether it was at ``place`` in the innermost list."""
        start, is_there = self.inner, 0 <= place < self.count() and self.arm(place) == arm
        value = policy.index(pulls, mean, variance, 1.0) if policy.ignores_t else 0.0
        if not is_there:
            start, place = self._find(arm)
            if start < self.inner and not (
                policy.ignores_t and value <= self.levels[start + 1, _FLOOR]
            ):
                self.drop_lists(start + 1)
        for level in range(start, -1, -1):
            row = self.copies[level]
            row[PULLS, place], row[MEAN, place], row[VARIANCE, place] = pulls, mean, variance
            if policy.ignores_t:
                row[VALUE, place] = value
            place = self.links[level, _OUTER_PLACE, place]
        return is_there

    def drop_lists(self, outermost: int) -> None:
        """Have this list, and those inside it, refilled before the next search."""
        for level in range(outermost, self.inner + 1):
            self.marks[level, _EXPIRY], self.marks[level, _COUNT] = -1, 0

    def evaluate(self, policy: Index, level: int, t: int) -> None:
        """Put each member's index at time ``t`` in its list's values."""
        if not policy.ignores_t:
            count, row = self.marks[level, _COUNT], self.copies[level]
            if is_compiled() and count < _PADDED and not policy.has_costly_index:
                count = (count + _VECTOR - 1) // _VECTOR * _VECTOR
            policy._indices(row[PULLS], row[MEAN], row[VARIANCE], float(t), row[VALUE], count)

    def search(self, policy: Index, t: int) -> float:
        """The highest index. Every arm that has it is left in the innermost list, evaluated."""
        while True:
            has_expired = t > self.expiry()
            if not has_expired:
                self.evaluate(policy, self.inner, t)
                best = largest(self.values(), self.count())
                if best > self.floor() or self.count() == self.marks[0, _COUNT]:
                    return best
            if policy.rises_with_t:
                self._refill_spent(policy, t, has_expired, 1)

    def holds_highest(self, policy: Index, t: int, plays: int) -> bool:
        """Whether the innermost list, which is left evaluated, has the ``plays`` highest arms."""
        if self.inner and plays >= self.marks[self.inner, _SIZE]:
            return False
        for _ in range(2):
            has_expired = t > self.expiry()
            if not has_expired:
                self.evaluate(policy, self.inner, t)
                above_floor = self.floor() + 1e-15 * max(abs(self.floor()), 1.0)
                has_all = self.count() == self.marks[0, _COUNT]
                if has_all or count_at_least(self.values(), self.count(), above_floor) >= plays:
                    return True
            if policy.rises_with_t:
                self._refill_spent(policy, t, has_expired, plays)
        return False

    def _find(self, arm: int) -> tuple[int, int]:
        """The innermost of the lists that hold this arm, and its place there."""
        place = arm
        for level in range(1, self.inner + 1):
            low, left = 0, self.marks[level, _COUNT]
            while left > 1:
                half = left // 2
                low += half * int(self.links[level, _ARM, low + half] <= arm)
                left -= half
            if not left or self.links[level, _ARM, low] != arm:
                return level - 1, place
            place = low
        return self.inner, place

    def _refill_spent(self, policy: Index, t: int, has_expired: bool, plays: int) -> None:
        for level in range(self._outermost_spent(t, has_expired), self.inner + 1):
            self._refill(policy, level, t, plays)

    def _outermost_spent(self, t: int, has_expired: bool) -> int:
        """The list whose own expiry or floor ended the innermost. Its window is adjusted."""
        level = self.inner
        while level > 1 and (
            t > self.marks[level - 1, _EXPIRY]
            if has_expired
            else self.levels[level - 1, _FLOOR] == self.floor()
        ):
            level -= 1
        marks = self.marks[level]
        if not has_expired:
            life = t - marks[_FILLED_AT]
            marks[_WINDOW] = max(life + life // 4, marks[_WINDOW] // 2)
        elif marks[_EXPIRY] >= 0:
            marks[_WINDOW] = 2 * marks[_WINDOW] + 1
        return level

    def _refill(self, policy: Index, level: int, t: int, plays: int) -> None:
        marks, outer = self.marks[level], self.marks[level - 1]
        marks[_FILLED_AT] = t
        marks[_EXPIRY] = FOREVER if policy.ignores_t else min(t + marks[_WINDOW], outer[_EXPIRY])
        self.evaluate(policy, level - 1, marks[_EXPIRY])
        source, row, links = self.copies[level - 1], self.copies[level], self.links[level]
        bounds, count, kept = source[VALUE], outer[_COUNT], 0
        bar = self._bar(level, bounds, count, plays)
        self.levels[level, _FLOOR] = max(
            largest(bounds, count, bar), self.levels[level - 1, _FLOOR]
        )
        for start in range(0, count, LANES):
            mask = at_least(bounds, start, count, bar)
            while mask:
                links[_OUTER_PLACE, kept] = start + lowest_bit(mask)
                kept, mask = kept + 1, mask & (mask - 1)
        for place in range(kept):
            origin = links[_OUTER_PLACE, place]
            links[_ARM, place] = self.links[level - 1, _ARM, origin]
            for statistic in range(4):
                row[statistic, place] = source[statistic, origin]
        marks[_COUNT] = kept

    def _bar(self, level: int, bounds: Floats, count: int, plays: int) -> float:
        """A bound that about as many arms reach as the list should hold."""
        top, size = largest(bounds, count), self.marks[level, _SIZE]
        for _ in range(plays - 1):  # the arms that are always pulled may be far above the rest
            top = largest(bounds, count, top)
        if math.isinf(top):  # no margin leads down from it
            return top
        useful = min(self.levels[level - 1, _FLOOR], top)
        margin, bar = self.levels[level, _MARGIN], top
        for attempt in range(5):
            bar = max(top - margin, useful)
            kept = count_at_least(bounds, count, bar)
            if kept > size:
                if attempt == 1 and count_at_least(bounds, count, top) > size:
                    return top  # a tie cannot be split
                margin = (top - bar) * max(0.8 * size / kept, 0.1)
            elif 2 * kept < size and bar > useful and kept < count:
                margin *= 2
            else:
                break
        if 0 < margin < math.inf:
            self.levels[level, _MARGIN] = margin
        return float(bar)


def new_shortlist(policy: Index, arms: int) -> Shortlist:
    """Room for ``arms`` arms. An index that may fall as t grows gets only the list of them all."""
    smallest = 4 if policy.has_costly_index else LANES
    lists, size = 1, smallest
    while policy.rises_with_t and 2 * size < arms:
        lists, size = lists + 1, size * _GROWTH
    room = with_padding(max(arms, _PADDED))
    copies, links = np.zeros((lists, 4, room)), np.zeros((lists, 2, room), np.int64)
    marks, levels = np.zeros((lists, 5), np.int64), np.zeros((lists, 2))
    for level in range(lists):
        size //= _GROWTH if level else 1
        marks[level, _SIZE] = marks[level, _WINDOW] = size
        marks[level, _EXPIRY] = -1 if level else FOREVER
        levels[level, _FLOOR], levels[level, _MARGIN] = -math.inf, 1e-3
        for place in range(_PADDED):  # spare lanes must hold statistics that an arm could have
            copies[level, PULLS, place] = 1.0
            copies[level, MEAN, place] = copies[level, VARIANCE, place] = 0.0
    return Shortlist(copies, links, marks, levels, lists - 1)
