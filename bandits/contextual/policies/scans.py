"""Find the best arm by a full scan, or with bounds that rule arms out: whichever is cheaper."""

import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.contextual.models.linear import LinearModel, Regressions
from sims import Floats, PluginError, State
from sims.numerics.maxima import pick, with_padding
from sims.numerics.memory import zeros

_SMALL = 32  # arms times features, up to which bounds cost more than they save
_REST = 15  # rounds of full scans, after bounds have left most arms in


@dataclass
class Scan(State):
    fit: Regressions
    scores: Floats
    full_scans: int  # still to come
    rounds: int = 1  # since the last scan with bounds
    wait: int = -1  # linear Thompson's: the arms to pass before the next draw that is above its cut

    def is_full(self) -> bool:
        is_full = self.full_scans > 0
        self.full_scans -= int(is_full)
        return is_full

    def note(self, examined: int, arms: int) -> None:
        self.full_scans = _REST * int(3 * examined > 2 * arms - 3)
        self.rounds = self.full_scans + 1

    def best_arm(self, arms: int, rng: Generator) -> int:
        best, second, chosen, scores = -math.inf, -math.inf, 0, self.scores
        for arm in range(arms):
            if math.isnan(scores[arm]):
                raise PluginError("the score of arm {} is NaN", arm)
            chosen = arm if scores[arm] > best else chosen
            best, second = max(best, scores[arm]), max(second, min(best, scores[arm]))
        return chosen if best > second else pick(scores, arms, best, rng)[0]


def new_scan(model: LinearModel, arms: int, features: int) -> Scan:
    is_small = arms * (features + model.arm_features) <= _SMALL
    return Scan(model.start(arms, features), zeros(with_padding(arms)), 2**62 * int(is_small))
