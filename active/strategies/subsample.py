"""Rate only a sample of a large pool."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

import sims
from active.protocol import StrategySetting
from active.strategies.view import View
from active.strategies.wrapper import Wrapper
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.selection import first_numbers, sample, take


@dataclass(frozen=True)
class Subsample(Wrapper):
    """Shows a costly strategy only ``size`` candidates, drawn anew for each batch.

    The best of 100 is in the pool's top 5% with probability over 0.99. At least twice the batch
    is drawn, so that there is a choice. In a list of all scores, rows not drawn have -inf.

    >>> import active
    >>> Subsample(active.ExpectedErrorReduction(), size=50).size
    50

    Smola and Schölkopf (2000), ICML.
    """

    size: sims.Count = 100

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        places = sample(first_numbers(len(candidates)), min(self.size, len(candidates)), rng)
        scores = self.strategy.rate(state[0], view, take(candidates, places), rng)
        return _scattered(scores, places, len(candidates))

    def choose(
        self, state: Any, view: View, candidates: Ints, count: int, rng: np.random.Generator
    ) -> tuple[Any, Any]:
        drawn = sample(candidates, min(max(self.size, 2 * count), len(candidates)), rng)
        return self.strategy.choose(state[0], view, drawn, count, rng)

    def bind(self, setting: StrategySetting) -> Self:
        return super().bind(self._narrowed(setting))

    def seconds(self, setting: StrategySetting) -> float:
        return super().seconds(self._narrowed(setting))

    def _narrowed(self, setting: StrategySetting) -> StrategySetting:
        size = max(self.size, 2 * setting.batch)
        return replace(setting, candidates=min(size, setting.candidates))


@accelerated
def _scattered(scores: Floats, places: Ints, count: int) -> Floats:
    everyone = np.full(count, -math.inf)
    for i in range(len(places)):
        everyone[places[i]] = scores[i]
    return everyone
