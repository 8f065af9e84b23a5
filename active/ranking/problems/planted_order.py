from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from active.ranking.loop import MOST_SIMULATED, RankingProblem
from sims import Floats, Positive
from sims.numerics.draws import GOLDEN, draw_below, mixed

_DRAWS = 2**53


@dataclass(frozen=True)
class PlantedOrder(RankingProblem):
    """A hidden order, new for each run, in which some pairs always get the wrong answer.

    Each pair is flipped with chance ``flips``. With ``blur``, near items are harder to tell
    apart: at a distance of d places the chance is ``flips + (1/2 - flips) exp(-d / blur)``.
    Flips come from a hash of the pair, so no table is stored. The reference is the hidden order,
    which is not quite the cheapest: regret can fall below zero.

    Braverman and Mossel (2008), Noisy sorting without resampling, SODA.
    """

    items: Annotated[int, Field(ge=2, le=MOST_SIMULATED)] = 1000
    flips: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    blur: Positive | None = None

    @property
    def size(self) -> int:
        return self.items

    @property
    def chances(self) -> Floats:
        """The chance of a flip at each distance."""
        nearness = np.exp(-np.arange(self.items) / self.blur) if self.blur else np.zeros(self.items)
        return self.flips + (0.5 - self.flips) * nearness

    def draw(self, rng: np.random.Generator) -> int:
        return draw_below(_DRAWS, rng)

    def upset(self, hidden: int, ahead: int, behind: int) -> float:
        chance = self.flips if self.blur is None else self.chances[np.uint64(behind - ahead)]
        drawn = mixed(GOLDEN * np.uint64(hidden + ahead * self.items + behind)) >> np.uint64(11)
        return 1.0 if np.int64(drawn) < chance * _DRAWS else 0.0
