"""A policy, a reservoir and a reward law of one's own, compiled into the same loop as ours."""

from dataclasses import dataclass

from numpy.random import Generator

import bandits
import sims


@dataclass
class Record(sims.State):
    arm: int = 0
    pulls: int = 0
    total: float = 0.0


@dataclass(frozen=True)
class Satisfice(bandits.Policy):
    """Keep an arm while its rewards are at most one short of ``standard`` a pull."""

    standard: sims.Probability = 0.9

    works_on = "infinite"

    def start(self, arms: int) -> Record:
        return Record()

    def choose(self, state: Record, t: int, rng: Generator) -> int:
        if state.total < self.standard * state.pulls - 1:
            state.arm, state.pulls, state.total = state.arm + 1, 0, 0.0
        return state.arm

    def update(self, state: Record, arm: int, reward: float) -> None:
        state.pulls += 1
        state.total += reward


@dataclass(frozen=True)
class BetterOfTwo(bandits.Reservoir):
    def draw(self, rng: Generator) -> float:
        return max(rng.random(), rng.random())


@dataclass(frozen=True)
class Stars(bandits.Rewards):
    """A rating of 0 to 4 stars, as a share of 4."""

    def draw(self, mean: float, rng: Generator) -> float:
        stars = 0
        for _ in range(4):
            stars += rng.random() < mean
        return stars / 4


problem = bandits.InfiniteArms(reservoir=BetterOfTwo(), rewards=Stars())
policies = sims.sweep(Satisfice(), {"standard": [0.8, 0.9, 0.97, 0.99, 0.999]})
result = sims.run(problem, policies, horizon=10_000, runs=200, seed=1)
print(result.ranking()[["policy", "mean", "verdict"]].to_string(index=False))
