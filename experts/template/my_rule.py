from dataclasses import dataclass

import experts


@dataclass(frozen=True)
class MyRule(experts.RegretRule):
    """Weighs each expert by a power of the regret against it. Edit it, and run the study again."""

    power: float = 2.0

    def weight(self, regret: float, squares: float, t: float) -> float:
        return float(max(regret, 0.0) ** self.power)
