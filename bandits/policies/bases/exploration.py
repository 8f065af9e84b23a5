"""Index policies whose optimism follows an exploration level E(t)."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

from bandits.policies.bases.index_policy import IndexPolicy
from sims import NonNegative

Exploration: TypeAlias = NonNegative | Literal["sqrt-log", "log-log"]


@dataclass(frozen=True)
class Exploring(IndexPolicy):
    """``exploration`` is a multiple of ln t, "sqrt-log" (√ln t) or "log-log" (2 ln(10 ln t))."""

    exploration: Exploration = 1.0

    def level(self, t: float) -> float:
        if self.is_sqrt_log:
            return math.sqrt(math.log(t))
        if self.is_log_log:
            return 2 * math.log(max(10 * math.log(t), 1.0))
        return self.multiple * math.log(t)

    @property
    def is_sqrt_log(self) -> bool:
        return self.exploration == "sqrt-log"

    @property
    def is_log_log(self) -> bool:
        return self.exploration == "log-log"

    @property
    def multiple(self) -> float:
        return 0.0 if isinstance(self.exploration, str) else self.exploration
