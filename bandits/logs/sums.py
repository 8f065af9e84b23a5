"""The sums over a log that all the estimates and their standard errors are made of."""

from dataclasses import dataclass

import numpy as np

from sims import Floats

# A row has reward r and weight w. A model predicts q for its arm, and d on average for the target.
ONE, WEIGHT, WEIGHTED, DIRECT, CORRECTION = range(5)  # 1, w, w (r - c), d - c, w (r - q)
_CHUNK = 16_384  # rows, which stay in the processor's cache


@dataclass
class Sums:
    products: Floats  # of each pair of the terms above
    centre: float  # c, which keeps the digits of rewards that are far from 0
    clipped: float  # of min(w, cap) r
    switched: float  # of the corrections with w <= cap
    shrunk: float
    largest_weight: float
    mean_prediction: float

    @property
    def rows(self) -> int:
        return round(self.products[ONE, ONE])

    def with_row(self, weight: float, reward: float) -> Floats:
        """The ``products``, had there been one more row, of which the model knew nothing special."""
        direct = self.products[ONE, DIRECT] / self.rows
        errors = reward - self.centre, reward - self.mean_prediction
        terms = np.array([1, weight, weight * errors[0], direct, weight * errors[1]])
        return self.products + np.outer(terms, terms)


def summed(
    rewards: Floats, logged: Floats, target: Floats, model: tuple[Floats, Floats] | None, cap: float
) -> Sums:
    """``model`` is each row's q and d."""
    centre, count = float(rewards[0]), 3 if model is None else 5
    sums = Sums(np.zeros((5, 5)), centre, 0.0, 0.0, 0.0, 0.0, centre)
    buffer = np.ones((count, min(_CHUNK, len(rewards))))
    for first in range(0, len(rewards), _CHUNK):
        rows = slice(first, first + _CHUNK)
        paid = rewards[rows]
        terms = buffer[:, : len(paid)]
        weights = np.divide(target[rows], logged[rows], out=terms[WEIGHT])
        np.subtract(paid, centre, out=terms[WEIGHTED])
        terms[WEIGHTED] *= weights
        sums.largest_weight = max(sums.largest_weight, largest := weights.max())
        heavy = np.flatnonzero(weights > cap) if largest > cap else slice(0)
        sums.clipped -= (weights[heavy] - cap) @ paid[heavy]
        if model is not None:
            np.subtract(model[1][rows], centre, out=terms[DIRECT])
            corrections = np.subtract(paid, model[0][rows], out=terms[CORRECTION])
            corrections *= weights
            sums.switched -= corrections[heavy].sum()
            sums.shrunk += corrections @ (1 / (1 + np.square(weights / cap)))
        for i in range(count):
            for j in range(i + 1):
                sums.products[i, j] += terms[i] @ terms[j] if i else len(paid)
    sums.products += np.tril(sums.products, -1).T
    sums.clipped += sums.products[ONE, WEIGHTED] + centre * sums.products[ONE, WEIGHT]
    sums.switched += sums.products[ONE, CORRECTION]
    if model is not None:
        sums.mean_prediction = float(model[0].mean())
    return sums
