"""Margin sampling."""

from dataclasses import dataclass

from active.strategies.uncertainty import Uncertainty
from sims import Floats


@dataclass(frozen=True)
class Margin(Uncertainty):
    """Asks about the row whose two likeliest classes are closest.

    The score is ``1 − (p₁ − p₂)``. With a noiseless threshold on a line this is bisection, and
    reaches error ε in about log(1/ε) labels where random sampling needs 1/ε.

    >>> Margin().uncertainty([0.5, 0.25, 0.25])
    0.75

    Scheffer, Decomain and Wrobel (2001), Advances in Intelligent Data Analysis.
    """

    def uncertainty(self, probabilities: Floats) -> float:
        first = second = 0.0
        for k in range(len(probabilities)):
            second = max(second, min(first, probabilities[k]))
            first = max(first, probabilities[k])
        return 1 - (first - second)
