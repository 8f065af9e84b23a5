"""The oracles as users call them.

They score the rows that have an outcome and a forecast. Where an expert sleeps, the mean of those
awake stands in for it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from experts.oracles.best_sequence import best_path
from experts.oracles.mixes import best_weights
from experts.panels.arrays import Places, as_outcomes, as_table, check_aligned, extent_of
from experts.panels.losses import AnyLoss, FaceValue, Loss, as_loss
from sims import Floats, Ints
from sims.engine.limits import whole


@dataclass(frozen=True, eq=False)
class Oracle:
    """The best choice with hindsight."""

    loss: float  # the mean over the scored rows
    predictions: Floats
    weights: Floats  # one for each expert; for a sequence, its share of the rows
    path: Ints | None = None  # of a sequence: each row's expert
    by_switches: Floats | None = None  # of a sequence: the least mean loss with 0, 1, ... switches


def best_expert(forecasts: Any, outcomes: Any = None, loss: AnyLoss = "square") -> Oracle:
    """The one expert with the least loss. With no outcomes, ``forecasts`` is a table of losses."""
    return Hindsight.of(forecasts, outcomes, loss).expert()


def best_convex(forecasts: Any, outcomes: Any, loss: AnyLoss = "square") -> Oracle:
    """The best fixed weights that are at least 0 and sum to 1."""
    return Hindsight.of(forecasts, outcomes, loss).mix(convex=True)


def best_linear(forecasts: Any, outcomes: Any, loss: AnyLoss = "square") -> Oracle:
    """The best fixed weights of any sign and sum."""
    return Hindsight.of(forecasts, outcomes, loss).mix(convex=False)


def best_sequence(
    forecasts: Any, outcomes: Any = None, loss: AnyLoss = "square", *, switches: int
) -> Oracle:
    """The best sequence of experts with at most ``switches`` changes; outcomes as `best_expert`."""
    switches = whole("switches", switches, 0, 2**62)
    return Hindsight.of(forecasts, outcomes, loss).sequence(switches)


class Hindsight:
    """A checked table, ready for any oracle."""

    def __init__(self, forecasts: Floats, outcomes: Floats, loss: Loss) -> None:
        asleep = np.isnan(forecasts)
        self.scored = ~np.isnan(outcomes) & ~asleep.all(axis=1)
        if not self.scored.any():
            raise sims.InputError("No row has both an outcome and a forecast.")
        self.present = np.asarray(~asleep[self.scored].all(axis=0))  # no other can be chosen
        if asleep.any():
            with np.errstate(invalid="ignore"):
                means = np.nansum(forecasts, axis=1) / (~asleep).sum(axis=1)
            forecasts = np.where(asleep, means[:, None], forecasts)
        self.loss, self.outcomes = loss, outcomes[self.scored]
        self.every_row = forecasts if self.present.all() else forecasts[:, self.present]
        self.forecasts = self.every_row if self.scored.all() else self.every_row[self.scored]

    @classmethod
    def of(cls, forecasts: Any, outcomes: Any, loss: AnyLoss) -> "Hindsight":
        check_aligned(forecasts, outcomes)
        table, names = as_table(forecasts, "forecasts")
        measure = FaceValue() if outcomes is None else as_loss(loss)
        truth = np.zeros(len(table)) if outcomes is None else as_outcomes(outcomes, len(table))
        for values in (table, truth):
            extent_of(values, Places(names))
        measure.check(table, truth, Places(names))
        return cls(table, truth, measure)

    def expert(self) -> Oracle:
        totals = self._losses().sum(axis=0)
        weights = np.zeros(len(totals))
        weights[totals.argmin()] = 1.0
        return self._oracle(self.every_row[:, totals.argmin()].copy(), weights)

    def mix(self, convex: bool) -> Oracle:
        weights = best_weights(self.forecasts, self.outcomes, self.loss, convex)
        return self._oracle(self.every_row @ weights, weights)

    def sequence(self, switches: int) -> Oracle:
        rounds, experts = self.forecasts.shape
        path, totals = best_path(self._losses(), min(switches, rounds - 1))
        shares = np.bincount(path, minlength=experts) / rounds
        path = path[np.maximum(self.scored.cumsum() - 1, 0)]  # an unscored row stays put
        predictions = self.every_row[np.arange(len(path)), path]
        return self._oracle(predictions, shares, self.present.nonzero()[0][path], totals / rounds)

    def _losses(self) -> Floats:
        return self.loss.of(self.forecasts, self.outcomes[:, None])

    def _oracle(self, predictions: Floats, weights: Floats, *sequence: Any) -> Oracle:
        spread = np.zeros(len(self.present))
        spread[self.present] = weights
        mean = float(self.loss.of(predictions[self.scored], self.outcomes).mean())
        return Oracle(mean, predictions, spread, *sequence)
