"""Core sets by greedy k-centre."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from active.features.rows import Rows, squared_lengths
from active.protocol import Strategy, StrategySetting
from active.strategies.view import View
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.selection import first_numbers, highest, take


@dataclass
class Cover(sims.State):
    lengths: Floats  # squared, of each row
    distances: Floats  # from each row to the nearest labelled one
    covered: int  # the labelled entries that those distances allow for


@dataclass(frozen=True)
class KCentre(Strategy):
    """Asks about the row farthest from every labelled one, and from those already in the batch.

    The score is that distance, infinite before any label. The farthest row then left is within
    twice the least distance possible with as many labels. It needs no model, so it takes any
    learner; it is drawn to outliers.

    >>> import active
    >>> labeller = active.Labeller([[0.0], [1.0], [5.0], [9.0], [10.0]], KCentre())
    >>> labeller.teach([0], ["a"]).suggest(2).tolist()
    [4, 2]

    Sener and Savarese (2018), ICLR; Gonzalez (1985), Theoretical Computer Science 38.
    """

    needs_model = False

    def start(self, view: View, rng: np.random.Generator) -> Cover:
        lengths = squared_lengths(view.rows, first_numbers(view.rows.count))
        return Cover(lengths, np.full(view.rows.count, math.inf), 0)

    def rate(self, state: Cover, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        everything = first_numbers(view.rows.count if state.covered < view.labelled.count else 0)
        for entry in range(state.covered, view.labelled.count):
            row = view.labelled.rows[entry]
            shorten(state.distances, view.rows, everything, state.lengths, row)
            view.tick()
        state.covered = view.labelled.count
        return take(state.distances, candidates)

    def choose(
        self, state: Cover, view: View, candidates: Ints, count: int, rng: np.random.Generator
    ) -> tuple[Any, Any]:
        distances = self.rate(state, view, candidates, rng)
        lengths = take(state.lengths, candidates)
        chosen, scores = np.empty(count, np.int64), np.empty(count)
        for i in range(count):
            place = highest(distances, 1, rng)[0]
            chosen[i], scores[i], distances[place] = candidates[place], distances[place], -1.0
            if i + 1 < count:
                shorten(distances, view.rows, candidates, lengths, chosen[i])
                view.tick()
        return chosen, scores

    def seconds(self, setting: StrategySetting) -> float:
        return setting.batch * (setting.rows + setting.candidates) * 2 * setting.row_seconds


@accelerated
def shorten(distances: Floats, rows: Rows, which: Ints, lengths: Floats, centre: int) -> None:
    """Lower each of the distances of ``which`` to that row's distance from the row ``centre``."""
    rows, distances, lengths = sims.borrowed(rows), sims.borrowed(distances), sims.borrowed(lengths)
    other, length = np.zeros(rows.width), rows.squared_length(centre)
    rows.add(centre, 1.0, other, 0)
    for i in range(len(which)):
        squared = max(lengths[i] + length - 2 * rows.dot(which[i], other, 0), 0.0)
        if distances[i] > 0 and squared < distances[i] ** 2:
            distances[i] = math.sqrt(squared)
