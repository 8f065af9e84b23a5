import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from bandits.contextual.policies.bases import OnAnyModel
from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.policies.bases.chances import normalised, on_the_highest
from bandits.setting import Setting
from sims import Floats, Ints, State
from sims.numerics.draws import GOLDEN, draw_below, draw_weighted, mixed
from sims.numerics.vectors import add


@dataclass
class Bag(State):
    fits: list[Any]
    counter: int = 0


@dataclass(frozen=True)
class Bagging(OnAnyModel):
    """Follow one of several copies of ``model``, each of which learns a row Poisson(1) times.

    So an arm's probability is its share of the votes of the ``size`` copies.

    Eckles and Kaptein (2014), arXiv:1410.4009.
    """

    size: Annotated[int, Field(ge=1, le=10_000)] = 10

    def bind(self, setting: Setting) -> ContextualPolicy:
        before, ready = setting.record.numbers, super().bind(setting)
        setting.reserve_numbers((self.size - 1) * (setting.record.numbers - before))
        return ready

    def start(self, arms: int, features: int) -> Bag:
        return Bag([self.model.start(arms, features) for _ in range(self.size)])

    def choose(self, state: Bag, context: Context, t: int, rng: Generator) -> int:
        state.counter = draw_below(2**53, rng)
        return draw_weighted(self._votes(state.fits[draw_below(self.size, rng)], context), rng)

    def update(self, state: Bag, context: Context, arm: int, reward: float) -> None:
        for fit in state.fits:
            state.counter += 1
            times = _poisson(state.counter)
            if times:
                self.model.learn(fit, context, arm, reward, float(times))

    def choice_probabilities(self, state: Bag, context: Context, t: int) -> Floats:
        votes = np.zeros(len(context.offered))
        for fit in state.fits:
            add(votes, self._votes(fit, context))
        return normalised(votes)

    def carry_over(self, old: Bag, new: Bag, arms: Ints) -> None:
        for before, after in zip(old.fits, new.fits, strict=True):
            self.model.carry_over(before, after, arms)

    def _votes(self, fit: Any, context: Context) -> Floats:
        return on_the_highest(self.model.predict(fit, context), context.offered)


def _poisson(counter: int) -> int:
    """A Poisson(1) number from a counter, since ``update`` has no generator."""
    uniform = np.int64(mixed(np.uint64(counter) * GOLDEN) >> np.uint64(11)) * 2.0**-53
    times, chance = 0, math.exp(-1)
    while uniform > chance and times < 20:
        times, uniform, chance = times + 1, uniform - chance, chance / (times + 1)
    return times
