"""Diverse batches."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from active.features.rows import squared_lengths
from active.protocol import StrategySetting
from active.strategies.k_centre import shorten
from active.strategies.view import View
from active.strategies.wrapper import Wrapper
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.selection import highest, lifted


@dataclass(frozen=True)
class Diverse(Wrapper):
    """Spreads a batch out, since a strategy's top rows tend to be near copies of each other.

    It shortlists the strategy's best ``shortlist`` × batch rows and takes the first. Each next
    row is the one with the highest ``score × distance to the nearest row taken``. Scores are
    first raised so that none is negative. A batch of one is the strategy's own.

    >>> import active
    >>> X = [[-2, 0], [2, 0], [0, 1], [0.01, 1], [0.3, -1]]
    >>> active.Labeller(X, Diverse(active.Margin())).teach([0, 1], [0, 1]).suggest(2).tolist()
    [2, 4]

    After Brinker (2003), ICML, and Zhdanov (2019), arXiv:1901.05954.
    """

    shortlist: sims.Count = 5

    def choose(
        self, state: Any, view: View, candidates: Ints, count: int, rng: np.random.Generator
    ) -> tuple[Any, Any]:
        size = min(
            len(candidates), min(self.shortlist, len(candidates)) * count if count > 1 else 1
        )
        rows, scores = self.strategy.choose(state[0], view, candidates, size, rng)
        weights, lengths = lifted(scores), squared_lengths(view.rows, rows)
        chosen, merits, place = np.empty(count, np.int64), np.empty(count), 0
        distances = np.full(size, math.inf)
        for i in range(count):
            chosen[i], merits[i], distances[place] = rows[place], scores[place], -1.0
            if i + 1 < count:
                shorten(distances, view.rows, rows, lengths, chosen[i])
                place = highest(_appeal(weights, distances), 1, rng)[0]
                view.tick()
        return chosen, merits

    def seconds(self, setting: StrategySetting) -> float:
        size = min(self.shortlist * setting.batch, setting.candidates)
        return super().seconds(setting) + 2 * setting.batch * size * setting.row_seconds


@accelerated
def _appeal(weights: Floats, distances: Floats) -> Floats:
    """Rows already taken come last, then copies of them; among zero scores, distance decides."""
    appeal = np.empty(len(weights))
    for i in range(len(weights)):
        appeal[i] = distances[i] * (weights[i] + 1e-100) if distances[i] > 0 else distances[i]
    return appeal
