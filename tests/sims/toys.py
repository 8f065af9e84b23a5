"""A family small enough to check by hand: guess a coin's side, and lose one for each miss."""

from dataclasses import dataclass

import sims


@dataclass(frozen=True)
class Guesser(sims.Policy):
    heads: sims.Probability = 0.5

    def guess(self, rng):
        return rng.random() < self.heads

    def trial_problems(self):
        return [(Coin(), 20)]


@dataclass(frozen=True)
class Coin(sims.Problem):
    bias: sims.Probability = 0.7

    def simulate(self, policy, run):
        misses, point = 0, 0
        for step in range(1, run.horizon + 1):
            run.tick(step)
            misses += policy.guess(run.rng) != (run.feedback.random() < self.bias)
            if step == run.steps[point]:
                run.scores[0, point] = misses
                point += 1
