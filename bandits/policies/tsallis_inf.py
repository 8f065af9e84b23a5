import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bandits.policies.bases.chances import normalised
from bandits.protocol import Policy
from sims import Flags, Floats, Ints, State
from sims.numerics.fused import fused

_BLOCK = 8


@dataclass
class Mirror(State):
    losses: Floats  # estimated totals, less the least of them
    chances: Floats
    shift: float = 1.0  # x
    scale: float = 1.0  # the √t that x was found for
    drift: float = 0.0  # how fast x rises with √t


@dataclass(frozen=True)
class TsallisINF(Policy):
    """Mirror descent with the Tsallis entropy: near the best on both random and hostile rewards.

    In round t, an arm with estimated total loss L is drawn with probability ``t / (L + x)²``,
    where x makes these sum to 1. This is the paper's α = 1/2 with importance-weighted estimates
    and ``η = 2 / √t``. Regret is at most ``4 √(arms horizon) + 1``, and logarithmic on fixed arms.

    Zimmert and Seldin (2021), Journal of Machine Learning Research 22(28).
    """

    needs_rewards = "unit"
    follows_its_own_choices = True

    def start(self, arms: int) -> Mirror:
        return Mirror(np.zeros(arms), np.zeros(arms))

    def choose(self, state: Mirror, t: int, rng: Generator) -> int:
        total = _solve(state, math.sqrt(t + 1))
        return _arm_at(rng.random() * total, state.chances)

    def update(self, state: Mirror, arm: int, reward: float) -> None:
        self.update_weighted(state, arm, reward, state.chances[arm])

    def update_weighted(self, state: Mirror, arm: int, reward: float, probability: float) -> None:
        was_least = state.losses[arm] == 0
        state.losses[arm] += (1 - reward) / probability
        state.shift -= (1 - reward) * math.sqrt(probability) * state.drift  # to first order
        if was_least and reward < 1:
            least = math.inf
            for loss in state.losses:
                least = min(least, loss)
            for other in range(len(state.losses)):
                state.losses[other] -= least
            state.shift += least

    def choice_probabilities(self, state: Mirror, t: int, offered: Flags) -> Floats:
        _solve(state, math.sqrt(t + 1))
        chances = np.zeros(len(offered))
        for arm in range(len(offered)):
            chances[arm] = state.chances[arm] * offered[arm]
        return normalised(chances)

    def carry_over(self, old: Mirror, new: Mirror, arms: Ints) -> None:
        new.losses[:] = np.median(old.losses[arms])
        new.losses[: len(arms)] = old.losses[arms]
        new.losses -= new.losses.min()


def _solve(state: Mirror, scale: float) -> float:
    """Newton's method on total^(-1/2), which is concave and nearly linear in x. Gives the total.

    It starts on the tangent to the last solution, so one pass is most often enough.
    """
    shift = state.shift + state.drift * (scale - state.scale)
    while True:
        shift = max(shift, scale)
        total, slope = _fill_chances(state.chances, state.losses, shift, scale)
        if abs(total - 1) < 1e-9:
            state.shift, state.scale, state.drift = shift, scale, 1 / slope
            return total
        shift += scale * total * (math.sqrt(total) - 1) / slope


def _arm_at(mass: float, chances: Floats) -> int:
    """Whole blocks are passed first: their sums need not wait for one another."""
    first = 0
    for start in range(0, len(chances) - _BLOCK, _BLOCK):
        block = 0.0
        for place in range(_BLOCK):
            block += chances[start + place]
        if mass < block:
            break
        mass, first = mass - block, start + _BLOCK
    for arm in range(first, len(chances) - 1):
        mass -= chances[arm]
        if mass < 0:
            return arm
    return len(chances) - 1


@fused
def _fill_chances(
    chances: Floats, losses: Floats, shift: float, scale: float
) -> tuple[float, float]:
    """Gives the sum of the chances, and of their 3/2 powers."""
    roots = scale / (losses + shift)
    chances[:] = roots * roots
    return chances.sum(), (chances * roots).sum()
