"""Generated forecasts of a real number."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.panels.base import Experts, Panel
from experts.panels.losses import AnyLoss
from experts.rules.rounds import Round
from experts.setting import Setting
from sims import Floats


@dataclass(frozen=True)
class NoisyForecasts(Panel):
    """Forecasts of a seasonal signal, each with its own bias and noise.

    The outcome is ``10 + 3 sin(t / 8)`` plus standard normal noise. Biases are normal with
    standard deviation ``bias``; noise levels are log-normal around ``noise``. In each round, all
    are drawn again with probability ``change``, and an expert sleeps with probability ``absence``.
    """

    experts: Experts = 10
    bias: sims.NonNegative = 1.0
    noise: sims.NonNegative = 1.0
    change: sims.Probability = 0.0
    absence: sims.Probability = 0.0
    loss: AnyLoss = "square"
    gradient: bool = True

    def describe(self) -> Setting:
        setting = super().describe()
        if setting.scored_by.label in ("log", "zero_one"):
            raise sims.InputError(f"{self.label}: its outcomes are not probabilities")
        return setting.having(has_sleepers=self.absence > 0)

    def start(self, horizon: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        return np.zeros(self.experts), np.zeros(self.experts)

    def advise(
        self, state: tuple[Floats, Floats], t: int, forecasts: Floats, rng: np.random.Generator
    ) -> None:
        biases, noises = state
        signal, is_new = _signal(t), rng.random() < self.change or t == 0
        for k in range(len(forecasts)):
            if is_new:
                biases[k] = self.bias * rng.standard_normal()
                noises[k] = self.noise * math.exp(0.7 * rng.standard_normal())
            forecasts[k] = signal + biases[k] + noises[k] * rng.standard_normal()
            if self.absence and rng.random() < self.absence:
                forecasts[k] = math.nan

    def reveal(self, state: object, t: int, round: Round, rng: np.random.Generator) -> float:
        return _signal(t) + rng.standard_normal()


def _signal(t: int) -> float:
    return 10 + 3 * math.sin(t / 8)
