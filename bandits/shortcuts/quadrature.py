"""The chance that each arm's draw is the highest, with no drawing.

It is the integral of the arm's density times the others' distribution functions. Going down from
the top, each panel is narrow beside every density that it meets, so eight Gauss-Legendre nodes give
both that integral and the distribution functions, to about 1e-8 in all.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.polynomial import legendre

from bandits.policies.bases.chances import normalised
from sims import Flags, Floats, State, compile_options
from sims.compiling.fingerprints import constant
from sims.numerics.exponentials import exp
from sims.numerics.vectors import dot

_SIZE = 8
_NEGLIGIBLE = 23.0  # the fall in log density at which a tail is cut off


def _rule() -> tuple[Floats, Floats, Floats]:
    """Nodes and weights on [0, 1], and what each node's value adds to the integral above each."""
    nodes, weights = legendre.leggauss(_SIZE)
    integrals = legendre.legint(np.linalg.inv(legendre.legvander(nodes, _SIZE - 1)), lbnd=1)
    return (nodes + 1) / 2, weights / 2, -legendre.legval(nodes, integrals) / 2


_NODES, _WEIGHTS, _ABOVE = map(constant, _rule())


class Laws(Protocol):
    """A log-concave density on the whole line for each arm."""

    def mode(self, arm: int) -> float: ...

    def scale(self, arm: int) -> float:
        """A length over which the density is smooth."""

    def shared_term(self, y: float) -> float: ...

    def log_density(self, arm: int, y: float, shared_term: float) -> float: ...

    def mean_and_lever(self, arm: int) -> tuple[float, float]:
        """The mean m of the arm's mean x, and the c with E[x - m; draw > y] = c × density(y)."""


@dataclass
class Normals(State):
    centres: Floats
    spreads: Floats
    log_peaks: Floats

    def put(self, arm: int, centre: float, spread: float) -> None:
        self.centres[arm] = centre
        self.spreads[arm] = max(spread, 1e-9 * abs(centre), 1e-150)
        self.log_peaks[arm] = -math.log(self.spreads[arm] * math.sqrt(2 * math.pi))

    def mode(self, arm: int) -> float:
        return float(self.centres[arm])

    def scale(self, arm: int) -> float:
        return float(self.spreads[arm])

    def shared_term(self, y: float) -> float:
        return 0.0

    def log_density(self, arm: int, y: float, shared_term: float) -> float:
        distance = (y - self.centres[arm]) / self.spreads[arm]
        return float(self.log_peaks[arm] - distance * distance / 2)

    def mean_and_lever(self, arm: int) -> tuple[float, float]:
        return self.centres[arm], self.spreads[arm] ** 2


@dataclass
class Betas(State):
    """As laws of the log-odds, which keeps the order of draws and is smooth for any shapes."""

    firsts: Floats
    seconds: Floats
    log_scales: Floats

    def put(self, arm: int, first: float, second: float) -> None:
        self.firsts[arm], self.seconds[arm] = first, second
        self.log_scales[arm] = (
            math.lgamma(first + second) - math.lgamma(first) - math.lgamma(second)
        )

    def mode(self, arm: int) -> float:
        return math.log(self.firsts[arm] / self.seconds[arm])

    def scale(self, arm: int) -> float:
        return min(math.sqrt(1 / self.firsts[arm] + 1 / self.seconds[arm]), 1.0)

    def shared_term(self, y: float) -> float:
        return max(y, 0.0) + math.log1p(math.exp(-abs(y)))

    def log_density(self, arm: int, y: float, shared_term: float) -> float:
        first, second = self.firsts[arm], self.seconds[arm]
        return float(self.log_scales[arm] + first * y - (first + second) * shared_term)

    def mean_and_lever(self, arm: int) -> tuple[float, float]:
        count = self.firsts[arm] + self.seconds[arm]
        return self.firsts[arm] / count, 1 / count


def new_normals(arms: int) -> Normals:
    return Normals(np.zeros(arms), np.zeros(arms), np.zeros(arms))


def new_betas(arms: int) -> Betas:
    return Betas(np.zeros(arms), np.zeros(arms), np.zeros(arms))


def chances_of_highest(laws: Laws, offered: Flags) -> Floats:
    return integrate(laws, offered, np.zeros((0, 0)))


@compile_options(inline=False)
def integrate(laws: Laws, offered: Flags, ties: Floats) -> Floats:
    """The chances. Under its diagonal, ``ties`` gets the density of two arms sharing the lead."""
    arms, floor, y = len(offered), -math.inf, -math.inf
    tops, modes, scales = np.zeros(arms), np.zeros(arms), np.zeros(arms)
    for arm in range(arms):
        tops[arm] = -math.inf
        if offered[arm]:
            modes[arm], scales[arm], tops[arm] = laws.mode(arm), laws.scale(arm), _end(laws, arm, 1)
            floor, y = max(floor, _end(laws, arm, -1)), max(y, tops[arm])
    chances, tails = np.zeros(arms), np.zeros(arms)
    ratios, panel = np.zeros((arms, _SIZE)), np.zeros((4, _SIZE))
    nodes, terms, all_below, below = panel[0], panel[1], panel[2], panel[3]
    while y > floor:
        width = math.inf
        for arm in range(arms):
            if tops[arm] > floor:
                width = min(width, max(scales[arm], abs(y - modes[arm]) / 3))
        y -= width
        for k in range(_SIZE):
            nodes[k], all_below[k] = y + width * _NODES[k], 1.0
            terms[k] = laws.shared_term(nodes[k])
        for arm in range(arms):
            if tops[arm] > max(y, floor):
                for k in range(_SIZE):
                    ratios[arm, k] = width * exp(laws.log_density(arm, nodes[k], terms[k]))
                    below[k] = 1 - tails[arm]
                for j in range(_SIZE):
                    tails[arm] += _WEIGHTS[j] * ratios[arm, j]
                    for k in range(_SIZE):
                        below[k] -= _ABOVE[j, k] * ratios[arm, j]
                for k in range(_SIZE):
                    all_below[k] *= max(below[k], 1e-16)
                    ratios[arm, k] /= max(below[k], 1e-16)
        for arm in range(arms):
            if tops[arm] > max(y, floor):
                for k in range(_SIZE):
                    below[k] = _WEIGHTS[k] * ratios[arm, k] * all_below[k]
                    chances[arm] += below[k]
                for other in range(min(arm, len(ties))):
                    if tops[other] > max(y, floor):
                        ties[arm, other] += dot(below, ratios[other]) / width
    return normalised(chances)


@compile_options(inline=False)
def _end(laws: Laws, arm: int, side: int) -> float:
    """A point on this side of the mode, beyond which the density is negligible."""
    mode, distance = laws.mode(arm), 7 * laws.scale(arm)
    cut = laws.log_density(arm, mode, laws.shared_term(mode)) - _NEGLIGIBLE
    while True:
        y = mode + side * distance
        if not laws.log_density(arm, y, laws.shared_term(y)) > cut:
            return y
        distance *= 1.5
