"""Entropy sampling."""

from dataclasses import dataclass

from active.strategies.uncertainty import Uncertainty
from sims import Floats
from sims.numerics.exponentials import entropy


@dataclass(frozen=True)
class Entropy(Uncertainty):
    """Asks about the row whose label would carry the most information.

    The score is ``−Σ p log p``. With two classes it orders rows as ``Margin`` does.

    >>> round(Entropy().uncertainty([0.5, 0.5]), 4)
    0.6931

    Settles (2009), Active Learning Literature Survey, section 3.1.
    """

    def uncertainty(self, probabilities: Floats) -> float:
        return entropy(probabilities)
