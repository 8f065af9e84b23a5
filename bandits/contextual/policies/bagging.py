import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from bandits.contextual.policies.bases import OnAnyModel
from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.policies.bases.chances import normalised, on_the_highest, untried_first
from bandits.setting import Setting
from sims import Floats, Ints, State, borrowed
from sims.numerics.draws import draw_below, draw_weighted
from sims.numerics.vectors import add

_MULTIPLIER, _MODULUS = 48_271, 2**31 - 1  # Park, Miller and Stockmeyer (1993)


@dataclass
class Bag(State):
    fits: list[Any]
    pulls: Floats  # copies by arms
    word: int = 1  # ``update`` is passed no generator, so each choice seeds this small one


@dataclass(frozen=True)
class Bagging(OnAnyModel):
    """Follow one of several copies of ``model``, each of which learns a row Poisson(1) times.

    So an arm's probability is its share of the votes of the ``size`` copies. A copy votes first
    for the arms that it has learnt nothing of.

    Eckles and Kaptein (2014), arXiv:1410.4009.
    """

    size: Annotated[int, Field(ge=1, le=10_000)] = 10

    def bind(self, setting: Setting) -> ContextualPolicy:
        before, ready = setting.record.numbers, super().bind(setting)
        setting.reserve_numbers((self.size - 1) * (setting.record.numbers - before))
        return ready

    def start(self, arms: int, features: int) -> Bag:
        fits = [self.model.start(arms, features) for _ in range(self.size)]
        return Bag(fits, np.zeros((self.size, arms)))

    def choose(self, state: Bag, context: Context, t: int, rng: Generator) -> int:
        state.word = 1 + draw_below(_MODULUS - 1, rng)
        return draw_weighted(self._votes(state, draw_below(self.size, rng), context), rng)

    def update(self, state: Bag, context: Context, arm: int, reward: float) -> None:
        for copy in range(self.size):
            state.word = state.word * _MULTIPLIER % _MODULUS
            times = _poisson(state.word / _MODULUS)
            if times:
                self._learn_in(state.fits[copy], context, arm, reward, times)
                state.pulls[copy, arm] += times

    def choice_probabilities(self, state: Bag, context: Context, t: int) -> Floats:
        votes = np.zeros(len(context.offered))
        for copy in range(self.size):
            add(votes, self._votes(state, copy, context))
        return normalised(votes)

    def carry_over(self, old: Bag, new: Bag, arms: Ints) -> None:
        new.pulls[:, : len(arms)], new.word = old.pulls[:, arms], old.word
        for before, after in zip(old.fits, new.fits, strict=True):
            self.model.carry_over(before, after, arms)

    def _learn_in(self, fit: Any, context: Context, arm: int, reward: float, times: int) -> None:
        self.model.learn(borrowed(fit), context, arm, reward, float(times))

    def _votes(self, state: Bag, copy: int, context: Context) -> Floats:
        votes, has_untried = untried_first(state.pulls[copy], context.offered)
        if has_untried:
            return votes
        return on_the_highest(self.model.predict(state.fits[copy], context), context.offered)


def _poisson(uniform: float) -> int:
    times, chance = 0, math.exp(-1)
    while uniform > chance:
        times, uniform, chance = times + 1, uniform - chance, chance / (times + 1)
    return times
