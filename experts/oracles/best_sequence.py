"""The best sequence of experts with at most m switches, by dynamic programming.

The best path that ends at an expert either stayed there, or came from the best path of the round
before with one switch fewer. So a round costs experts × switches. Remembering where each round's
best path began its last stretch is enough to trace it back, in memory rounds × switches.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import sims
from sims import Floats, Ints

MOST_TRACED = 250_000_000  # rounds × switches, at 8 bytes each
_WORTH_COMPILING = 200_000  # rounds × experts × switches


@dataclass
class Paths(sims.State):
    totals: Floats  # by switches allowed and last expert
    since: Ints  # the round in which that path came to its last expert
    leaders: Ints  # by switches allowed: the last expert of the best path

    def extend(self, losses: Floats, t: int) -> None:
        totals, since = self.totals, self.since
        for allowed in range(len(totals) - 1, -1, -1):
            switched = totals[allowed - 1, self.leaders[allowed - 1]] if allowed else np.inf
            leader, least = 0, np.inf
            for k in range(len(losses)):
                total = totals[allowed, k]
                if switched < total:
                    total, since[allowed, k] = switched, t
                total += losses[k]
                totals[allowed, k] = total
                if total < least:
                    leader, least = k, total
            self.leaders[allowed] = leader

    def least(self) -> float:
        total: float = self.totals[-1, self.leaders[-1]]
        return total


def new_paths(experts: int, switches: int) -> Paths:
    shape = (switches + 1, experts)
    return Paths(np.zeros(shape), np.zeros(shape, np.int64), np.zeros(switches + 1, np.int64))


def best_path(losses: Floats, switches: int) -> tuple[Ints, Floats]:
    """The expert to follow in each round, and the least total for 0 to ``switches`` switches."""
    rounds, experts = losses.shape
    if rounds * (switches + 1) > MOST_TRACED:
        raise sims.InputError(
            f"{switches:,} switches over {rounds:,} rounds is past the limit of "
            f"{MOST_TRACED:,} for their product; allow fewer switches."
        )
    paths = new_paths(experts, switches)
    trail = np.empty((rounds, switches + 1, 2), np.int32)
    compiled = losses.size * (switches + 1) > _WORTH_COMPILING
    sims.Kernel(_search, compiled=compiled)(paths, np.ascontiguousarray(losses), trail)
    path, end = np.empty(rounds, np.int64), rounds
    for allowed in range(switches, -1, -1):
        if end:
            expert, since = trail[end - 1, allowed]
            path[since:end], end = expert, since
    return path, paths.totals.min(axis=1)


def _search(paths: Paths, losses: Floats, trail: NDArray[np.int32]) -> None:
    paths, losses = sims.borrowed(paths), sims.borrowed(losses)
    for t in range(len(losses)):
        paths.extend(losses[t], t)
        for allowed in range(len(paths.leaders)):
            leader = paths.leaders[allowed]
            trail[t, allowed, 0], trail[t, allowed, 1] = leader, paths.since[allowed, leader]
