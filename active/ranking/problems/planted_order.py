from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from active.ranking.problems.loop import MOST_SIMULATED, RankingProblem
from sims import Floats, Positive

_DRAWS = 2.0**53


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
        return int(rng.random() * _DRAWS)

    def upset(self, hidden: int, ahead: int, behind: int) -> float:
        chance = self.flips if self.blur is None else self.chances[np.uint64(behind - ahead)]
        return 1.0 if _hashed(hidden + ahead * self.items + behind) < chance * _DRAWS else 0.0


def _hashed(key: int) -> np.int64:
    """53 well-mixed bits: SplitMix64 (Steele, Lea and Flood 2014)."""
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(mixed >> np.uint64(11))
