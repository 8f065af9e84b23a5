from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.tallies import Tallies, new_tallies
from bandits.policies.bases.untried import Untried, new_untried
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import Count, State, derived
from sims.numerics.powers import ceil_power


@dataclass
class Survey(State):
    tallies: Tallies
    order: Untried  # of the first round, which the later ones repeat
    unseen: int  # arms with no reward yet
    turns: int = 0
    rewards: int = 0
    chosen: int = -1


@dataclass(frozen=True)
class ExploreThenCommit(Policy):
    """Pull the arms in turn, ``rounds`` times each; then keep the one with the highest mean.

    ``rounds`` is ``⌈(horizon / arms)^(2/3)⌉`` unless given, for regret of order ``horizon^(2/3)``.

    Lattimore and Szepesvári (2020), Bandit Algorithms, chapter 6.
    """

    rounds: Count | None = None
    exploring_pulls: int = derived()

    def bind(self, setting: Setting) -> Policy:
        arms = setting.tell("arms")
        rounds = self.rounds or ceil_power(setting.tell("horizon") / arms, 2 / 3)
        return self.having(exploring_pulls=min(rounds * arms, 2**62))

    def start(self, arms: int) -> Survey:
        return Survey(new_tallies(arms), new_untried(arms), arms)

    def plan(self, state: Survey, t: int, limit: int, rng: Generator) -> Plan:
        if state.rewards >= self.exploring_pulls and not state.unseen:
            return self.recommend(state, rng), limit, 0
        order, turn = state.order, state.turns
        state.turns += 1
        if order.left:
            order.remove(order.pick(rng))
        return order.arms[-1 - turn % order.opened], 1, 0

    def learn(
        self, state: Survey, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        state.unseen -= int(state.tallies.pulls[arm] == 0)
        state.rewards += pulls
        state.tallies.add(arm, pulls, total)

    def recommend(self, state: Survey, rng: Generator) -> int:
        if state.chosen < 0:
            state.chosen = state.tallies.best_arm(rng)
        return state.chosen
