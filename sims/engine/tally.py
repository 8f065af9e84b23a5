"""Fold a cell's blocks into its statistics, group by group and in order."""

import numpy as np

from sims.annotations import Floats
from sims.engine.blocks import Block, group_size

QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}


class Tally:
    """Takes blocks in any order. Its memory does not grow with runs times checkpoints."""

    def __init__(self) -> None:
        self.runs, self.seconds = 0, 0.0
        self._waiting: dict[int, Block] = {}
        self._finals: list[Floats] = []
        self._kept: list[Block] = []
        self._later = _Moments()
        self._later_details: Floats | float = 0.0

    def add(self, block: Block) -> None:
        self._waiting[block.first] = block
        while self.runs in self._waiting:
            self._fold(self._waiting.pop(self.runs))

    @property
    def finals(self) -> Floats:
        """Each run's final scores: runs by metrics."""
        return np.concatenate(self._finals)

    def curves(self) -> dict[str, Floats]:
        """The mean, its standard error and the quantiles, each as metrics by checkpoints."""
        kept = np.concatenate([block.means for block in self._kept])
        total = _Moments()
        with np.errstate(all="ignore"):
            total.merge(len(kept), kept.mean(axis=0), kept.var(axis=0) * len(kept))
            total.merge(self._later.count, self._later.mean, self._later.squares)
            stderr = np.sqrt(np.divide(total.squares, self.runs * (self.runs - 1)))
            quantiles = np.quantile(kept, list(QUANTILES.values()), axis=0)
        named = dict(zip(QUANTILES, quantiles, strict=True))
        return {"mean": np.asarray(total.mean), "stderr": stderr, **named}

    def details(self) -> tuple[Floats, Floats]:
        """The first run's details, and their mean."""
        kept = np.concatenate([block.details for block in self._kept])
        return kept[0], (kept.sum(axis=0) + self._later_details) / self.runs

    def _fold(self, block: Block) -> None:
        size = group_size(block.first)
        if size == 1:
            self._kept.append(block)
        else:
            for group, first in enumerate(range(block.first, block.last, size)):
                count = min(size, block.last - first)
                self._later.merge(count, block.means[group], block.squares[group])
                self._later_details = self._later_details + block.details[group]
        self._finals.append(block.finals)
        self.runs, self.seconds = block.last, self.seconds + block.seconds


class _Moments:
    """Chan, Golub and LeVeque's (1979) pairwise update of a mean and squared deviations."""

    def __init__(self) -> None:
        self.count = 0
        self.mean: Floats | float = 0.0
        self.squares: Floats | float = 0.0

    def merge(self, count: int, mean: Floats | float, squares: Floats | float) -> None:
        if count:
            gap, share = mean - self.mean, count / (self.count + count)
            self.squares = self.squares + squares + gap * gap * (self.count * share)
            self.mean, self.count = self.mean + gap * share, self.count + count
