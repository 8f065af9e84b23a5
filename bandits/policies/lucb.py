"""LUCB, with the leader's pulls put off while they cannot matter.

The leader's rewards decide only whether it still leads, and whether to stop. Each moves its mean
and its lower bound by at most a known step. So while neither answer could change, the challengers
are pulled alone, and the leader then gets all that it is owed in one draw.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bandits.policies.bases.stopping import told_delta
from bandits.policies.bases.tallies import Tallies, new_tallies
from bandits.policies.bases.untried import Untried, new_untried
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import Floats, OpenProbability, State, derived
from sims.numerics.draws import draw_below

_MEAN, _WIDTH = range(2)
_SAFETY = 1e-12  # a rounding error must not hide a tie


@dataclass
class Pair(State):
    tallies: Tallies
    untried: Untried
    rows: Floats  # by statistic and arm
    pulls: int = 0
    leader: int = -1
    owed: int = 0  # pulls of the leader, for the rounds begun so far
    challenger: int = 0  # -1 if the round was begun with no generator to break its ties
    is_challenger_due: bool = False
    others: float = math.inf  # no mean but the leader's is higher, which spares most searches
    is_apart: bool = False
    # Whatever the pulls that it is owed will pay, the leader stays within these.
    least_mean: float = 0.0
    most_lower_bound: float = 0.0
    step: float = 0.0
    level: float = 0.0  # the multiple of the widths, at the last search for a challenger
    rival: float = 0.0  # no third arm's upper bound is higher
    drift: float = 0.0  # the most that such a bound gains in a round


@dataclass(frozen=True)
class LUCB(Policy):
    """Pull the arm with the highest mean, and the other arm with the highest upper bound.

    It is sure once the first's lower bound is above the second's upper bound. After t pulls a
    bound is ``√(ln(5 arms t⁴ / (4 δ)) / (2 pulls))`` from the mean, so it errs with a chance under
    δ. ``delta`` is that of FixedConfidence unless given, or else 0.05.

    Kalyanakrishnan, Tewari, Auer and Stone (2012), International Conference on Machine Learning:
    LUCB1, for one best arm.
    """

    delta: OpenProbability | None = None
    floor: float = derived()
    puts_off_pulls: bool = derived()

    needs_rewards = "sub-gaussian"
    follows_its_own_choices = True

    def bind(self, setting: Setting) -> Policy:
        delta = told_delta(setting, self.delta)
        return self.having(
            floor=math.log(1.25 * setting.tell("arms")) - math.log(delta),
            # Only FixedConfidence's scores do not depend on the order of the pulls.
            puts_off_pulls="delta" in setting.facts
            and setting.rewards.is_bounded
            and not setting.is_held,
        )

    def start(self, arms: int) -> Pair:
        return Pair(new_tallies(arms), new_untried(arms), np.zeros((2, arms)))

    def plan(self, state: Pair, t: int, limit: int, rng: Generator) -> Plan:
        if state.untried.left:
            return state.untried.pick(rng), 1, 0
        if state.challenger < 0:
            self._begin_round(state, rng)
        if state.owed == 0 or (
            self.puts_off_pulls and state.is_challenger_due and limit > state.owed
        ):
            return state.challenger, 1, 0
        return state.leader, min(state.owed, limit), 0

    def learn(
        self, state: Pair, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        tallies, rows = state.tallies, state.rows
        if tallies.pulls[arm] == 0:
            state.untried.remove(arm)
        tallies.add(arm, pulls, total)
        rows[_MEAN, arm], rows[_WIDTH, arm] = tallies.mean(arm), 1 / math.sqrt(tallies.pulls[arm])
        state.pulls += pulls
        if arm == state.leader and state.owed:
            state.owed -= pulls
        else:
            state.others, state.is_challenger_due = max(state.others, rows[_MEAN, arm]), False
            if self.puts_off_pulls and state.owed:
                self._begin_round_early(state, rng)
        if not (state.owed or state.is_challenger_due or state.untried.left):
            self._begin_round(state, rng)
            if rng is None:  # as from ``update``; whether it is sure does not depend on the ties
                state.challenger = -1

    def is_sure(self, state: Pair) -> bool:
        return state.is_apart

    def recommend(self, state: Pair, rng: Generator) -> int:
        return state.tallies.best_arm(rng)

    def _begin_round(self, state: Pair, rng: Generator) -> None:
        rows = state.rows
        if self.puts_off_pulls or state.leader < 0 or rows[_MEAN, state.leader] <= state.others:
            state.leader, _, state.others = _highest(rows, 0.0, -1, rng)
        upper, mean = self._find_challenger(state, rng), rows[_MEAN, state.leader]
        radius = state.level * rows[_WIDTH, state.leader]
        state.is_apart, state.owed, state.is_challenger_due = upper < mean - radius, 1, True
        if self.puts_off_pulls:
            state.least_mean, state.most_lower_bound = mean, mean - radius
            state.step = (1 + radius / 2) / state.tallies.pulls[state.leader] + _SAFETY

    def _begin_round_early(self, state: Pair, rng: Generator) -> None:
        """Begin the next round, if that is sure to come with the same leader."""
        state.least_mean -= state.step
        state.most_lower_bound += state.step
        state.rival += state.drift
        if state.least_mean > state.others:
            rows, arm = state.rows, state.challenger
            upper = rows[_MEAN, arm] + state.level * rows[_WIDTH, arm]
            if not upper > state.rival:
                upper = self._find_challenger(state, rng)
            if upper >= state.most_lower_bound:
                state.owed, state.is_challenger_due = state.owed + 1, True

    def _find_challenger(self, state: Pair, rng: Generator) -> float:
        """Gives its upper bound."""
        t = state.pulls + state.owed
        state.level = math.sqrt(self.floor / 2 + 2 * math.log(t))
        state.challenger, upper, state.rival = _highest(state.rows, state.level, state.leader, rng)
        state.drift = 2 / (state.level * t) + _SAFETY
        return upper


def _highest(rows: Floats, level: float, but: int, rng: Generator) -> tuple[int, float, float]:
    """The arm with the highest bound, that bound, and the next highest. Ties fall at random."""
    best, top, second = 0, -math.inf, -math.inf
    for arm in range(rows.shape[1]):  # with no branch that depends on the rewards
        bound = rows[_MEAN, arm] + level * rows[_WIDTH, arm] if arm != but else -math.inf
        best, lower = (arm, top) if bound > top else (best, bound)
        top, second = bound if bound > top else top, lower if lower > second else second
    if rng is not None and second == top:
        ties = 0
        for arm in range(rows.shape[1]):
            if arm != but and rows[_MEAN, arm] + level * rows[_WIDTH, arm] == top:
                ties += 1
                best = arm if draw_below(ties, rng) == 0 else best
    return best, top, second
