"""Keep pulling the leading arm without looking at the others, and skip ahead when it must win.

``rival`` bounds every other arm's index up to the time ``until``, so while the leader's index is
above it, the leader is what a full scan would pick. If the least index that the leader could
reach over its next m rewards is still above it, those pulls happen whatever they pay, and one
draw of their sum has the same law as making them one by one.

Arms with the same statistics stay tied until they are pulled. A large tie is set aside whole,
and its members lead in turn.
"""

from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from bandits.shortcuts.lanes import LANES, count_at_least, largest, pick
from bandits.shortcuts.shortlist import FOREVER, Shortlist
from bandits.shortcuts.ties import Ties
from sims import State

_SHORTEST_SKIP = 3


@dataclass
class Lead(State):
    lists: Shortlist
    ties: Ties
    place: int = -1  # the leader's, in the innermost list
    arm: int = -1
    rival: float = 0.0
    until: int = -1
    term: float = 16.0  # how far ahead the next ``until`` will lie
    tied_pulls: float = 0.0
    tied_mean: float = 0.0
    tied_variance: float = 0.0

    def plan(self, policy: Any, t: int, limit: int, rng: Generator) -> tuple[int, int]:
        """The arm with the highest index, and how many pulls in a row it is sure to get."""
        if policy.rises_with_t:  # noqa: SIM102  (a constant, tested alone so that it is folded)
            if t <= self.until:
                value = self.lists.index_at(policy, self.place, t)
                if self.ties.left:
                    if self._lead_from_tie(policy, value, t, rng):
                        return self.arm, 1
                elif value > self.rival:
                    return self.arm, self._sure_pulls(policy, value, t, limit)
                self.until = -1
        self._search(policy, t, rng)
        return self.arm, 1

    def _sure_pulls(self, policy: Any, value: float, t: int, limit: int) -> int:
        if policy.skips:
            pulls, mean, variance = self.lists.statistics(self.place)
            # A reward of 0 takes about value / pulls off an index.
            if pulls * (value - self.rival) > _SHORTEST_SKIP * abs(value):
                guess = pulls * (value - self.rival) / (abs(value) + 1e-300)
                run = int(min(guess, limit, self.until - t + 1))
                while run >= _SHORTEST_SKIP:
                    if policy.least_index(pulls, mean, variance, float(t), run - 1.0) > self.rival:
                        return run
                    run //= 2
        return 1

    def _lead_from_tie(self, policy: Any, value: float, t: int, rng: Generator) -> bool:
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
        return True

    def _search(self, policy: Any, t: int, rng: Generator) -> None:
        best, previous = self.lists.search(policy, t), self.arm
        values, count = self.lists.values(), self.lists.count()
        self.until, self.ties.left = -1, 0
        if policy.rises_with_t:  # noqa: SIM102
            if count > LANES and count_at_least(values, count, best) > LANES:
                self.ties.collect(values, count, best)
                self._follow(self.ties.take(rng))
                if policy.ignores_t or self._tie_will_last():
                    self.tied_pulls, self.tied_mean, self.tied_variance = self.lists.statistics(
                        self.place
                    )
                    self._bound_rivals(policy, t, best, self.ties.slots)
                return
        place, tied = pick(values, count, best, rng)
        self._follow(place)
        if policy.rises_with_t:  # noqa: SIM102
            if tied == 1 and (self.arm == previous or policy.ignores_t or policy.has_costly_index):
                self._bound_rivals(policy, t, best, 1)

    def _follow(self, place: int) -> None:
        self.place, self.arm = place, self.lists.arm(place)

    def _tie_will_last(self) -> bool:
        shared = self.lists.statistics(self.place)
        for slot in range(1, self.ties.slots + 1):  # noqa: SIM110
            if self.lists.statistics(self.ties.places[slot]) != shared:
                return False
        return True

    def _bound_rivals(self, policy: Any, t: int, best: float, leaders: int) -> None:
        lists = self.lists
        values, count = lists.values(), lists.count()
        second = largest(values, count, best)
        if policy.ignores_t:
            self.rival, self.until = max(second, lists.floor()), FOREVER
            return
        until = min(t + int(self.term), lists.expiry())
        lists.evaluate(policy, lists.inner, until)
        if count_at_least(values, count, best) != leaders:
            self.term = max((until - t) / 4, 1.0)
            return
        bound = largest(values, count, best)
        self.rival, self.until = max(bound, lists.floor()), until
        # Next time, let the passing of time use up about a third of the lead.
        if 12 * (bound - second) > best - second:
            self.term = max((until - t) * (best - second) / (3 * (bound - second)), 1.0)
        else:
            self.term = min(max(self.term, 4.0 * (until - t)), 1e17)
