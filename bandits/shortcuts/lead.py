"""Keep pulling the leading arm without looking at the others, and skip ahead when it must win.

``rival`` bounds every other arm's index up to the time ``until``, so while the leader's index is
above it, the leader is what a full scan would pick. If the least index that the leader could
reach over its next m rewards is still above it, those pulls happen whatever they pay, and one
draw of their sum has the same law as making them one by one. Where its lead is too slim for that,
it may still be sure of every pull until its next failure.

Arms with the same statistics stay tied until they are pulled. A large tie is set aside whole,
and its members lead in turn.
"""

import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.protocol import UNTIL_FAILURE, Plan
from bandits.shortcuts.formulas import Index
from bandits.shortcuts.shortlist import FOREVER, VALUE, Shortlist
from bandits.shortcuts.ties import Ties
from sims import Floats, Ints, State
from sims.numerics.maxima import (
    LANES,
    at_least,
    count_at_least,
    largest,
    lowest_bit,
    pick,
    take_highest,
    with_padding,
)

_SHORTEST_SKIP = 3
_GOOD_ARM = 0.6  # above this mean, runs of successes are long enough to be worth drawing whole


@dataclass
class Lead(State):
    lists: Shortlist
    ties: Ties
    place: int = -1  # the leader's, in the innermost list
    arm: int = -1
    rival: float = 0.0
    until: int = -1
    drift: float = 1e-3  # about how fast the runner-up's index rises with t
    searches: int = 0
    tied_pulls: float = 0.0
    tied_mean: float = 0.0
    tied_variance: float = 0.0

    def plan(self, policy: Index, t: int, limit: int, rng: Generator) -> Plan:
        """The arm with the highest index, and the pulls in a row that it is sure to get."""
        is_known, value = False, 0.0
        if policy.rises_with_t and t <= self.until:
            value = self.lists.index_at(policy, self.place, t)
            if self.ties.left:
                is_known = self._lead_from_tie(policy, value, t, rng)
                value = -math.inf  # it may be the last leader's, so it must start no skip
            else:
                is_known = value > self.rival
        if not is_known:
            value = self._search(policy, t, rng)
        if policy.skips and t < self.until and value > self.rival and not self.ties.left:
            return self._skip(policy, value, t, min(limit, self.until - t + 1))
        return self.arm, 1, 0

    def still_bounds(self, arm: int) -> bool:
        """For an index that ignores t: whether a pull of this other arm has changed nothing."""
        is_below = self.lists.copies[0, VALUE, arm] < self.rival
        return bool(is_below and not self.ties.left and self.lists.expiry() >= 0)

    def choose_several(self, policy: Index, t: int, chosen: Ints, rng: Generator) -> None:
        """The highest arms, in order, of an innermost list that is evaluated and holds them.

        ``rival`` is then a bar between the last round's arms and the rest. If just enough arms
        reach it they are the highest, and no search is needed.
        """
        lists = self.lists
        values, count = lists.values(), lists.count()
        if count_at_least(values, count, self.rival) == len(chosen):
            _rank_those_at_least(values, count, self.rival, chosen)
        else:
            left = values[: with_padding(count)].copy() if policy.ignores_t else values
            take_highest(left, count, chosen, rng)
            self.rival = (lists.index_at(policy, chosen[-1], t) + largest(left, count)) / 2
        for turn in range(len(chosen)):
            chosen[turn] = lists.arm(chosen[turn])

    def _skip(self, policy: Index, value: float, t: int, limit: int) -> Plan:
        pulls, mean, variance = self.lists.statistics(self.place)
        # A failure takes about value / pulls off an index, and a success (value - mean) / pulls.
        spare, cost, worst = pulls * (value - self.rival), abs(value), 0.0
        if policy.binding.rewards_are_binary and mean > _GOOD_ARM and spare * (1 - mean) < 2 * cost:
            cost, worst = abs(value - mean), 1.0
        run = int(min(spare / (cost + 1e-300), limit)) if spare > _SHORTEST_SKIP * cost else 1
        if policy._outlasts_streaks and worst:
            run = limit
        while run >= _SHORTEST_SKIP:
            if policy.least_index(pulls, mean, variance, float(t), run - 1.0, worst) > self.rival:
                return self.arm, run, UNTIL_FAILURE if worst else 0
            run //= 2
        return self.arm, 1, 0

    def _lead_from_tie(self, policy: Index, value: float, t: int, rng: Generator) -> bool:
        """Keep the leader or take the next from the tie. False where a search must decide."""
        tied = policy.index(self.tied_pulls, self.tied_mean, self.tied_variance, float(t))
        if not max(value, tied) > self.rival:
            return False
        if value > tied:
            return True
        if value < tied:
            self.rival = max(self.rival, self.lists.index_at(policy, self.place, self.until))
        elif policy.ignores_t:
            self.ties.put_back()
        else:
            return False
        self._follow(self.ties.take(rng))
        self.searches += 1
        return True

    def _search(self, policy: Index, t: int, rng: Generator) -> float:
        best, previous = self.lists.search(policy, t), self.arm
        values, count = self.lists.values(), self.lists.count()
        self.until, self.ties.left, self.searches = -1, 0, self.searches + 1
        if policy.rises_with_t and count > LANES and count_at_least(values, count, best) > LANES:
            self.ties.collect(values, count, best)
            self._follow(self.ties.take(rng))
            tied, will_last = self.ties.slots, policy.ignores_t or self._is_tie_of_equals()
            self.tied_pulls, self.tied_mean, self.tied_variance = self.lists.statistics(self.place)
        else:
            place, tied = pick(values, count, best, rng)
            self._follow(place)
            is_dominant = 2 * self.lists.statistics(place)[0] > t
            will_last = tied == 1 and (
                self.arm == previous or is_dominant or policy.ignores_t or policy.has_costly_index
            )
        if policy.rises_with_t and will_last:
            self._bound_rivals(policy, t, best, tied)
        return best

    def _follow(self, place: int) -> None:
        self.place, self.arm = place, self.lists.arm(place)

    def _is_tie_of_equals(self) -> bool:
        shared = self.lists.statistics(self.place)
        for slot in range(1, self.ties.slots + 1):
            if self.lists.statistics(self.ties.places[slot]) != shared:
                return False
        return True

    def _bound_rivals(self, policy: Index, t: int, best: float, leaders: int) -> None:
        lists = self.lists
        values, count = lists.values(), lists.count()
        second = largest(values, count, best)
        if policy.ignores_t:
            self.rival, self.until = max(second, lists.floor()), FOREVER
            return
        # Let the passing of time use up about half of the lead.
        term = min((best - second) / (2 * self.drift), float(t)) if second > -math.inf else t
        until = min(t + int(term), lists.expiry())
        if until > t:
            lists.evaluate(policy, lists.inner, until)
            if count_at_least(values, count, best) != leaders:
                self.drift *= 4
                return
            bound = largest(values, count, best)
            self.rival, self.until = max(bound, lists.floor()), until
            if bound >= second > -math.inf:
                self.drift = max((bound - second) / (until - t), self.drift / 4, 1e-300)
        else:
            self.drift /= 2


def _rank_those_at_least(values: Floats, count: int, bar: float, places: Ints) -> None:
    """Fill ``places`` with those that reach ``bar``, highest first."""
    found = 0
    for start in range(0, count, LANES):
        mask = at_least(values, start, count, bar)
        while mask:
            place, rank = start + lowest_bit(mask), found
            while rank and values[places[rank - 1]] < values[place]:
                places[rank], rank = places[rank - 1], rank - 1
            places[rank], found, mask = place, found + 1, mask & (mask - 1)
