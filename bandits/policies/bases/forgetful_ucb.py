"""UCB on statistics that forget old rewards, for arms that change."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bandits.policies.bases.chances import on_the_highest
from sims import Flags, Floats, State
from sims.numerics.fused import Total, fused
from sims.numerics.maxima import pick, with_padding

_NO_PULLS = 1e-100


@dataclass
class Recent(State):
    """Each arm's remembered pulls and total reward."""

    pulls: Floats
    totals: Floats
    indices: Floats
    arms: int  # those in play
    # Kept for each arm, so that a scan takes no division or root. With no pulls, the mean is inf.
    means: Floats
    widths: Floats

    def add(self, arm: int, pulls: float, total: float) -> None:
        self.pulls[arm] += pulls
        self.totals[arm] += total
        self.refresh(arm)

    def refresh(self, arm: int) -> None:
        weight = 1 / max(self.pulls[arm], _NO_PULLS)
        self.means[arm] = self.totals[arm] * weight if self.pulls[arm] > _NO_PULLS else math.inf
        self.widths[arm] = math.sqrt(weight)

    def most_promising(self, level: float, rng: Generator) -> int:
        return pick(self.indices, self.arms, self._rate(level), rng)[0]

    def chances(self, level: float, offered: Flags) -> Floats:
        self._rate(level)
        return on_the_highest(self.indices, offered)

    def _rate(self, level: float) -> float:
        """Each index is ``mean + sqrt(level / pulls)``. Gives the highest."""
        arms = self.arms
        return _fill_indices(
            self.indices[:arms], self.means[:arms], self.widths[:arms], math.sqrt(level)
        )


@fused
def _fill_indices(indices: Floats, means: Floats, widths: Floats, root: float) -> Total:
    indices[:] = means + root * widths
    return indices.max()


def new_recent(arms: int) -> Recent:
    room = with_padding(arms)
    recent = Recent(
        np.zeros(arms), np.zeros(arms), np.zeros(room), arms, np.zeros(room), np.zeros(room)
    )
    for arm in range(arms):
        recent.refresh(arm)
    return recent
