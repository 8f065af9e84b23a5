"""Least-confident sampling."""

from dataclasses import dataclass

from active.strategies.uncertainty import Uncertainty
from sims import Floats
from sims.numerics.maxima import argmax


@dataclass(frozen=True)
class LeastConfident(Uncertainty):
    """Asks about the row whose prediction is likeliest to be wrong.

    The score is ``1 − max p``. With two classes it orders rows as ``Margin`` does.

    >>> LeastConfident().uncertainty([0.25, 0.5, 0.25])
    0.5

    Lewis and Gale (1994), SIGIR.
    """

    def uncertainty(self, probabilities: Floats) -> float:
        return float(1 - probabilities[argmax(probabilities)])
