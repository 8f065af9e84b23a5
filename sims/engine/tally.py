"""Fold a cell's blocks into its statistics, group by group and in order."""

from dataclasses import dataclass

import numpy as np

from sims.components import Floats
from sims.engine.blocks import Block, group_size

QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}
_LEVELS = np.array([*QUANTILES.values()])


@dataclass(frozen=True)
class Statistics:
    """All that is kept of a finished cell."""

    finals: Floats  # runs by metrics
    curves: dict[str, Floats]  # mean, stderr and the quantiles, each as metrics by checkpoints
    first_details: Floats
    mean_details: Floats


class Tally:
    """Takes blocks in any order. Its memory does not grow with runs times checkpoints."""

    def __init__(self) -> None:
        self.runs = 0
        self._waiting: dict[int, Block] = {}
        self._finals: list[Floats] = []
        self._kept: list[Floats] = []
        self._later = _Moments()

    def add(self, block: Block) -> None:
        self._waiting[block.first] = block
        with np.errstate(all="ignore"):
            while self.runs in self._waiting:
                self._fold(self._waiting.pop(self.runs))

    @property
    def finals(self) -> Floats:
        """Each run's final scores: runs by metrics."""
        return np.concatenate(self._finals)

    def statistics(self) -> Statistics:
        kept = np.concatenate(self._kept)
        with np.errstate(all="ignore"):
            mean = kept.sum(axis=0) / len(kept)
            deviations = kept - mean
            total = _Moments(len(kept), mean, np.einsum("rmc,rmc->mc", deviations, deviations))
            total.merge(self._later.count, self._later.mean, self._later.squares)
            stderr = np.sqrt(np.divide(total.squares, self.runs * (self.runs - 1)))
            curves = {"mean": np.asarray(total.mean), "stderr": stderr, **quantiles(kept)}
        return Statistics(self.finals, curves, self._first_details, self._details / self.runs)

    def _fold(self, block: Block) -> None:
        if block.first == 0:
            self._first_details = block.details[0].copy()
            self._details = np.zeros_like(self._first_details)
        if block.details.size:
            for details in block.details:
                self._details += details
        if (size := group_size(block.first)) == 1:
            self._kept.append(block.means)
        else:
            for group, first in enumerate(range(block.first, block.last, size)):
                count = min(size, block.last - first)
                self._later.merge(count, block.means[group], block.squares[group])
        self._finals.append(block.finals)
        self.runs = block.last


def quantiles(values: Floats) -> dict[str, Floats]:
    """``np.quantile`` over the first axis, at a fraction of its cost."""
    ordered = np.sort(values, axis=0)
    places = _LEVELS * (len(values) - 1)
    below, above = ordered[places.astype(int)], ordered[np.ceil(places).astype(int)]
    with np.errstate(invalid="ignore"):
        between = below + ((above - below).T * (places % 1)).T
    found = np.where(np.isnan(ordered[-1]), np.nan, np.where(below == above, below, between))
    return dict(zip(QUANTILES, found, strict=True))


@dataclass
class _Moments:
    """Chan, Golub and LeVeque's (1979) pairwise update of a mean and squared deviations."""

    count: int = 0
    mean: Floats | float = 0.0
    squares: Floats | float = 0.0

    def merge(self, count: int, mean: Floats | float, squares: Floats | float) -> None:
        if count:
            gap, share = mean - self.mean, count / (self.count + count)
            self.squares = self.squares + squares + gap * gap * (self.count * share)
            self.mean, self.count = self.mean + gap * share, self.count + count
