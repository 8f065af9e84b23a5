"""Make a batch of an index policy's pulls arm by arm, with no search between them.

Give each arm a stack of rewards, drawn in advance, and fix a level. The policy pulls only arms at
or above the level until none is left there. If the index never falls as t grows, the order of those
pulls does not matter: any order of pulling arms at or above the level stops at the same counts.
(Were one order the first to pass another's final count on some arm, that arm would have the other's
final statistics at no later a time, and so be under the level.) So each arm can be pulled down to
the level in turn, and again until none has risen back.

Within a batch the order is wrong, so a batch must end before the next checkpoint. It is tried out
on the stacks first. If it does not fit, the rewards that it read stay there for the loop to use.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bandits.loop import Bandit, Score, play
from bandits.problems.arms import Arms
from sims import Floats, Ints, Run, State, borrowed, compile_options
from sims.numerics.draws import GOLDEN, mixed
from sims.numerics.maxima import LANES, at_least, largest, lowest_bit, with_padding

FEWEST_ARMS = 48  # with fewer, a search is cheap enough
_MOST_PASSES = 16
_TOO_LONG = -1

Stack: TypeAlias = tuple[np.uint64, float, int]  # an arm's key, its mean and its pulls so far


def reward_at(stack: Stack, ahead: int) -> float:
    key, mean, position = stack
    word = mixed(key + np.uint64(position + ahead) * GOLDEN)
    return 1.0 if np.int64(word >> np.uint64(11)) < mean * 2.0**53 else 0.0


@dataclass
class Descent(State):
    """For Bernoulli arms that do not change. A policy's arms are those from ``first`` on."""

    bandit: Bandit
    means: Floats
    positions: Ints  # each arm's pulls
    keys: NDArray[np.uint64]  # each stack is a hash of its key and the pull's number
    seen: Ints  # how far each stack has been looked at
    moved: Ints  # the policy's arms in this batch, with their pulls and totals in it
    pulls: Floats
    totals: Floats
    statistics: Floats  # their pulls, means and variances with the batch, for their indices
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

    def pull(
        self, arms: Arms, arm: int, pulls: int, flags: int, run: Run
    ) -> tuple[int, float, float]:
        """For the loop: a reward that has been looked at is never drawn again."""
        if arms.pulls[arm] < self.seen[arm]:
            reward = reward_at((self.keys[arm], self.means[arm], arms.pulls[arm]), 0)
            return 1, reward, reward
        return self.bandit.pull(arms, arm, pulls, flags, run)

    @compile_options(inline=False)
    def advance(
        self, policy: Any, state: Any, first: int, t: int, room: int, rng: Generator
    ) -> int:
        """Make one batch of fewer than ``room`` pulls, where that pays. Gives its pulls."""
        descent, state = borrowed(self), borrowed(state)
        arms = len(state.squares)
        shortest = arms // 8 + 32
        if t < descent.since:  # the policy has started afresh
            descent.searches, descent.since, descent.pace, descent.failures = 0, 0, 0.0, 0
        is_searching = 8 * (state.lead.searches - descent.searches) >= t - descent.since
        is_worth_it = (descent.is_going or is_searching) and arms >= FEWEST_ARMS
        made, descent.wait = 0, 8 * shortest + t // 64
        if is_worth_it and not state.untried.left:
            if room <= shortest:
                descent.wait = room
            else:
                aim = min(0.7 * (room - 1), 32.0 * arms)
                descent.pace = descent.pace or 0.1 / t
                budget = min(room - 1, int(3 * aim))
                made = descent.try_out(policy, state, first, t, aim * descent.pace, budget)
                if made == _TOO_LONG:
                    descent.pace, descent.failures = descent.pace / 2, min(descent.failures + 1, 12)
                    made, descent.wait = 0, shortest << (descent.failures - 1)
                else:
                    descent.pace *= min(max(aim / made, 0.25), 16.0) ** 0.5
                    descent.failures = descent.wait = 0
                descent.settle(policy, state, first, made > 0, rng)
        descent.searches, descent.since, descent.is_going = state.lead.searches, t + made, made > 0
        return made

    def try_out(self, policy: Any, state: Any, first: int, t: int, fall: float, budget: int) -> int:
        """Read the stacks until every index is ``fall`` under the best. Gives the pulls, if few."""
        arms, made, level = len(state.squares), 0, np.nan
        pulls, totals, indices = state.tallies.pulls, state.tallies.totals, self.indices
        more_pulls, more_totals = self.pulls, self.totals
        counts, means, variances = self.statistics[0], self.statistics[1], self.statistics[2]
        for _ in range(_MOST_PASSES):
            for arm in range(arms):
                counts[arm] = pulls[arm] + more_pulls[arm]
                means[arm] = mean = (totals[arm] + more_totals[arm]) / counts[arm]
                variances[arm] = mean - mean * mean
            policy._indices(counts, means, variances, float(t + made), indices, arms)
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
        """Read one arm's stack until it is under the level, or past ``most`` more pulls."""
        pulls = state.tallies.pulls[arm] + self.pulls[arm]
        total = state.tallies.totals[arm] + self.totals[arm]
        position = self.positions[first + arm] + int(self.pulls[arm])
        stack = self.keys[first + arm], self.means[first + arm], position
        made, won = policy._pulls_down(stack, pulls, total, float(t), level, most)
        if self.pulls[arm] == 0:
            self.moved[self.count] = arm
            self.count += 1
        self.pulls[arm] += made
        self.totals[arm] += won
        self.seen[first + arm] = max(self.seen[first + arm], position + made)
        return int(made)


def new_descent(bandit: Bandit, arms: Arms, rng: Generator) -> Descent:
    count = arms.count
    keys = np.zeros(count, np.uint64)
    for arm in range(count if count >= FEWEST_ARMS else 0):
        keys[arm] = mixed(np.uint64(rng.random() * 2.0**53))
    seen, moved = np.zeros(count, np.int64), np.zeros(count, np.int64)
    pulls, totals, indices = np.zeros(count), np.zeros(count), np.zeros(with_padding(count))
    batch = moved, pulls, totals, np.zeros((3, count)), indices
    return Descent(bandit, arms.means, arms.pulls, keys, seen, *batch)


def play_with_descents(
    bandit: Bandit, arms: Arms, policy: Any, state: Any, score: Score, run: Run
) -> None:
    """The loop, broken off now and then for ``policy.descend``."""
    descent, end = new_descent(bandit, arms, run.feedback), run.horizon
    descent.wait = arms.count if arms.count >= FEWEST_ARMS else end
    while score.t < end:
        play(bandit, descent, arms, policy, state, score, min(score.t + descent.wait, end), run)
        if score.t < end:
            run.tick(score.t)
            descent.best, room = score.best, run.steps[score.checkpoint] - score.t
            made = policy.descend(state, descent, 0, score.t, room, run.rng)
            if made:
                score.t, score.regret = score.t + made, score.regret + descent.regret
