"""Thompson sampling without drawing from every posterior in every round.

Set a bar that the winning draw usually clears. Contenders, the arms likely to clear it, are drawn
as usual. For any other arm the posterior is log-concave, so its tangent at the bar gives an
exponential envelope over the tail, of mass ``chance``. Each round makes the arm a candidate with
that chance; a candidate draws from the envelope and is accepted by rejection sampling. So it ends
above the bar with exactly its posterior's probability and law. Candidates are the points of one
Poisson process laid along the arms' hazards, so arms that are none cost nothing. If no arm clears
the bar, the rest are drawn below it.

A clear leader is treated the same way from the other side, with a chance that bounds its falling
under the bar for a whole window of pulls. A round with no candidate is then the leader's, and all
such rounds up to the next candidate are pulled at once.

With several plays, the bar is one that the last of the winning draws usually clears.

The bar depends only on the past and changes only at times fixed beforehand, so it sets the cost
and never the law.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bandits.shortcuts.formulas import Posterior
from bandits.shortcuts.sum_tree import SumTree, new_sum_tree
from sims import Floats, Ints, State, compile_options
from sims.numerics.maxima import largest, pick, with_padding

_CONTENDER = 0.3  # with a higher chance than this, a plain draw is cheaper


@dataclass
class Thinning(State):
    pulls: Floats
    totals: Floats
    normalisers: Floats  # of each posterior's log density; NaN until needed
    chances: Floats  # 1 for a contender
    hazards: SumTree
    contenders: Ints
    arms: int  # those in play
    contender_count: int = 0
    bar: float = -math.inf
    leader: int = -1
    end: int = 0  # the bar is set again then
    clock: float = 0.0  # the hazard still to pass before the next candidate
    lowest_win: float = -math.inf
    stride: float = 0.02  # a leader's window, as a share of its pulls
    false_alarms: int = 0
    rewards: int = 0  # the clock: a window must count rewards, which may come late and at once

    def plan(self, policy: Posterior, limit: int, rng: Generator) -> tuple[int, int]:
        """The next arm, and how many rounds in a row it wins."""
        t = self.rewards
        if t >= self.end:
            self._set_bar(policy, t)
            self.clock = rng.standard_exponential()
        if self.leader >= 0:
            rate = self.hazards.total() + 1e-300
            quiet = int(min(self.clock / rate, limit, self.end - t))
            if quiet > 0:
                self.clock -= quiet * rate
                return self.leader, quiet
        return self._round(policy, rng), 1

    def choose_several(self, policy: Posterior, chosen: Ints, rng: Generator) -> None:
        """Fill ``chosen`` with the arms whose draws are highest."""
        if self.rewards >= self.end or self.leader >= 0:
            self._bar_at_lowest_win(policy, self.rewards)
            self.lowest_win, self.clock = math.inf, rng.standard_exponential()
        arms, draws = np.empty(self.arms, np.int64), np.empty(with_padding(self.arms))
        count, cleared = self.contender_count, 0
        for place in range(count):
            arms[place] = arm = self.contenders[place]
            is_new = self.pulls[arm] < policy.pulls_needed
            draws[place] = (
                math.inf if is_new else policy.draw(self.pulls[arm], self.totals[arm], rng)
            )
            cleared += int(draws[place] > self.bar)
        rate, previous = self.hazards.total(), -1
        while self.clock < rate:
            arm = self.hazards.find(self.clock)
            self.clock += rng.standard_exponential()
            if arm != previous:
                arms[count] = previous = arm
                draws[count] = self._draw_past_bar(policy, arm, rng)
                has_cleared = int(draws[count] > -math.inf)
                count, cleared = count + has_cleared, cleared + has_cleared
        self.clock -= rate
        if cleared < len(chosen):
            passed, candidates = self.contender_count, count  # these are in order of number
            for arm in range(self.arms):
                if passed < candidates and arms[passed] == arm:
                    passed += 1
                elif self.chances[arm] < 1:
                    arms[count], draws[count] = arm, self._draw_short_of_bar(policy, arm, rng)
                    count += 1
        for turn in range(len(chosen)):
            best = largest(draws, count)
            place, _ = pick(draws, count, best, rng)
            chosen[turn], draws[place] = arms[place], -math.inf
            self.lowest_win = min(self.lowest_win, best)

    def learn(self, policy: Posterior, arm: int, pulls: int, total: float) -> None:
        self.pulls[arm] += pulls
        self.totals[arm] += total
        self.rewards += pulls
        self.normalisers[arm] = math.nan
        if arm != self.leader and self.chances[arm] < 1:
            self.hazards.set(arm, self._classify(policy, arm))

    def open(self, policy: Posterior, arms: int) -> None:
        for arm in range(self.arms, arms):
            self.hazards.set(arm, self._classify(policy, arm))
        self.arms = arms

    def _round(self, policy: Posterior, rng: Generator) -> int:
        best, winner = -math.inf, -1
        for place in range(self.contender_count):
            arm = self.contenders[place]
            draw = policy.draw(self.pulls[arm], self.totals[arm], rng)
            if draw > best:
                best, winner = draw, arm
        rate, previous, leader_fell = self.hazards.total(), -1, False
        while self.clock < rate:
            arm = self.hazards.find(self.clock)
            self.clock += rng.standard_exponential()
            if arm != previous:  # an arm's points come one after another, and count once
                draw, previous = self._draw_past_bar(policy, arm, rng), arm
                leader_fell |= arm == self.leader and draw > -math.inf
                if draw > best:
                    best, winner = draw, arm
        self.clock -= rate
        if self.leader >= 0 and not leader_fell:
            if winner < 0 or self._draw_short_of_bar(policy, self.leader, rng) > best:
                self.false_alarms += 1
                return self.leader
        elif best <= self.bar:
            for arm in range(self.arms):
                if arm != self.leader and self.chances[arm] < 1:
                    draw = self._draw_short_of_bar(policy, arm, rng)
                    if draw > best:
                        best, winner = draw, arm
        self.lowest_win = min(self.lowest_win, best)
        return winner

    def _draw_past_bar(self, policy: Posterior, arm: int, rng: Generator) -> float:
        """A candidate's draw, or -inf if it turns out not to cross."""
        pulls, total = self.pulls[arm], self.totals[arm]
        side = -1.0 if arm == self.leader else 1.0
        slope, span = self._envelope(policy, pulls, total, side)
        share = rng.random() * span
        distance = math.log1p(slope * share) / slope if slope != 0 else share
        draw = self.bar + side * distance
        if not policy.lowest < draw < policy.highest:
            return -math.inf
        log_density = policy.log_kernel(draw, pulls, total) + self._normaliser(policy, arm)
        is_kept = rng.random() * self.chances[arm] < span * math.exp(log_density - slope * distance)
        return draw if is_kept else -math.inf

    @compile_options(inline=False)
    def _draw_short_of_bar(self, policy: Posterior, arm: int, rng: Generator) -> float:
        """A draw for an arm that is known not to have crossed."""
        while True:
            draw: float = policy.draw(self.pulls[arm], self.totals[arm], rng)
            if (draw > self.bar) == (arm == self.leader):
                return draw

    def _envelope(
        self, policy: Posterior, pulls: float, total: float, side: float
    ) -> tuple[float, float]:
        """The tangent's slope away from the bar, and its mass for a density of 1 at the bar."""
        slope = side * policy.log_slope(self.bar, pulls, total)
        width = policy.highest - self.bar if side > 0 else self.bar - policy.lowest
        if slope == 0:
            return slope, width
        return slope, math.expm1(slope * width) / slope if slope * width < 500 else math.inf

    def _chance(
        self, policy: Posterior, pulls: float, total: float, norm: float, side: float
    ) -> float:
        """The envelope's mass: infinite or NaN, and so never small, where it has no use."""
        _, span = self._envelope(policy, pulls, total, side)
        return span * math.exp(policy.log_kernel(self.bar, pulls, total) + norm)

    def _normaliser(self, policy: Posterior, arm: int) -> float:
        if math.isnan(self.normalisers[arm]):
            self.normalisers[arm] = policy.log_normaliser(self.pulls[arm], self.totals[arm])
        return float(self.normalisers[arm])

    @compile_options(inline=False)
    def _classify(self, policy: Posterior, arm: int) -> float:
        """Make the arm a contender or give it a chance. Gives its hazard."""
        is_concave = policy.is_log_concave(self.pulls[arm], self.totals[arm])
        if policy.lowest < self.bar < policy.highest and is_concave:
            norm = self._normaliser(policy, arm)
            self.chances[arm] = self._chance(policy, self.pulls[arm], self.totals[arm], norm, 1.0)
            if self.chances[arm] < _CONTENDER:
                return -math.log1p(-self.chances[arm])
        self.chances[arm], self.contenders[self.contender_count] = 1.0, arm
        self.contender_count += 1
        if self.leader >= 0:
            self.end = 0
        return 0.0

    @compile_options(inline=False)
    def _set_bar(self, policy: Posterior, t: int) -> None:
        if self.leader >= 0:  # a longer window saves on bars, but lowers this one
            self.stride *= 0.6 if self.false_alarms > self.arms else 1.3
            self.stride = min(self.stride, 0.5)
        if not (policy.skips and self._bar_under_leader(policy, t)):
            self._bar_at_lowest_win(policy, t)
        self.lowest_win = self.bar if self.leader >= 0 else math.inf
        self.false_alarms = 0

    def _bar_at_lowest_win(self, policy: Posterior, t: int) -> None:
        self.leader, self.bar = -1, self.lowest_win
        self._classify_all(policy)
        self.end = t + min(t + 16, max(self.arms, t // 8, 32))

    def _classify_all(self, policy: Posterior) -> None:
        self.contender_count = 0
        for arm in range(self.arms):
            if arm != self.leader:
                self.hazards.put(arm, self._classify(policy, arm))
        self.hazards.add_up()

    def _bar_under_leader(self, policy: Posterior, t: int) -> bool:
        """Try a bar that the most pulled arm should stay above, even if it earns nothing more."""
        leader = 0
        for arm in range(self.arms):
            if self.pulls[arm] > self.pulls[leader]:
                leader = arm
        window = max(int(self.stride * self.pulls[leader]), 2 * self.arms + 8)
        pulls, total = self.pulls[leader] + window, self.totals[leader]
        centre, spread = policy.centre_and_spread(pulls, total)
        self.leader, self.bar = leader, centre - math.sqrt(2 * math.log(window)) * spread
        is_settled = self.pulls[leader] >= window and policy.is_log_concave(pulls - window, total)
        if 0 < self.bar < policy.highest and is_settled:
            norm = policy.log_normaliser(pulls, total)
            self.chances[leader] = self._chance(policy, pulls, total, norm, -1.0)
            if self.chances[leader] < _CONTENDER:
                self.hazards.put(leader, -math.log1p(-self.chances[leader]))
                self._classify_all(policy)
                if self.contender_count == 0 and self.hazards.total() < _CONTENDER:
                    self.end = t + window
                    return True
        self.stride = max(self.stride / 4, 1e-9)
        return False


def new_thinning(arms: int) -> Thinning:
    normalisers = np.zeros(arms)
    for arm in range(arms):
        normalisers[arm] = math.nan
    hazards, contenders = new_sum_tree(arms), np.zeros(arms, np.int64)
    return Thinning(
        np.zeros(arms), np.zeros(arms), normalisers, np.zeros(arms), hazards, contenders, arms
    )
