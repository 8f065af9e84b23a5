"""Your own rule, loss and panel, each compiled into the same loop as the built-in ones."""

from dataclasses import dataclass

import numpy as np

import experts
import sims


@dataclass(frozen=True)
class Forgetful(experts.Rule):
    """Follows the experts that it has lately regretted not following."""

    keeps: sims.OpenProbability = 0.98

    def start(self, experts):
        return np.zeros(experts)

    def choose(self, state, round, rng):
        for k in range(len(state)):
            round.weights[k] = max(state[k], 0.0)

    def update(self, state, round):
        for k in range(len(state)):
            state[k] = self.keeps * state[k] + round.regrets[k]


@dataclass(frozen=True)
class Huber(experts.Loss):
    """Square for small errors, absolute for large ones."""

    width: sims.Positive = 1.0

    def value(self, forecast, outcome):
        error = abs(forecast - outcome)
        return error**2 / 2 if error < self.width else self.width * (error - self.width / 2)

    def slope(self, forecast, outcome):
        return min(max(forecast - outcome, -self.width), self.width)


@dataclass(frozen=True)
class Drifting(experts.Panel):
    """Forecasters of pure noise, whose biases wander."""

    loss: experts.Loss
    experts: sims.Count = 5
    drift: sims.Positive = 0.1

    def start(self, horizon, rng):
        return np.zeros(self.experts)

    def advise(self, state, t, forecasts, rng):
        for k in range(self.experts):
            state[k] = 0.999 * state[k] + self.drift * rng.standard_normal()
            forecasts[k] = state[k]

    def reveal(self, state, t, round, rng):
        return 0.3 * rng.standard_normal()


result = sims.run(Drifting(Huber()), [Forgetful(), experts.MLPoly()], horizon=2000, runs=50, seed=1)
print(result.summary()[["policy", "metric", "mean", "stderr"]].to_string(index=False))
