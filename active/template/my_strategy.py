from dataclasses import dataclass

import active
import sims


@dataclass(frozen=True)
class MyStrategy(active.Uncertainty):
    """Asks where the classes are most mixed: Gini's impurity at power 2. Edit it, and run again."""

    power: float = 2.0

    def uncertainty(self, probabilities: sims.Floats) -> float:
        purity = 0.0
        for probability in probabilities:
            purity += probability**self.power
        return 1 - purity
