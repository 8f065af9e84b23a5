import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.elimination import Contest, best_survivor
from bandits.policies.bases.stopping import told_delta
from bandits.policies.bases.tallies import new_tallies
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import OpenProbability, State, derived
from sims.numerics.draws import shuffle
from sims.numerics.selection import first_numbers


@dataclass
class Rounds(State):
    contest: Contest
    block: int = 0  # the rounds being played at once; 0 until they are planned
    margin: float = 0.0  # the lead in total reward that drops an arm, when last worked out
    spare: float = 0.0  # what the leader must still gain on the last arm to drop it


@dataclass(frozen=True)
class SuccessiveElimination(Policy):
    """Pull the arms left equally, and drop each one that is surely not the best.

    After n rounds that is an arm ``√(2 ln(4 arms n² / δ) / n)`` behind the best mean. Rounds in
    which no reward could drop an arm are played arm by arm. The last arm standing is the best with
    a chance of at least 1 - δ. ``delta`` is that of FixedConfidence unless given, or else 0.05.

    Even-Dar, Mannor and Mansour (2006), Journal of Machine Learning Research 7.
    """

    delta: OpenProbability | None = None
    level: float = derived()
    is_bounded: bool = derived()

    needs_rewards = "sub-gaussian"
    follows_its_own_choices = True

    def bind(self, setting: Setting) -> Policy:
        level = math.log(4 * setting.tell("arms")) - math.log(told_delta(setting, self.delta))
        return self.having(
            level=level, is_bounded=setting.rewards.is_bounded and not setting.is_held
        )

    def start(self, arms: int) -> Rounds:
        return Rounds(Contest(new_tallies(arms), first_numbers(arms), arms))

    def plan(self, state: Rounds, t: int, limit: int, rng: Generator) -> Plan:
        contest = state.contest
        if contest.left == 1:
            return contest.survivors[0], limit, 0
        if state.block == 0:
            if contest.phase == 0:
                shuffle(contest.survivors, 0, contest.left, rng)
            sure = min(int(state.spare) + 1, limit // contest.left) if self.is_bounded else 1
            state.block = max(sure, 1)
        return contest.survivors[contest.turn], min(state.block - contest.paid, limit), 0

    def learn(
        self, state: Rounds, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        contest = state.contest
        contest.tallies.add(arm, pulls, total)
        contest.paid += pulls
        if contest.paid == state.block:
            contest.turn, contest.paid = contest.turn + 1, 0
            if contest.turn == contest.left:
                self._end_rounds(state)

    def is_sure(self, state: Rounds) -> bool:
        return state.contest.left == 1

    def recommend(self, state: Rounds, rng: Generator) -> int:
        return best_survivor(state.contest, rng)

    def _end_rounds(self, state: Rounds) -> None:
        contest, best, worst = state.contest, -math.inf, math.inf
        totals, survivors = contest.tallies.totals, contest.survivors
        contest.phase, contest.turn, state.block = contest.phase + state.block, 0, 0
        for place in range(contest.left):
            best, worst = max(best, totals[survivors[place]]), min(worst, totals[survivors[place]])
        if best - worst <= state.margin and not self.is_bounded:  # the margin only grows
            return
        rounds, kept = contest.phase, 0
        state.margin = math.sqrt(2 * rounds * (self.level + 2 * math.log(rounds)))
        state.spare = state.margin
        for place in range(contest.left):
            behind = best - totals[survivors[place]]
            if behind <= state.margin:
                survivors[kept], kept = survivors[place], kept + 1
                state.spare = min(state.spare, state.margin - behind)
        contest.left = kept
