"""Make a batch of an index policy's pulls arm by arm, with no search between them.

Give each arm its own tape of rewards, and fix a level. The policy pulls only arms at or above the
level until none is left there. If the index never falls as t grows, the order of those pulls does
not matter: any order of pulling arms at or above the level stops at the same counts. (Were one
order the first to pass another's final count on some arm, that arm would have the other's final
statistics at no later a time, and so be under the level.) So each arm can be pulled down to the
level in turn, and again until none has risen back.

Within a batch the order is wrong, so a batch must end before the next checkpoint. It is tried out
on the tapes first. If it does not fit, the rewards that it read stay there for the loop to use.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bandits.shortcuts.lanes import LANES, at_least, largest, lowest_bit, with_padding
from sims import Floats, Ints, State, borrowed, compile_options
from sims.hashing import GOLDEN, mixed

FEWEST_ARMS = 48  # with fewer, a search is cheap enough
_MOST_PASSES = 16
_TOO_LONG = -1


@dataclass
class Sweep(State):
    """For Bernoulli arms that do not change. A policy's arms are those from ``first`` on."""

    means: Floats
    positions: Ints  # each arm's pulls
    keys: NDArray[np.uint64]  # each tape is a hash of its key and the pull's number
    seen: Ints  # how far each tape has been looked at
    moved: Ints  # the policy's arms in this batch, with their pulls and totals in it
    pulls: Floats
    totals: Floats
    indices: Floats
    best: float = 0.0
    regret: float = 0.0  # of the last batch
    wait: int = 0  # pulls before it is worth trying another
    count: int = 0
    pace: float = 0.0  # the fall in level that brings about one pull
    failures: int = 0
    searches: int = 0  # the policy's count of them, at time ``since``
    since: int = 0
    is_going: bool = False

    def reward(self, arm: int, pull: int) -> float:
        word = mixed(self.keys[arm] + np.uint64(pull) * GOLDEN)
        return 1.0 if np.int64(word >> np.uint64(11)) < self.means[arm] * 2.0**53 else 0.0

    @compile_options(inline=False)
    def advance(
        self, policy: Any, state: Any, first: int, t: int, room: int, rng: Generator
    ) -> int:
        """Make one batch of fewer than ``room`` pulls, where that pays. Gives its pulls."""
        sweep, state = borrowed(self), borrowed(state)
        arms = len(state.squares)
        shortest = arms // 8 + 32
        if t < sweep.since:  # the policy has started afresh
            sweep.searches, sweep.since, sweep.pace, sweep.failures = 0, 0, 0.0, 0
        is_searching = 8 * (state.lead.searches - sweep.searches) >= t - sweep.since
        is_worth_it = (sweep.is_going or is_searching) and arms >= FEWEST_ARMS
        made, sweep.wait = 0, 8 * shortest + t // 64
        if is_worth_it and not state.untried.left:
            if room <= shortest:
                sweep.wait = room
            else:
                aim = min(0.7 * (room - 1), 32.0 * arms)
                sweep.pace = sweep.pace or 0.1 / t
                budget = min(room - 1, int(3 * aim))
                made = sweep.try_out(policy, state, first, t, aim * sweep.pace, budget)
                if made == _TOO_LONG:
                    sweep.pace, sweep.failures = sweep.pace / 2, min(sweep.failures + 1, 12)
                    made, sweep.wait = 0, shortest << (sweep.failures - 1)
                else:
                    sweep.pace *= min(max(aim / made, 0.25), 16.0) ** 0.5
                    sweep.failures = sweep.wait = 0
                sweep.settle(policy, state, first, made > 0, rng)
        sweep.searches, sweep.since, sweep.is_going = state.lead.searches, t + made, made > 0
        return made

    def try_out(self, policy: Any, state: Any, first: int, t: int, fall: float, budget: int) -> int:
        """Read the tapes until every index is ``fall`` under the best. Gives the pulls, if few."""
        arms, made, level = len(state.squares), 0, np.nan
        pulls, totals, indices = state.tallies.pulls, state.tallies.totals, self.indices
        more_pulls, more_totals = self.pulls, self.totals
        for _ in range(_MOST_PASSES):
            for arm in range(arms):
                count = pulls[arm] + more_pulls[arm]
                mean = (totals[arm] + more_totals[arm]) / count
                indices[arm] = policy.index(count, mean, mean - mean * mean, float(t + made))
            top = largest(indices, arms)
            if made == 0:
                level = top - fall
            elif top < level:
                return made
            for start in range(0, arms, LANES):
                mask = at_least(indices, start, arms, level)
                while mask and made <= budget:
                    arm, mask = start + lowest_bit(mask), mask & (mask - 1)
                    made += self._lower(policy, state, first, arm, t + made, level, budget - made)
            if made > budget:
                break
        return _TOO_LONG

    def settle(self, policy: Any, state: Any, first: int, is_kept: bool, rng: Generator) -> None:
        """Clear the batch, having taught it to the policy if it ``is_kept``."""
        self.regret = 0.0
        for arm in self.moved[: self.count]:
            pulls, total = int(self.pulls[arm]), self.totals[arm]
            if is_kept:
                policy.learn(state, arm, pulls, total, total, rng)
                self.positions[first + arm] += pulls
                self.regret += (self.best - self.means[first + arm]) * pulls
            self.pulls[arm] = self.totals[arm] = 0.0
        self.count = 0

    def _lower(
        self, policy: Any, state: Any, first: int, arm: int, t: int, level: float, most: int
    ) -> int:
        """Read one arm's tape until it is under the level, or past ``most`` more pulls."""
        pulls = state.tallies.pulls[arm] + self.pulls[arm]
        total = state.tallies.totals[arm] + self.totals[arm]
        position, made, won = self.positions[first + arm] + int(self.pulls[arm]), 0, 0.0
        while made <= most:
            won += self.reward(first + arm, position + made)
            made += 1
            mean = (total + won) / (pulls + made)
            if not policy.index(pulls + made, mean, mean - mean * mean, float(t)) >= level:
                break
        if self.pulls[arm] == 0:
            self.moved[self.count] = arm
            self.count += 1
        self.pulls[arm] += made
        self.totals[arm] += won
        self.seen[first + arm] = max(self.seen[first + arm], position + made)
        return made


def new_sweep(means: Floats, positions: Ints, arms: int, rng: Generator) -> Sweep:
    keys = np.zeros(arms, np.uint64)
    for arm in range(arms if arms >= FEWEST_ARMS else 0):
        keys[arm] = mixed(np.uint64(rng.random() * 2.0**53))
    seen, moved = np.zeros(arms, np.int64), np.zeros(arms, np.int64)
    scratch = np.zeros(arms), np.zeros(arms), np.zeros(with_padding(arms))
    return Sweep(means, positions, keys, seen, moved, scratch[0], scratch[1], scratch[2])
