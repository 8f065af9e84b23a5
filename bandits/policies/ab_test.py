import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.random import Generator

from bandits.policies.bases.chances import on_the_highest
from bandits.policies.bases.tallies import Tallies, new_tallies
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import Count, Flags, Floats, Ints, OpenProbability, State, derived
from sims.numerics.draws import draw_below


@dataclass
class Experiment(State):
    tallies: Tallies
    squares: Floats
    rewards: int = 0
    winner: int = -1


@dataclass(frozen=True)
class ABTest(Policy):
    """Choose at random until ``pulls`` rewards are in; then keep the arm with the highest mean.

    ``pulls`` is a quarter of the horizon unless given. With a ``significance``, arm 0 is the
    control, and stays unless a two-sided z-test at that level, shared among the other arms, finds
    the leader better.

    Kohavi, Tang and Xu (2020), Trustworthy Online Controlled Experiments.
    """

    pulls: Count | None = None
    significance: OpenProbability | None = None
    length: int = derived()
    threshold: float = derived()

    def bind(self, setting: Setting) -> Policy:
        rivals, threshold = max(setting.tell("arms") - 1, 1), 0.0
        if self.significance is not None:
            threshold = -NormalDist().inv_cdf(self.significance / (2 * rivals))
        length = self.pulls or math.ceil(setting.tell("horizon") / 4)
        return self.having(length=length, threshold=threshold)

    def start(self, arms: int) -> Experiment:
        return Experiment(new_tallies(arms), np.zeros(arms))

    def plan(self, state: Experiment, t: int, limit: int, rng: Generator) -> Plan:
        if state.rewards < self.length:
            return draw_below(len(state.squares), rng), 1, 0
        return self.recommend(state, rng), limit, 0

    def learn(
        self, state: Experiment, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        if state.winner < 0:
            state.tallies.add(arm, pulls, total)
            state.squares[arm] += squares
            state.rewards += pulls

    def recommend(self, state: Experiment, rng: Generator) -> int:
        if state.winner < 0:
            state.winner = self._verdict(state, state.tallies.best_arm(rng))
        return state.winner

    def choice_probabilities(self, state: Experiment, t: int, offered: Flags) -> Floats:
        scores = np.zeros(len(offered))
        if state.rewards < self.length:
            return on_the_highest(scores, offered)
        if state.winner >= 0 and offered[state.winner]:
            scores[state.winner] = 1.0
            return scores
        for arm in range(len(offered)):
            scores[arm] = state.tallies.mean(arm)
        leaders, chances = on_the_highest(scores, offered), np.zeros(len(offered))
        for arm in range(len(offered)):
            chances[self._verdict(state, arm) if offered[0] else arm] += leaders[arm]
        return chances

    def choose_among(self, state: Experiment, t: int, offered: Flags, rng: Generator) -> int:
        self.plan(state, t, 1, rng)  # which ends the test if it is time
        return Policy.choose_among(self, state, t, offered, rng)

    def carry_over(self, old: Experiment, new: Experiment, arms: Ints) -> None:
        """A new arm starts a new test; one that is retired leaves the others' counts."""
        if len(arms) == len(new.squares):
            new.tallies = Tallies(old.tallies.pulls[arms], old.tallies.totals[arms])
            new.squares, new.rewards = old.squares[arms], old.rewards

    @property
    def _takes_batches(self) -> bool:
        return True

    def _verdict(self, state: Experiment, leader: int) -> int:
        if self.significance is None:
            return leader
        variance = 0.0
        for arm in 0, leader:
            pulls, mean = state.tallies.pulls[arm], state.tallies.mean(arm)
            if pulls < 2:
                return 0
            variance += max(state.squares[arm] / pulls - mean * mean, 0.0) / (pulls - 1)
        lead = state.tallies.mean(leader) - state.tallies.mean(0)
        return leader if lead > self.threshold * math.sqrt(variance) else 0
