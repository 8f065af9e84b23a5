import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from bandits.contextual.policies.bases import OnAnyModel
from bandits.contextual.policies.choices import highest_arm
from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.policies.bases.chances import normalised, on_the_highest, untried_first
from bandits.setting import Setting
from sims import Floats, Ints, State
from sims.compiling.fingerprints import constant
from sims.compiling.primitives import borrowed_item
from sims.numerics.draws import draw_below
from sims.numerics.vectors import add

_MULTIPLIER, _MODULUS = 48_271, 2**31 - 1  # Park, Miller and Stockmeyer (1993)
_AT_MOST = constant(np.cumsum([math.exp(-1) / math.factorial(k) for k in range(20)]))  # Poisson(1)


@dataclass
class Bag(State):
    fits: list[Any]
    pulls: Floats  # copies by arms
    learners: Ints  # the copies that learn the latest row
    times: Floats  # that each of those does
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
        return Bag(
            fits, np.zeros((self.size, arms)), np.zeros(self.size, np.int64), np.zeros(self.size)
        )

    def choose(self, state: Bag, context: Context, t: int, rng: Generator) -> int:
        state.word = 1 + draw_below(_MODULUS - 1, rng)
        copy = draw_below(self.size, rng)
        return highest_arm(self._scores(state, copy, context), context.offered, rng)

    def update(self, state: Bag, context: Context, arm: int, reward: float) -> None:
        count = 0
        for copy in range(self.size):  # listed first, which spares a branch that cannot be guessed
            state.word = state.word * _MULTIPLIER % _MODULUS
            times = _poisson(state.word / _MODULUS)
            state.learners[count], state.times[count] = copy, times
            state.pulls[copy, arm] += times
            count += int(times > 0)
        for k in range(count):
            fit = borrowed_item(state.fits, state.learners[k])
            self.model.learn(fit, context, arm, reward, state.times[k])

    def choice_probabilities(self, state: Bag, context: Context, t: int) -> Floats:
        votes = np.zeros(len(context.offered))
        for copy in range(self.size):
            add(votes, on_the_highest(self._scores(state, copy, context), context.offered))
        return normalised(votes)

    def carry_over(self, old: Bag, new: Bag, arms: Ints) -> None:
        new.pulls[:, : len(arms)], new.word = old.pulls[:, arms], old.word
        for before, after in zip(old.fits, new.fits, strict=True):
            self.model.carry_over(before, after, arms)

    def _scores(self, state: Bag, copy: int, context: Context) -> Floats:
        for arm in range(len(context.offered)):
            if state.pulls[copy, arm] == 0 and context.offered[arm]:
                return untried_first(state.pulls[copy], context.offered)[0]
        return self.model.predict(borrowed_item(state.fits, copy), context)


def _poisson(uniform: float) -> int:
    times = 0
    for k in range(4):
        times += int(uniform > _AT_MOST[k])
    while uniform > _AT_MOST[times]:
        times += 1
    return times
