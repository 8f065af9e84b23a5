"""What the rules that vote have in common."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import sims
from experts.panels.arrays import Places, extent_of, refuse_first
from experts.panels.losses import kind_of
from experts.protocol import Rule
from experts.rules.rounds import Round
from experts.setting import Setting
from sims import Floats


@dataclass(frozen=True)
class VotingRule(Rule):
    """Base of a rule whose forecasts, outcomes and predictions are all 0 or 1.

    It predicts the side with more weight, and tosses a coin in a tie.
    """

    takes_gradient = False
    needs_forecasts = True
    draws_only_ties = True
    _reads_regrets = False
    is_symmetric: ClassVar[bool] = True  # only who is wrong matters, so 0/1 losses will do
    _has_only_votes: ClassVar[bool] = False  # set by a table that has looked, for all its rules

    def bind(self, setting: Setting) -> Rule:
        rule = super().bind(setting)
        if not setting.has_votes:
            raise sims.InputError(f"{self.label} needs forecasts and outcomes that are 0 or 1.")
        return rule

    def check(self, forecasts: Floats, outcomes: Floats, places: Places) -> None:
        for values in () if self._has_only_votes else (forecasts, outcomes):
            if not extent_of(values, places).are_votes:
                wrong = (values != 0) & (values != 1) & ~np.isnan(values)
                refuse_first(wrong, values, places, f"but {self.label} needs votes of 0 or 1")

    def predict(self, state: Any, round: Round, mean: float, rng: np.random.Generator) -> float:
        if abs(mean - 0.5) < 1e-14:
            return 1.0 if rng.random() < 0.5 else 0.0
        return 1.0 if mean > 0.5 else 0.0

    def counts_mistakes(self) -> bool:
        """Whether a mistake costs 1 and everybody votes, as mistake bounds assume."""
        setting = self.setting
        is_count = kind_of(setting.scored_by) in ("square", "absolute", "zero_one")
        return is_count and not setting.has_sleepers and not setting.switches


def never_wrong(votes: Floats, outcomes: Floats) -> sims.Ints:
    """The experts who never vote against the outcome."""
    left, start = np.arange(votes.shape[1]), 0
    while len(left) and start < len(votes):  # most drop out early, so the pieces grow
        rows = slice(start, start := 2 * start + 16)
        left = left[~(votes[rows, left] == 1 - outcomes[rows, None]).any(axis=0)]
    return left
