"""Random sampling."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from active.protocol import Strategy
from active.strategies.view import View
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated


@dataclass(frozen=True)
class Random(Strategy):
    """Passive learning, the baseline: every unlabelled row is as likely to be asked about.

    The score is a uniform draw. Labelled rows are then a fair sample of the pool, which is true
    of no other strategy.

    >>> import active
    >>> len(active.Labeller([[0.0], [1.0], [2.0]], Random()).suggest(2))
    2
    """

    needs_model = False

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        return _uniform(len(candidates), rng)


@accelerated
def _uniform(count: int, rng: np.random.Generator) -> Floats:
    draws = np.empty(count)
    for i in range(count):
        draws[i] = rng.random()
    return draws
