"""Make a batch of an index policy's pulls arm by arm, with no search between them.

Give each arm its own tape of rewards, and fix a level. The policy pulls only arms at or above the
level until none is left there. If the index never falls as t grows, the order of those pulls does
not matter: any order of pulling arms at or above the level stops at the same counts. (Were one
order the first to pass another's final count on some arm, that arm would have the other's final
statistics at no later a time, and so be under the level.) So each arm can be pulled down to the
level in turn, and again until none has risen back.

Within a batch the order is wrong, so a batch must end before the next checkpoint. One that does
not is undone, and the rewards that it looked at stay on the tapes for the ordinary loop to use.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bandits.shortcuts.lanes import LANES, at_least, largest, lowest_bit
from bandits.shortcuts.shortlist import VALUE
from sims import Floats, Ints, Run, State, borrowed, compile_options
from sims.hashing import GOLDEN, mixed

FEWEST_ARMS = 48  # with fewer, a search is cheap enough
_MOST_PASSES = 16
_UNDONE = -1


@dataclass
class Sweep(State):
    """For Bernoulli arms that do not change."""

    keys: NDArray[np.uint64]  # each tape is a hash of its key and the pull's number
    seen: Ints  # how far each tape has been looked at
    moved: Ints  # the arms of this batch, with their pulls and totals in it
    pulls: Ints
    totals: Floats
    count: int = 0
    pace: float = 0.0  # the fall in level that brings about one pull
    failures: int = 0
    searches: int = 0  # the policy's count of them, at time ``since``
    since: int = 0

    def reward(self, arm: int, pull: int, mean: float) -> float:
        word = mixed(self.keys[arm] + np.uint64(pull) * GOLDEN)
        return 1.0 if np.int64(word >> np.uint64(11)) < mean * 2.0**53 else 0.0

    @compile_options(inline=False)
    def advance(
        self, policy: Any, state: Any, arms: Any, clock: Any, start: int, stop: int, run: Run
    ) -> int:
        """Move ``clock`` toward ``stop`` where that pays. Gives the pulls before a retry."""
        sweep, state, arms, run = borrowed(self), borrowed(state), borrowed(arms), borrowed(run)
        shortest = arms.count // 8 + 32
        is_searching = 8 * (state.lead.searches - sweep.searches) >= clock.t - sweep.since
        wait = 8 * shortest + clock.t // 64
        while is_searching and not state.untried.left:
            room = stop - clock.t - 1
            if room < shortest:
                wait = room + 1
                break
            aim = min(0.7 * room, 32.0 * arms.count)
            sweep.pace = sweep.pace or 0.1 / clock.t
            budget = min(room, int(3 * aim))
            made = sweep.batch(
                policy, state, arms, clock.t - start, aim * sweep.pace, budget, run.rng
            )
            if made == _UNDONE:
                sweep.pace, sweep.failures = sweep.pace / 2, min(sweep.failures + 1, 12)
                wait = shortest << (sweep.failures - 1)
                break
            sweep.pace *= min(max(aim / made, 0.25), 16.0) ** 0.5
            sweep.failures = 0
            sweep.settle(arms, clock)
            run.tick(clock.t)
        sweep.searches, sweep.since = state.lead.searches, clock.t
        return int(wait)

    def batch(
        self, policy: Any, state: Any, arms: Any, t: int, fall: float, budget: int, rng: Generator
    ) -> int:
        """Pull until every index is ``fall`` under the best. Gives the pulls, if they fit."""
        lists, made, level = state.lead.lists, 0, np.nan
        values = lists.copies[0, VALUE]
        for _ in range(_MOST_PASSES):
            lists.evaluate(policy, 0, t + made)
            top = largest(values, arms.count)
            if made == 0:
                level = top - fall
            elif top < level:
                return made
            for first in range(0, arms.count, LANES):
                mask = at_least(values, first, arms.count, level)
                while mask and made <= budget:
                    arm, mask = first + lowest_bit(mask), mask & (mask - 1)
                    made += self._lower(
                        policy, state, arms, arm, t + made, level, budget - made, rng
                    )
            if made > budget:
                break
        for arm in self.moved[: self.count]:
            policy.learn(state, arm, -self.pulls[arm], -self.totals[arm], -self.totals[arm], rng)
            self.pulls[arm], self.totals[arm] = 0, 0.0
        self.count = 0
        return _UNDONE

    def settle(self, arms: Any, clock: Any) -> None:
        """Enter the batch's pulls in the run's accounts."""
        for arm in self.moved[: self.count]:
            arms.pulls[arm] += self.pulls[arm]
            clock.t += self.pulls[arm]
            clock.regret += (clock.best - arms.means[arm]) * self.pulls[arm]
            self.pulls[arm], self.totals[arm] = 0, 0.0
        self.count = 0

    def _lower(
        self,
        policy: Any,
        state: Any,
        arms: Any,
        arm: int,
        t: int,
        level: float,
        most: int,
        rng: Generator,
    ) -> int:
        """Pull one arm until it is under the level, or has had more than ``most`` pulls."""
        pulls, total, chance = state.tallies.pulls[arm], state.tallies.totals[arm], arms.means[arm]
        position, made, won = arms.pulls[arm] + self.pulls[arm], 0, 0.0
        while made <= most:
            won += self.reward(arm, position + made, chance)
            made += 1
            mean = (total + won) / (pulls + made)
            if not policy.index(pulls + made, mean, mean - mean * mean, float(t)) >= level:
                break
        if self.pulls[arm] == 0:
            self.moved[self.count] = arm
            self.count += 1
        self.pulls[arm] += made
        self.totals[arm] += won
        self.seen[arm] = max(self.seen[arm], position + made)
        policy.learn(state, arm, made, won, won, rng)
        return made


def new_sweep(arms: int, rng: Generator) -> Sweep:
    keys = np.zeros(arms, np.uint64)
    for arm in range(arms if arms >= FEWEST_ARMS else 0):
        keys[arm] = mixed(np.uint64(rng.random() * 2.0**53))
    seen, moved, pulls = (
        np.zeros(arms, np.int64),
        np.zeros(arms, np.int64),
        np.zeros(arms, np.int64),
    )
    return Sweep(keys, seen, moved, pulls, np.zeros(arms))
