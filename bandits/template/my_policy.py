import math
from dataclasses import dataclass

import bandits


@dataclass(frozen=True)
class MyUCB(bandits.IndexPolicy):
    """Pulls the arm with the highest index. Edit it, and run the study again."""

    c: float = 0.05

    # Each declaration unlocks an exact shortcut. Running the study tests them.
    rises_with_t = True  # the index never falls as t grows
    is_monotone = True  # it never rises with pulls, and never falls with mean or variance

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        return mean + math.sqrt(self.c * math.log(t) / pulls)
