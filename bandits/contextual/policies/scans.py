"""Find the best arm by a full scan, or with bounds that rule arms out: whichever is cheaper."""

from dataclasses import dataclass

from bandits.contextual.models.linear import LinearModel, Regressions
from sims import Floats, State
from sims.numerics.maxima import with_padding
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
    excess: int = 0  # of the work that bounds have lately left

    def is_full(self) -> bool:
        is_full = self.full_scans > 0
        self.full_scans -= int(is_full)
        return is_full

    def note(self, examined: int, arms: int) -> None:
        """Bounds pay while they rule out a third of the arms, over several rounds."""
        self.excess = min(max(self.excess + 3 * examined - (2 * arms - 3), 0), 2 * arms)
        self.full_scans = _REST * int(self.excess == 2 * arms)
        self.rounds = self.full_scans + 1


def new_scan(model: LinearModel, arms: int, features: int) -> Scan:
    is_small = arms * (features + model.arm_features) <= _SMALL
    return Scan(model.start(arms, features), zeros(with_padding(arms)), 2**62 * int(is_small))
