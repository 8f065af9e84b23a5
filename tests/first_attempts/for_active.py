"""Strategies and rankers from textbook pseudocode, with no thought for numba. Leave them so."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

import active


@dataclass(frozen=True)
class PowerEntropy(active.Strategy):
    """Kirsch and others (2023): entropy with Gumbel noise."""

    coldness: float = 4.0

    def rate(self, state, view, candidates, rng):
        entropy = entr(view.estimate(candidates)).sum(axis=1)
        return self.coldness * np.log(entropy + 1e-12) + rng.gumbel(size=len(candidates))


@dataclass(frozen=True)
class RarestClass(active.Strategy):
    def rate(self, state, view, candidates, rng):
        p = view.estimate(candidates)
        predicted = p.argmax(axis=1)
        shares = np.bincount(predicted, minlength=p.shape[1]) / len(p)
        return (1 - p[np.arange(len(p)), predicted]) / shares[predicted]


@dataclass(frozen=True)
class Ratio(active.Uncertainty):
    """Monarch (2021), section 3.2."""

    def uncertainty(self, probabilities):
        first, second = sorted(probabilities, reverse=True)[:2]
        return second / first


class Borda(active.Ranker):
    """Swiss rounds, ordered by wins."""

    def start(self, answers):
        self.wins = np.zeros(answers.items)
        self.seen = 0

    def choose(self, state, answers, rng):
        order = sorted(rng.permutation(answers.items), key=lambda i: -self.wins[i])
        for i, j in zip(order[::2], order[1::2], strict=False):
            answers.request(i, j)

    def update(self, state, answers, rng):
        np.add.at(self.wins, answers.winners[self.seen : answers.count], 1)
        self.seen = answers.count

    def order(self, state, answers):
        return np.argsort(-self.wins, kind="stable")


POOL = active.Gaussians(rows=80, features=3)
CASES = [(POOL, strategy, 20) for strategy in (PowerEntropy(), RarestClass(), Ratio())]
CASES += [(active.PlantedOrder(items=12), Borda(), 40)]
