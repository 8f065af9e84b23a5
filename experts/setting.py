"""What a rule is told before it plays."""

import math
from dataclasses import dataclass

import sims
from experts.panels.losses import FaceValue, Loss
from experts.rules.rounds import Judge


@dataclass(frozen=True)
class Setting(sims.Setting, sims.Component):
    """What is known of a panel before play. Most of it only decides which bounds hold.

    It can ``tell`` the horizon, where there is one.
    """

    experts: int
    scored_by: Loss
    uses_gradient: bool = False
    has_sleepers: bool = False
    has_votes: bool = False  # every forecast and outcome is 0 or 1
    switches: int = 0  # allowed to the sequence of experts that regret is measured against
    span: float = 0.0  # no two experts' losses in a round differ by more; 0 if not known
    value_range: tuple[float, float] | None = None  # of the forecasts and outcomes
    # A vote of `quorum` out of `members` experts is always right; both are 0 if none is known.
    members: int = 0
    quorum: int = 0

    @property
    def has_forecasts(self) -> bool:
        return not isinstance(self.scored_by, FaceValue)

    @property
    def log_experts(self) -> float:
        return math.log(self.experts)

    @property
    def is_classical(self) -> bool:
        """Whether the usual bounds apply: a convex loss, no sleepers, one best expert."""
        mixes = self.scored_by.is_convex and not self.has_sleepers
        return mixes and not self.switches and self.members < 2

    def make_judge(self) -> Judge:
        return Judge(self.scored_by, int(self.uses_gradient or not self.has_forecasts))
