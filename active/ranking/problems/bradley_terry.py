import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from active.ranking.loop import MOST_SIMULATED, RankingProblem
from sims import Floats
from sims.numerics.selection import order_by


@dataclass(frozen=True)
class BradleyTerry(RankingProblem):
    """Answers drawn afresh at each asking, as in matches between teams.

    Each run draws normal strengths with standard deviation ``spread``. Then i beats j with chance
    ``1 / (1 + exp(s[j] - s[i]))``. The reference order is by strength.

    Bradley and Terry (1952), Biometrika 39(3/4).
    """

    items: Annotated[int, Field(ge=2, le=MOST_SIMULATED)] = 1000
    spread: Annotated[float, Field(gt=0, le=100)] = 2.0

    @property
    def size(self) -> int:
        return self.items

    @property
    def vary(self) -> bool:
        return True

    def draw(self, rng: np.random.Generator) -> Floats:
        """``exp(strength)``, best first."""
        weaknesses, odds = np.zeros(self.items), np.zeros(self.items)
        for item in range(self.items):
            weaknesses[item] = self.spread * rng.standard_normal()
        order = order_by(weaknesses)
        for place in range(self.items):
            odds[place] = math.exp(-weaknesses[order[place]])
        return odds

    def upset(self, hidden: Floats, ahead: int, behind: int) -> float:
        weaker: float = hidden[np.uint64(behind)]
        stronger: float = hidden[np.uint64(ahead)]
        return weaker / (weaker + stronger)
