"""Expert rules written from textbook pseudocode, with no thought for numba. Leave them so."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

import experts


class Prod(experts.Rule):
    """Cesa-Bianchi, Mansour and Stoltz (2007)."""

    def __init__(self, eta=0.3):
        self.eta = eta

    def start(self, experts):
        self.w = np.ones(experts) / experts

    def choose(self, state, round, rng):
        round.weights = self.w

    def update(self, state, round):
        self.w *= 1 + self.eta * np.clip(round.regrets, -1, 1)
        self.w /= np.sum(self.w)


@dataclass(frozen=True)
class AdaNormalHedge(experts.Rule):
    """Luo and Schapire (2015)."""

    def start(self, experts):
        return {"R": np.zeros(experts), "C": np.zeros(experts)}

    def choose(self, state, round, rng):
        def phi(R, C):
            return np.exp(np.maximum(R, 0) ** 2 / (3 * C))

        R, C = state["R"], state["C"]
        round.weights[:] = (phi(R + 1, C + 1) - phi(R - 1, C + 1)) / 2

    def update(self, state, round):
        state["R"] += round.regrets
        state["C"] += abs(round.regrets)


class MixingPastPosteriors(experts.Rule):
    """Bousquet and Warmuth (2002)."""

    def __init__(self, eta=1.0, alpha=0.02):
        self.eta, self.alpha = eta, alpha

    def start(self, experts):
        self.past = [np.full(experts, 1 / experts)]

    def mixed(self):
        return (1 - self.alpha) * self.past[-1] + self.alpha * np.mean(self.past, axis=0)

    def choose(self, state, round, rng):
        round.weights[:] = self.mixed()

    def update(self, state, round):
        logs = np.log(self.mixed()) + self.eta * round.regrets
        self.past.append(np.exp(logs - logsumexp(logs)))


def project(v):
    """Onto the simplex: Duchi and others (2008)."""
    u = np.sort(v)[::-1]
    css = np.cumsum(u)
    rho = np.nonzero(u * np.arange(1, len(v) + 1) > css - 1)[0][-1]
    return np.maximum(v - (css[rho] - 1) / (rho + 1), 0)


class NewtonStep(experts.Rule):
    """Hazan, Agarwal and Kale (2007), with a Euclidean projection."""

    def start(self, experts):
        self.x = np.ones(experts) / experts
        self.A = np.identity(experts)

    def choose(self, state, round, rng):
        round.weights[:] = self.x

    def update(self, state, round):
        g = -round.regrets
        self.A += np.outer(g, g)
        self.x = project(self.x - np.linalg.solve(self.A, g))


RULES = [Prod(), AdaNormalHedge(), MixingPastPosteriors(), NewtonStep()]
CASES = [(experts.NoisyExperts(6), rule, 60) for rule in RULES]
